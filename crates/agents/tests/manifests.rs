use rekindle_agents::{
    Adapter, Arming, Attention, Catalog, Cue, HookPayload, HookSetup, Kind, Meaning, Route, Source,
    resume,
};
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
fn a_generic_agent_keeps_its_name_when_a_release_builds_in_another_of_that_name() {
    let catalog = catalog(&[("pi", "agent.kind = 'generic'\nlifecycle.Stop.lifecycle = 'failed'")]);
    let listed = catalog.all().into_iter().filter(|it| it.id == "pi");
    let found = [catalog.named("pi", "pi").unwrap(), agent(&catalog, "pi")];
    assert_eq!(listed.clone().count(), 1);
    for own in listed.chain(found) {
        assert_eq!((own.kind, own.route(), own.format()), (Kind::Generic, Route::Manual, None));
        assert_eq!(own.cue("Stop", &json!({})).meaning, Meaning::Failed);
    }
    let built_in = catalog.of(&agent(&Catalog::default(), "pi").profile());
    assert_eq!(built_in.cue("Stop", &json!({})).meaning, Meaning::Finished);
}

#[test]
fn a_kind_is_stored_as_its_name_and_one_from_a_later_release_reads_as_generic() {
    let read = |name: &str| serde_json::from_value::<Kind>(json!(name)).unwrap();
    assert_eq!(
        json!(["opencode", "generic", "unheard"].map(read)),
        json!(["opencode", "generic", "generic"])
    );
}

#[test]
fn a_fork_is_armed_in_the_dialect_that_it_picks_and_under_its_own_name() {
    let setup = HookSetup {
        program: "/bin/rekindle".as_ref(),
        directory: "/hooks".as_ref(),
        exists: |_| false,
    };
    let fork = |hooks: &str| {
        agent(
            &catalog(&[(
                "fork",
                &format!("agent = {{ kind = 'generic', home = ['~'] }}\n[hooks]\n{hooks}"),
            )]),
            "fork",
        )
    };
    let arm = |hooks| fork(hooks).arm_after(0, &words("fork"), &[].into(), &setup).unwrap().1;
    let holds = |arming: &Arming, text| arming.files.iter().any(|(_, it)| it.contains(text));

    let claude = arm("dialect = 'claude'\nflag = '--plugins'");
    assert_eq!(claude.argv, words("fork --plugins /hooks/fork/rekindle-hooks"));
    assert!(holds(&claude, "/bin/rekindle hook fork Stop"));
    assert!(arm("dialect = 'codex'").argv.join(" ").contains("hook fork Stop"));
    assert!(holds(&arm("dialect = 'pi'"), r#"AGENT = "fork""#));
    let opencode = arm("dialect = 'opencode'\nvariables = ['FORK_TUI_CONFIG']");
    assert_eq!(opencode.variables["FORK_TUI_CONFIG"], "/hooks/fork/rekindle-hooks/tui.json");

    let gemini = fork("dialect = 'gemini'\nfile = 'fork-extension.json'").installed_files();
    assert_eq!(gemini[1].path, "extensions/rekindle-hooks/fork-extension.json");
    let cursor = fork("dialect = 'cursor'");
    let file = cursor.installed_files().remove(0);
    let text = (file.add)(None, &cursor, &setup).unwrap();
    assert!(
        file.is_in(&text, &cursor)
            && !file.is_in(&text, &agent(&Catalog::default(), "cursor-agent"))
    );
    assert_eq!(cursor.acknowledgement("beforeSubmitPrompt"), Some(r#"{"continue":true}"#));

    let homeless = catalog(&[("fork", "agent.kind = 'generic'\nhooks.dialect = 'cursor'")]);
    assert_eq!(agent(&homeless, "fork").route(), Route::Manual);
    let manual = fork("dialect = 'claude'\nmanual = true");
    assert_eq!(
        (manual.route(), manual.cue("Stop", &json!({})).meaning),
        (Route::Manual, Meaning::Finished)
    );
}

#[test]
fn a_manifest_says_where_its_payloads_have_things() {
    let paths =
        "tool = ['call.name']\ntext = ['call.args.0']\nprompt = ['said']\nshell_tools = ['sh']";
    let bot =
        agent(&catalog(&[("bot", &format!("agent.kind = 'generic'\n[payload]\n{paths}"))]), "bot");
    let json = json!({ "call": { "name": "sh", "args": ["ls"] }, "message": "no", "cwd": "/d", "said": "hi" });
    let HookPayload { text, directory, is_command, .. } = bot.trim(&json);
    assert_eq!(
        (text.as_deref(), directory.as_deref(), is_command),
        (Some("ls"), Some("/d".as_ref()), true)
    );
    assert_eq!(bot.prompt_in(&json), Some("hi"));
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
        ("a", "\u{feff}[agent]\r\n\r\nkind = 'nobody'\r\n", 3, "unknown variant `nobody`"),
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
        ("a", "agent.kind = 'pi'\n[lifecycle.x]\nadds_note = '{nose}'", 3, "must hold"),
        ("rekindle", "[agent]\nkind = 'generic'", 2, "rename the file"),
        (
            "a",
            "agent.kind = 'generic'\nhooks.dialect = 'morse'",
            2,
            "unknown variant `morse`, expected",
        ),
        ("a", "agent.kind = 'generic'\ntranscript.format = 'csv'", 2, "unknown variant `csv`"),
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

#[test]
fn only_a_transcripts_name_has_a_time_before_the_id() {
    let text = "agent.kind = 'generic'\nsession.resume = ['bot', '--open', '{session_id}']";
    let bot = Catalog::new(&[Source { name: "bot".into(), text: text.into() }]).of_binary("bot");
    for (given, id) in [("aZ_b", "aZ_b"), ("/chats/2027-01-01T10-00-00Z_a_b.jsonl", "a_b")] {
        let argv = words(&format!("bot --open {given}"));
        assert_eq!(bot.as_ref().unwrap().resumed_by(&argv).as_deref(), Some(id));
    }
}

#[test]
fn an_empty_settings_file_has_none_of_our_hooks_and_is_no_mistake() {
    let agent = Catalog::default().of_binary("mastracode").unwrap();
    let file = &agent.installed_files()[0];
    assert_eq!((file.remove)("\n", &agent).unwrap().as_deref(), Some("\n"));
}
