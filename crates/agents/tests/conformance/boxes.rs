//! `recordings/boxes` has single screens, as `COLSxROWS-NAME.raw`, each with its cursor in place.
//! `recordings/boxes.txt` says where typed text would go in each.

use rekindle_agents::Catalog;
use rekindle_agents::composer::InputBox;
use rekindle_terminal::Terminal;

#[test]
fn each_input_box_is_read() {
    let mut agents = 0;
    for agent in Catalog::default().all() {
        let recordings = crate::folder(&agent).join("recordings");
        let read = crate::files_below(&recordings.join("boxes")).map(|file| {
            let mut terminal = Terminal::new(crate::size_of(&file), Vec::new());
            terminal.feed(&std::fs::read(&file).unwrap());
            let shown = match agent.input_box(&terminal.screen()) {
                InputBox::Mode(mode) => mode.name,
                other => format!("{other:?}"),
            };
            format!("{}: {shown}\n", file.file_stem().unwrap().display())
        });
        if let Some(all) = read.reduce(|all, next| all + &next) {
            expect_test::expect_file![recordings.join("boxes.txt")].assert_eq(&all);
            agents += 1;
        }
    }
    assert!(agents > 0, "no agent has recordings of its input box");
}
