//! Every file is cut back, at any byte, towards what was synced.

use rekindle_testkit::{Disk, Fake, Instance, files_below};

use super::{seeded, setting};
use crate::{assert_holds, conversation};

#[test]
fn whatever_was_acknowledged_survives() {
    let (mut rng, mut instance) = (seeded(), Instance::default());
    let (disk, cuts) = (Disk::under(&mut instance), setting("CUTS", 5) as usize);
    let agents =
        ["claude", "codex"].map(|it| (it, Fake::plain(&instance, &format!("bin/{it}"), cuts + 1)));
    agents.iter().for_each(|(kind, _)| _ = instance.run(&format!("new --name {kind} -- {kind}")));
    instance.run("new --name shell");
    let (mut answers, mut losses) = (Vec::new(), Vec::new());
    for round in 0..cuts {
        instance.run("seen --all");
        instance.run(&format!("tab rename shell round{round}"));
        instance.enter("shell", &format!("seq -f 'line %g' {round}001 {round}400"));
        instance.await_text("shell", &format!("line {}\n", round * 1000 + 400));
        let conversations = agents.each_ref().map(|(kind, _)| {
            if rng.bool() {
                instance.run(&format!("prompt {kind} /clear"));
            }
            answers.push(
                instance.run(&format!("prompt {kind} {kind}{round} --wait")).trim().to_owned(),
            );
            conversation(&instance, kind)
        });

        instance.power_off();
        let mut files = files_below(&instance.path("rekindle/state"));
        files.retain(|file| !file.ends_with("bin/rekindle"));
        files.extend(files_below(&instance.path("home")));
        files.retain(|file| {
            disk.cut(file, |most| if rng.u8(..4) == 0 { 0 } else { rng.usize(..=most) })
        });
        losses.extend(files);

        for ((kind, fake), conversation) in agents.iter().zip(conversations) {
            instance.run("server start");
            assert_eq!(fake.invocation(round + 1).own_args()[1], conversation);
            assert_holds(&instance.run(&format!("chat {kind}")), &format!("re: {kind}{round}"));
        }
        let told = instance
            .notifications()
            .into_iter()
            .map(|it| it.split_once(": ").unwrap().1.to_owned());
        let [mut told, mut expected] = [told.collect(), answers.clone()];
        [&mut told, &mut expected].into_iter().for_each(|it| it.sort());
        assert_eq!((told, instance.json("inbox").as_array().unwrap().len()), (expected, 2));
        assert_eq!(instance.json("tab ls")[2]["name"], format!("round{round}"));
        let history = instance.run("read shell --history");
        let numbers = history
            .lines()
            .filter_map(|it| it.strip_prefix("line "))
            .map(|it| it.parse::<u32>().unwrap());
        assert!(numbers.is_sorted_by(|earlier, later| earlier < later), "{history}");
    }
    for part in ["db-wal", "history/"] {
        assert!(
            losses.iter().any(|it| it.to_str().unwrap().contains(part)),
            "no {part} was ever cut"
        );
    }
}

#[test]
fn after_a_shutdown_the_history_is_whole() {
    let mut instance = Instance::default();
    let disk = Disk::under(&mut instance);
    instance.configure("history_lines = 4000");
    instance.run("new --name a -- sh -c 'seq 3000; cat'");
    let before = instance.await_text("a", "3000");
    instance.run("server stop");
    for file in files_below(&instance.path("rekindle/state/panes")) {
        disk.cut(&file, |_| 0);
    }
    instance.run("server start");
    assert!(instance.run("read a --history").starts_with(&before));
}
