//! Workspaces, tabs and splits, from the command line.

use rekindle_testkit::Instance;

/// The rows of `tab ls`, with single spaces.
pub(super) fn tabs(instance: &Instance) -> Vec<String> {
    let row = |line: &str| Vec::from_iter(line.split_whitespace()).join(" ");
    instance.run("tab ls").lines().skip(1).map(row).collect()
}

#[test]
fn all_that_the_tui_arranges_a_script_can() {
    let instance = Instance::default();
    assert_eq!(instance.run("workspace new api"), "w1\n");
    assert_eq!(instance.error(1, "workspace new api")["code"], "name_taken");
    instance.run("new --name b --beside p1 --split right");
    instance.run("new --name c --beside b --split down");
    instance.run("new --name d --workspace api");
    instance.run("tab rename d logs");
    instance.run("tab move t2 1");
    instance.run("swap p1 c");
    assert_eq!(tabs(&instance), ["t2 logs w1 p4", "t1 - w1 p3 | (p2 / p1)"]);

    instance.run("resize p1 30");
    let tree = instance.json("tab ls")[1]["tree"].take();
    assert_eq!(tree["split"]["second"]["split"]["share"], 700);
    instance.run("tab arrange t1 rows");
    assert_eq!(tabs(&instance)[1], "t1 - w1 p3 / (p2 / p1)");
    instance.call("tab arrange b").arg(tree.to_string()).succeed();
    assert_eq!(instance.json("tab ls")[1]["tree"], tree);
    assert_eq!(instance.error(2, r#"tab arrange t1 '{"pane":"p4"}'"#)["code"], "usage");
    assert_eq!(instance.error(1, "tab close t9")["code"], "unknown_tab");
    instance.error(1, "swap b d");

    instance.run("move b --beside d --split down");
    instance.run("move c --workspace web");
    instance.run("workspace rename web site");
    assert_eq!(tabs(&instance), ["t2 logs w1 p4 / p2", "t1 - w1 p1", "t3 - w2 p3"]);
    instance.run("tab close t1");
    instance.enter("d", "rekindle workspace close api");
    rekindle_testkit::until("it has closed its own pane last", || {
        tabs(&instance) == ["t3 - w2 p3"]
    });
    assert_eq!(instance.json("workspace ls")[0]["name"], "site");
}
