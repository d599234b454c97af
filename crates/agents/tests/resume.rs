use rekindle_agents::resume::{Doubt, Reason, fresh, keep_executable, resume};
use rekindle_agents::{Adapter, Catalog, HookSetup, secret};

const ID: &str = "01a2ab7f-a9db-7861-9622-c68e1c98bb77";
fn setup() -> HookSetup<'static> {
    HookSetup {
        program: "/my state/bin/rekindle".as_ref(),
        directory: "/my state/hooks".as_ref(),
        exists: |_| false,
    }
}

fn words(line: &str) -> Vec<String> {
    shlex::split(&line.replace("ID", ID)).unwrap_or_default()
}

fn agent(argv: &[String]) -> Adapter {
    Catalog::default().of_binary(&argv[0]).expect("an agent")
}

fn stock(argv: &[String]) -> Vec<String> {
    agent(argv).profile().resume.fill(ID, Some("/t.jsonl".as_ref()))
}

fn redacted(line: &str) -> Vec<String> {
    secret::redact(&words(line), Some(&agent(&words(line)))).to_vec()
}

fn armed(argv: &[String]) -> Vec<String> {
    agent(argv).arm_after(0, argv, &[].into(), &setup()).expect("it takes hooks at launch").1.argv
}

fn is_session(line: &str) -> bool {
    let argv = words(line);
    Catalog::default().of_binary(&argv[0]).is_some_and(|agent| agent.read(&argv).is_session())
}

fn resumed(launch: &[String]) -> rekindle_agents::resume::Command {
    let agent = agent(launch);
    resume(&agent, launch, &stock(launch), agent.read(launch).makes_worktree().then_some("/tree"))
}

#[test]
fn step_one_gives_each_agent_its_original_executable() {
    for kind in Catalog::default().binaries() {
        let stock = stock(&words(kind));
        if stock.is_empty() {
            continue;
        }
        let command = keep_executable(&words(&format!("/opt/a/{kind} --model m prompt")), &stock);
        assert_eq!(command[0], format!("/opt/a/{kind}"));
        assert_eq!(command[1..], stock[1..], "the flags after the original program are step two's");
    }
    assert_eq!(stock(&words("claude")), words("claude --resume ID"));
    assert_eq!(stock(&words("codex")), words("codex resume ID"));
}

#[test]
fn step_one_otherwise_keeps_the_resume_command() {
    for (original, stock) in [
        ("./bin/codex", "codex resume ID"),
        ("sub/bin/claude", "claude --resume ID"),
        ("codex", "codex resume ID"),
        ("", "codex resume ID"),
        ("''", "codex resume ID"),
        ("/opt/a/codex", ""),
        ("/opt/a/", "''"),
        ("/bin/bash", "claude --resume ID"),
        ("/opt/a/codex", "/opt/work/codex resume ID"),
        ("/opt/a/codex", "bin/codex resume ID"),
        ("/opt/a/codex-sandbox /opt/a/codex", "codex resume ID"),
    ] {
        assert_eq!(keep_executable(&words(original), &words(stock)), words(stock), "{original}");
    }
}

#[test]
fn step_two_carries_settings_and_drops_prompts_and_selectors() {
    for (launch, expected) in [
        ("/a/codex -m m -s workspace-write 'fix it'", "/a/codex resume ID -m m -s workspace-write"),
        (
            "/a/codex -mm --add-dir=x -c a=b -c c=d -i a.png b.png",
            "/a/codex resume ID -mm --add-dir=x -c a=b -c c=d",
        ),
        (
            "/a/codex -m a --no-daemon resume old --model b --no-daemon go",
            "/a/codex resume ID --model b --no-daemon",
        ),
        ("/a/codex --worktree -C repo", "/a/codex resume ID -C /tree"),
        (
            "/a/opencode ../app -m p/m --prompt hi -c --fork",
            "/a/opencode --session ID ../app -m p/m",
        ),
        ("/a/gemini -y -e a -e b -i hi -r latest go", "/a/gemini --resume ID -y -e a -e b"),
        ("/a/pi -nt --thinking high @a.md hi -c", "/a/pi --session /t.jsonl -nt --thinking high"),
        ("/a/pi --session-id ID -nt", "/a/pi --session /t.jsonl -nt"),
        ("/a/pi --fork /old.jsonl --session-id=ID", "/a/pi --session /t.jsonl"),
        ("/a/cursor-agent --yolo --continue 'fix it'", "/a/cursor-agent --resume ID --yolo"),
        ("/a/amp -m high t c T-1 T-2 --executor orb", "/a/amp threads continue ID -m high"),
        ("/a/auggie session resume old -m m", "/a/auggie --resume ID -m m"),
        ("/a/claude -w feature", "/a/claude --resume ID"),
        ("/a/codex fork --last --all 'go on'", "/a/codex resume ID"),
        ("/a/codex --new=1 --newer -m m", "/a/codex resume ID --new=1 --newer -m m"),
        (
            "/a/claude --permission-mode manual --add-dir ../lib",
            "/a/claude --resume ID --permission-mode manual --add-dir ../lib",
        ),
        (
            "/a/claude --disallowedTools 'Bash(rm *)' Edit -- -prompt",
            "/a/claude --resume ID --disallowedTools 'Bash(rm *)' Edit",
        ),
        ("/a/claude hi -r old --fork-session --session-id new -d", "/a/claude --resume ID -d"),
        (
            "/a/claude -cn work --new value 'the prompt'",
            "/a/claude --resume ID -n work --new value",
        ),
        (
            "/a/claude --append-system-prompt -p --tools ''",
            "/a/claude --resume ID --append-system-prompt -p --tools ''",
        ),
    ] {
        let command = resumed(&words(launch));
        assert_eq!((&command.argv, command.doubts), (&words(expected), vec![]), "{launch}");
        assert_eq!(resumed(&command.argv).argv, command.argv, "a second resume changes nothing");
    }
}

#[test]
fn a_directory_that_has_moved_replaces_the_one_that_the_launch_named() {
    let launch = words("/a/codex -C /old -m m");
    let command = resume(&agent(&launch), &launch, &stock(&launch), Some("/new"));
    assert_eq!(command.argv, words("/a/codex resume ID -m m -C /new"));
}

#[test]
fn what_is_unclear_needs_the_users_word() {
    let unclear = Doubt::ValueOrPrompt { flag: "--new".into(), word: "thing".into() };
    assert_eq!(resumed(&words("/a/claude --new thing")).doubts, [unclear]);
    let two_values = resumed(&words("/a/claude --new-deny A B"));
    assert_eq!(
        (two_values.argv, two_values.doubts.len()),
        (words("/a/claude --resume ID --new-deny A B"), 1)
    );
    let wrapped = resume(
        &agent(&words("codex")),
        &words("/bin/jail codex -m m"),
        &words("codex resume ID"),
        None,
    );
    assert_eq!(
        (wrapped.argv, wrapped.doubts),
        (words("codex resume ID"), vec![Doubt::Wrapper("jail".into())])
    );
}

#[test]
fn a_secret_flag_is_neither_stored_nor_dropped_in_silence() {
    let stored = redacted("/a/codex -c p.experimental_bearer_token=hunter2 -m m 'set password=x'");
    assert_eq!(
        stored,
        words("/a/codex -c 'p.experimental_bearer_token=<redacted>' -m m 'set password=x'")
    );
    let command = resumed(&stored);
    assert_eq!(command.argv, words("/a/codex resume ID -m m"));
    assert_eq!(command.doubts, [Doubt::Secret("-c".into())]);
    assert_eq!(
        command.left_out.iter().map(|(_, why)| *why).collect::<Vec<_>>(),
        [Reason::Secret, Reason::Prompt]
    );
}

#[test]
fn a_deny_list_is_never_dropped_as_a_secret() {
    let rules = "--disallowedTools 'Bash(cat secret:*)' 'Bash(export API_KEY=*)' secret:read";
    let command = resumed(&redacted(&format!("/a/claude {rules} 'Bash(x TOKEN=hunter2)'")));
    assert_eq!(
        (command.argv, command.doubts.len()),
        (words(&format!("/a/claude --resume ID {rules}")), 1)
    );
}

#[test]
fn fresh_keeps_the_prompt_and_names_no_conversation() {
    for (launch, expected) in [
        ("claude 'fix it' --model m", "claude 'fix it' --model m"),
        ("claude --add-dir lib --resume ID 'go on'", "claude --add-dir lib -- 'go on'"),
        ("claude --session-id ID -c", "claude"),
        ("codex fork ID -m m 'go on'", "codex -m m 'go on'"),
        ("codex resume --last review", "codex -- review"),
    ] {
        let launch = words(launch);
        assert_eq!(fresh(&agent(&launch), &launch).argv, words(expected));
    }
}

#[test]
fn only_a_resume_names_its_conversation() {
    for (launch, named) in [
        ("claude -r ID", true),
        ("claude --resume=ID hello", true),
        ("claude --resume /projects/p/ID.jsonl", true),
        ("codex -m m resume -s read-only ID hello", true),
        ("pi --session /s/2026-01-01_ID.jsonl", true),
        ("gemini -r latest", false),
        ("claude --resume ID --fork-session", false),
        ("codex fork ID", false),
        ("codex resume --last ID", false),
        ("codex ID", false),
    ] {
        let argv = words(launch);
        assert_eq!(agent(&argv).resumed_by(&argv).as_deref(), named.then_some(ID), "{launch}");
    }
}

#[test]
fn runs_that_are_not_conversations_are_told_apart() {
    for line in [
        "claude -p hi",
        "claude -cp hi",
        "claude mcp list",
        "claude --version",
        "codex -m m exec hi",
        "codex --new mcp",
        "pi --mode json hi",
        "amp threads list",
        "amp threads",
        "vim",
    ] {
        assert!(!is_session(line), "{line}");
    }
    for line in [
        "claude",
        "/a/claude --model mcp",
        "claude -- mcp",
        "codex -p work",
        "codex 'exec the plan'",
        "codex resume",
        "pi --mode text",
        "amp threads continue",
    ] {
        assert!(is_session(line), "{line}");
    }
}

#[test]
fn a_list_of_extensions_without_ours_turns_geminis_hooks_off() {
    for (line, allows) in [
        ("gemini", true),
        ("gemini -e none", false),
        ("gemini --extensions=a,b", false),
        ("gemini -e 'a, Rekindle-Hooks'", true),
        ("gemini -e a -e rekindle-hooks", true),
    ] {
        let argv = words(line);
        assert_eq!(agent(&argv).read(&argv).allows_hooks(), allows, "{line}");
    }
}

#[test]
fn arming_leaves_the_users_words_and_never_doubles() {
    for line in [
        "claude --plugin-dir mine --settings s.json hi",
        "codex resume ID --no-daemon",
        "codex -c a=b hi",
        "pi -e mine.ts hi",
    ] {
        let launch = words(line);
        let armed = armed(&launch);
        assert!(armed.len() > launch.len() && armed.ends_with(&launch[1..]), "{armed:?}");
        assert_eq!(
            armed.iter().filter(|word| *word == "--no-daemon").count(),
            usize::from(line.starts_with("codex"))
        );
        assert_eq!(self::armed(&armed).len(), armed.len(), "{line}");
    }
}

#[test]
fn a_users_codex_hook_on_the_command_line_runs_beside_ours() {
    let launch = words(r#"codex -c 'hooks.Stop=[{hooks=[{type="command",command="mine"}]}]' hi"#);
    let armed = armed(&launch);
    let stop: Vec<_> = armed.iter().filter(|word| word.starts_with("hooks.Stop=")).collect();
    assert!(
        matches!(stop[..], [both] if both.find("mine") < both.find("hook codex Stop") && both.contains("mine"))
    );
    assert!(
        armed.iter().any(|word| word.starts_with("hooks.state=") && word.contains(":stop:1:0"))
    );
}

#[test]
fn an_id_is_a_uuid() {
    let adapter = agent(&words("claude"));
    assert!(adapter.is_conversation_id(ID));
    for id in ["", "--help", "../x", "01a2ab7f-a9db-7861-9622-c68e1c98bb7/"] {
        assert!(!adapter.is_conversation_id(id), "{id}");
    }
}

#[test]
fn a_flag_that_always_holds_a_secret_is_never_stored() {
    let stored = redacted("cursor-agent -H 'X-Team: a' --header=X-Org:b --model m");
    assert_eq!(stored, words("cursor-agent -H '<redacted>' '--header=<redacted>' --model m"));
}

#[test]
fn a_flag_that_opens_a_conversation_is_kept_only_for_a_fresh_start() {
    let launch = words("kimi --agent plan --yolo");
    assert_eq!(resumed(&launch).argv, words("kimi --session ID --yolo"));
    assert_eq!(fresh(&agent(&launch), &launch).argv, launch);
}

#[test]
fn a_worktree_whose_place_is_unknown_is_not_left_unasked() {
    for (line, is_doubted) in [
        ("codex --worktree", true),
        ("vibe --worktree", true),
        ("vibe --worktree named", false),
        ("claude --worktree", false),
    ] {
        let launch = words(line);
        let command = resume(&agent(&launch), &launch, &stock(&launch), None);
        let doubt = is_doubted.then(|| Doubt::Worktree("--worktree".into()));
        assert_eq!(command.doubts, Vec::from_iter(doubt), "{line}");
    }
}

#[test]
fn fresh_is_a_new_conversation_for_an_agent_that_would_go_on_in_its_last() {
    let launch = words("letta --conversation conv-1 --yolo");
    assert_eq!(fresh(&agent(&launch), &launch).argv, words("letta --yolo --new"));
}

#[test]
fn a_file_for_the_first_prompt_is_not_that_prompt_and_is_not_given_again() {
    for line in ["copilot --attachment a.png", "hermes --image a.png", "qodercli --attachment a"] {
        let launch = words(line);
        assert!(!agent(&launch).read(&launch).has_prompt(), "{line}");
        assert_eq!(resumed(&launch).argv, stock(&launch), "{line}");
    }
}
