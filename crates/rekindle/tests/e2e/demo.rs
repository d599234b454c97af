use rekindle_testkit::Instance;

#[test]
fn it_asks_crashes_and_reboots_and_leaves_nothing() {
    let mut instance = Instance::default();
    let scratch = instance.directory("tmp");
    instance.set("TMPDIR", &scratch);
    let mut terminal = instance.call("demo").in_terminal(140, 40);
    terminal.await_text("Scripted demo agent");
    terminal.await_text("1 needs you");
    terminal.type_text("\x02jy\r");
    terminal.await_text("● Version 1.2 is out");
    terminal.type_text("crash\r");
    terminal.await_text("I last said: Version 1.2");

    terminal.type_text("\x02orekindle server stop\r");
    terminal.await_text("server stopped");
    terminal.type_text("\r");
    rekindle_testkit::until("it is back again", || {
        terminal.text().matches("Back in conversation").count() == 2
    });

    terminal.type_text("\x02d");
    assert_eq!(terminal.await_exit(), Some(0));
    assert_eq!(std::fs::read_dir(scratch).unwrap().count(), 0);
    assert!(!instance.path("rekindle").exists(), "the user's own instance was touched");
}
