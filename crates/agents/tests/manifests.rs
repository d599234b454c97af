use rekindle_agents::{Adapter, Attention, Catalog, Cue, Kind, Meaning, Source, resume};
use serde_json::json;

fn source(name: &str, text: &str) -> Source {
    Source { name: name.into(), text: text.into() }
}

fn catalog(manifests: &[(&str, &str)]) -> Catalog {
    let sources: Vec<_> = manifests.iter().map(|(name, text)| source(name, text)).collect();
    assert!(sources.iter().all(|source| source.check().is_ok()));
    Catalog::new(&sources)
}

fn agent(catalog: &Catalog, binary: &str) -> Adapter {
    catalog.of_binary(binary).expect("an agent")
}

fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

#[test]
fn each_built_in_manifest_is_valid_and_lists_its_program() {
    let agents = Catalog::default().all();
    assert_eq!(Vec::from_iter(agents.iter().map(|agent| agent.kind)), Kind::BUILT_IN);
    for agent in agents {
        assert_eq!((agent.binaries(), agent.listed_by()), (&[agent.binary.clone()][..], None));
        assert_eq!(agent.profile().resume.fill("id", None)[0], agent.binary);
    }
}

#[test]
fn a_name_and_a_resume_command_are_for_the_listed_binaries_alone() {
    let work = "[agent]\nkind = 'codex'\ndisplay_name = 'Work'\nbinaries = ['work']\n\
                [session]\nresume = ['/opt/work', 'open', '{session_id}']";
    let all = "[agent]\nkind = 'codex'\ndisplay_name = 'Any'\n[session]\nkey = 'thread'";
    let catalog = catalog(&[
        ("z", work),
        ("a", all),
        ("b", "agent = { kind = 'codex', binaries = ['other'] }"),
    ]);
    let shown = ["work", "other", "codex"].map(|binary| {
        let profile = agent(&catalog, binary).profile();
        format!("{}: {}", profile.name, profile.resume.fill("X", None).join(" "))
    });
    assert_eq!(shown, ["Work: /opt/work open X", "Any: other resume X", "Any: codex resume X"]);

    let [a, b] = ["a", "b"].map(|it| format!("{}-0000-0000-0000-000000000000", it.repeat(8)));
    let payload = agent(&catalog, "work").trim(&json!({ "session_id": a, "thread": b }));
    assert_eq!(payload.conversation, Some(b));
}

#[test]
fn hook_maps_fall_through_field_by_field() {
    let first = "agent.kind = 'claude'\nlifecycle.Stop.message = 'first'\nlifecycle.PermissionRequest.lifecycle = 'Blocked'";
    let second = "agent.kind = 'claude'\n[lifecycle]\nStop = { message = 'second', attention = 'warning' }\nMine.lifecycle = 'failed'";
    let own = "agent = { kind = 'claude', binaries = ['own'] }\nlifecycle.Stop.lifecycle = 'idle'\nlifecycle.Stop.message = 'own'";
    let catalog = catalog(&[
        ("b", second),
        ("c", own),
        ("a", &format!("{first}\nlifecycle.Stop.lifecycle = 'done'")),
    ]);
    let cue = |binary, event| agent(&catalog, binary).cue(event, &json!({}));
    let stop = |meaning, message: &str| Cue {
        meaning,
        attention: Some(Attention::Warning),
        message: Some(message.into()),
    };
    assert_eq!(cue("claude", "Stop"), stop(Meaning::Finished, "first"));
    assert_eq!(cue("own", "Stop"), stop(Meaning::Interrupted, "own"));
    let meanings = ["PermissionRequest", "UserPromptSubmit", "Mine", "Unheard"]
        .map(|it| cue("claude", it).meaning);
    assert_eq!(
        meanings,
        [Meaning::AsksPermission, Meaning::Prompted, Meaning::Failed, Meaning::Nothing]
    );
}

#[test]
fn a_generic_agents_resume_command_shows_its_selector() {
    for (template, launch, fresh, resumed) in [
        ("['bot', '--chat', '{session_id}']", "bot --chat old -v", "bot -v", "bot --chat new -v"),
        (
            "['bot', '--chat={session_id}', '-v']",
            "bot -v --chat=old",
            "bot -v",
            "bot --chat=new -v",
        ),
        ("['bot', 'ui', 'open', '{session_id}']", "bot ui open old", "bot ui", "bot ui open new"),
    ] {
        let text = format!("agent.kind = 'generic'\nsession.resume = {template}");
        let (bot, launch) = (agent(&catalog(&[("bot", &text)]), "bot"), words(launch));
        assert_eq!(bot.resumed_by(&launch).as_deref(), Some("old"));
        assert_eq!(resume::fresh(&bot, &launch).argv, words(fresh));
        assert_eq!(
            resume::resume(&bot, &launch, &bot.profile().resume.fill("new", None), None).argv,
            words(resumed)
        );
    }
}

#[test]
fn a_mistake_is_rejected_with_its_line() {
    for (name, text, line, cause) in [
        ("a", "", 1, "missing field `agent`"),
        ("a", "\u{feff}[agent]\r\n\r\nkind = 'aider'\r\n", 3, "unknown variant `aider`"),
        ("a", "[agent]\nkind = 'pi'\nbinaries = 'pi2'", 3, "expected a sequence"),
        ("a", "[agent]\nkind = 'pi'\nbinaries = ['..']", 3, "cannot be an agent's program"),
        (
            "a",
            "agent.kind = 'pi'\n[session]\nresume = ['pi', '{sesion_id}']",
            3,
            "{sesion_id} is not known",
        ),
        ("a", "agent.kind = 'pi'\n[[screen]]\nlifecycle = 'idle'", 2, "needs a `title`"),
        (
            "a",
            "agent.kind = 'pi'\n[[screen]]\ntitle = 'x'\nlifecycle = 'blocked'\nkeys.allow = ['Entr']",
            5,
            "Entr",
        ),
        ("claude", "[agent]\nkind = 'generic'", 2, "rename the file"),
    ] {
        let rejection = source(name, text).check().expect_err(text);
        assert!(
            rejection.line == Some(line) && rejection.cause.contains(cause),
            "{text}: {rejection}"
        );
    }
}

#[test]
fn an_agent_is_found_in_the_command_line_of_its_interpreter() {
    let found = |line| {
        let readings = Catalog::own_words(&words(line));
        readings
            .into_iter()
            .find(|argv| Catalog::default().of_binary(&argv[0]).is_some())
            .map(|it| it.join(" "))
    };
    assert_eq!(
        found("node --max-old-space-size=9 /bin/gemini -y").as_deref(),
        Some("/bin/gemini -y")
    );
    assert_eq!(
        found("/bin/cursor-agent --ca /versions/1/index.js -f").as_deref(),
        Some("/bin/cursor-agent -f")
    );
    assert_eq!(
        ["vim claude", "sh -c claude", "node server.js codex"].map(found),
        [None, None, None]
    );
}
