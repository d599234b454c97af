//! An agent's arguments, one a line, and a shell's command line.
#![no_main]

use rekindle_agents::{Catalog, HookSetup, resume, secret, wrapper};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for agent in Catalog::default().all() {
        let argv =
            Vec::from_iter([&*agent.binary].into_iter().chain(text.lines()).map(str::to_owned));
        let (launch, stored) = (
            secret::redact(&argv, Some(&agent)),
            agent.profile().resume.fill("id", Some("/t".as_ref())),
        );
        resume::resume(&agent, &launch, &stored, Some("/d"));
        resume::fresh(&agent, &launch);
        resume::fork_again(&agent, &launch);
        agent.resumed_by(&argv);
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
    }
    let words = Vec::from_iter(text.lines().map(str::to_owned));
    Catalog::own_words(&words);
    wrapper::of_process(&words);
    wrapper::of_commands(&wrapper::commands(text, |_| false, |_| true), "claude");
    secret::redact_text(text);
});
