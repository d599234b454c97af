//! A manifest, and an agent that is run by it.
#![no_main]

use rekindle_agents::{Catalog, HookSetup, Source, resume};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let catalog = Catalog::new(&[Source { name: "bot".to_owned(), text: text.to_owned() }]);
    for agent in catalog.all().iter().filter(|it| it.manifests().next().is_some()) {
        let argv = [&agent.binary, "-m", "x", "resume", "--", "a prompt"].map(str::to_owned);
        let stored = agent.profile().resume.fill("id", Some("/t".as_ref()));
        resume::resume(agent, &argv, &stored, Some("/d"));
        agent.arm_after(
            0,
            &argv,
            &[].into(),
            &HookSetup {
                program: "/rekindle".as_ref(),
                directory: "/hooks".as_ref(),
                exists: |_| false,
            },
        );
        agent.home(&[].into());
    }
});
