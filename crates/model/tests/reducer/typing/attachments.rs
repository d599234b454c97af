//! Prompts with files.

use rekindle_agents::composer::Attachment;

use super::*;

/// The typist has just pasted a prompt with an image.
fn pasted(image_label: Option<&str>) -> Desk {
    let mut desk = Desk::new(at_rest());
    desk.look.files.image_label = image_label.map(str::to_owned);
    let image =
        Attachment { id: "1".into(), name: "a.png".into(), size: 1, path: "/s/a.png".into() };
    let prompt = Prompt { attachments: vec![image], ..desk.caller("look", None) };
    assert!(desk.send(prompt).next().starts_with("0 s: PasteWithFiles(look"));
    desk
}

#[test]
fn enter_waits_until_the_agent_has_read_the_image_but_not_for_ever() {
    assert_eq!(pasted(Some("[Image")).show(draft("look [Image 1]")).next(), "0.5 s: Enter");
    assert_eq!(pasted(Some("[Image")).show(draft("look")).next(), "30 s: Enter");
}

#[test]
fn the_agent_is_allowed_once_to_read_what_was_attached_and_nothing_else() {
    let asking = |listed: &str| {
        let mut desk = pasted(None);
        assert_eq!(desk.next(), "0.5 s: Enter");
        desk.show(InputBox::Menu("esc".into())).look.files.asks_to_read = Some(listed.to_owned());
        desk
    };
    let mut desk = asking("- /s/a.png");
    assert_eq!(desk.next(), "0.5 s: Consent");
    assert!(desk.next().contains("NoTurn"));
    assert!(asking("- /s/a.png - /etc/key").next().contains("NoTurn"));
}

#[test]
fn an_interrupted_prompt_with_files_is_kept_as_the_box_shows_it() {
    let mut desk = pasted(None);
    desk.next();
    assert!(desk.play("working UserPromptSubmit").next().contains("turn Some"));
    desk.play("idle").show(draft("look [Image 1] and more"));
    assert_eq!(desk.ask("next").next(), "1 s: keep look [Image 1] and more, Shelve");
}

#[test]
fn a_prompt_whose_files_are_in_the_box_after_a_crash_is_entered_and_not_pasted_again() {
    let mut desk = pasted(None);
    let stored = desk.typist.prompt("look").unwrap().clone();
    desk.typist = Typist::default();
    assert_eq!(desk.show(draft("look [Image 1]")).send(stored).next(), "2 s: Enter");
}
