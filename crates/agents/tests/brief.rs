use rekindle_agents::{Brief, Catalog};

/// The words after the program, at a first start and at a resume with a message.
fn launches(agent: &str, prompt: &str) -> [String; 2] {
    let adapter = Catalog::default().of_binary(agent).expect("an agent");
    let brief = Brief { role: Some("Be {role}".into()), prompt: Some(prompt.into()) };
    let resume = adapter.profile().resume.fill("ID", Some("/t.jsonl".as_ref()));
    let start = brief.for_start(&adapter, &[agent.into()]);
    [start, brief.for_resume(&adapter, &resume, Some("Go on"))].map(|argv| argv[1..].join("|"))
}

#[test]
fn a_prompt_is_never_taken_for_a_flag_a_file_or_a_subcommand() {
    assert_eq!(launches("claude", "update")[0], "--append-system-prompt|Be {role}| update");
    assert!(launches("claude", "not-in-our-table")[0].ends_with("| not-in-our-table"));
    assert!(launches("codex", "!touch it")[0].ends_with("| !touch it"));
    assert_eq!(launches("codex", "exec")[0], r#"-c|developer_instructions="Be {role}"|--|exec"#);
    for prompt in ["install", "-x y", "@file z"] {
        assert_eq!(
            launches("pi", prompt)[0],
            format!(" {prompt}|--append-system-prompt|Be {{role}}")
        );
    }
}

#[test]
fn with_no_flag_for_it_the_role_leads_the_prompt_and_a_resume_has_neither() {
    assert_eq!(launches("opencode", "fix"), ["--prompt|Be {role}\n\nfix", "--session|ID"]);
    assert_eq!(launches("gemini", "fix"), ["--prompt-interactive|Be {role}\n\nfix", "--resume|ID"]);
}

#[test]
fn a_prompt_that_no_flag_takes_is_left_to_be_typed_in_a_new_conversation() {
    let adapter = Catalog::default().of_binary("letta").expect("an agent");
    for (given, run) in [("letta", "letta --new"), ("letta --conv c", "letta --conv c")] {
        let brief = Brief { role: None, prompt: Some("-x y".into()) };
        let argv = brief.for_start(&adapter, &Vec::from_iter(given.split(' ').map(str::to_owned)));
        let (argv, typed) = adapter.take_typed_prompt(&argv);
        assert_eq!((&*argv.join(" "), typed), (run, brief.prompt));
    }
}
