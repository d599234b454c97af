use rekindle_agents::environment::{Environment, Remembered, Tool, scrub, undo_tool};
use rekindle_agents::{Adapter, Catalog, secret};

fn agent(name: &str) -> Adapter {
    Catalog::default().of_binary(name).expect("an agent")
}

fn environment(pairs: &str) -> Environment {
    pairs
        .split_whitespace()
        .filter_map(|pair| pair.split_once('='))
        .map(|(k, v)| (k.into(), v.into()))
        .collect()
}

#[test]
fn markers_and_the_outer_terminal_stay_out_of_panes() {
    let mut all = environment(
        "CLAUDECODE=1 CODEX_THREAD_ID=t TMUX=s REKINDLE_PANE=p1 REKINDLE_HOME=h CODEX_HOME=c",
    );
    scrub(&mut all, &Catalog::default());
    assert_eq!(all, environment("REKINDLE_HOME=h CODEX_HOME=c"));
}

#[test]
fn the_launchs_choices_win_and_unset_stays_unset() {
    let claude = agent("claude");
    let agent = Some(&claude);
    let launch =
        environment("PATH=/a CLAUDE_SECURESTORAGE_CONFIG_DIR=/work ANTHROPIC_API_KEY=k EDITOR=vi");
    let remembered = Remembered::from_launch(&launch, agent, &[]);
    assert_eq!(
        *remembered.variables(),
        environment("PATH=/a CLAUDE_SECURESTORAGE_CONFIG_DIR=/work")
    );

    let login = environment("PATH=/b CLAUDE_CONFIG_DIR=/home ANTHROPIC_AUTH_TOKEN=other EDITOR=ed");
    let restored = remembered.restore(agent, &login, &Environment::new());
    assert_eq!(restored, environment("PATH=/a CLAUDE_SECURESTORAGE_CONFIG_DIR=/work EDITOR=ed"));
    assert_eq!(remembered.missing_from(&restored), ["ANTHROPIC_API_KEY"]);

    let with_key = remembered.restore(agent, &login, &environment("ANTHROPIC_API_KEY=k PATH=/c"));
    assert_eq!((with_key["ANTHROPIC_API_KEY"].as_str(), with_key["PATH"].as_str()), ("k", "/a"));
}

#[test]
fn a_codex_provider_names_its_own_credential() {
    let argv = ["codex", "-c", "model_providers.b.env_key=SECOND"].map(String::from);
    let names = agent("codex").named_credentials(&argv, &Environment::new(), |file| {
        (file == "config.toml").then(|| "[model_providers.a]\nenv_key = 'FIRST'".to_owned())
    });
    assert_eq!(names, ["FIRST", "SECOND"]);
    let remembered = Remembered::from_launch(
        &environment("FIRST=1 OTHER_API_KEY=2"),
        Some(&agent("codex")),
        &names,
    );
    assert_eq!(
        (Vec::from_iter(remembered.secrets.clone()), remembered.variables().len()),
        (vec!["FIRST".to_owned()], 0)
    );
}

#[test]
fn aws_keys_are_claudes_credentials_only_on_bedrock() {
    let names =
        |variables| agent("claude").named_credentials(&[], &environment(variables), |_| None);
    assert!(names("CLAUDE_CODE_USE_BEDROCK=1").contains(&"AWS_SECRET_ACCESS_KEY".to_owned()));
    assert!(names("AWS_SECRET_ACCESS_KEY=k").is_empty());
}

#[test]
fn secrets_are_known_by_name_and_by_shape() {
    let redacted = |words: &[&str]| {
        secret::redact(&["tool"].iter().chain(words).map(|&w| w.into()).collect::<Vec<_>>(), None)
    };
    for words in [
        &["--api-key", "hunter2"][..],
        &["--token=hunter2"],
        &["-H", "Authorization: Bearer hunter2"],
        &[r#"{"env":{"ANTHROPIC_API_KEY": "hunter2"}}"#],
        &["https://me:hunter2@proxy.example"],
        &["-c", "GH_TOKEN=hunter2 make"],
        &["sk-ant-hunter2-0000000000000000"],
        &[r#"{"mcpServers":{"x":{"args":["--api-key","hunter2"]}}}"#],
        &[r#"mcp_servers.x={args=["--api-key", "hunter2"]}"#],
        &[r#"{"headers":{"Authorization":"Basic hunter2"}}"#],
        &["-H", "Authorization: token hunter2"],
        &["-H", "X-Api-Key:hunter2"],
        &["-c", "curl -H 'X-Api-Key: hunter2' x"],
        &["-c", "true --token hunter2"],
        &["--auth", "Bearer hunter2"],
        &["--password=my hunter2"],
        &["--password=a*hunter2"],
        &["--password=hunter2*"],
        &["--password=012345"],
        &["DB_PASSWORD=a$hunter2"],
        &["--password", "-hunter2"],
        &["postgres://me:hunter2/a@db/x"],
        &["http://me@example.com:hunter2@proxy"],
        &["http://me@example.com:hunter2/x@127.0.0.1:80/"],
        &["-c", "tool --proxy me:hunter2@proxy"],
        &["-x", "me:hunter2@proxy.corp"],
        &["--proxy-user", "me:hunter2"],
        &["https://example.com/v1?key=hunter2abc&a=b.c"],
        &["--auth", "hunter2abc"],
        &["me:hunter2@127.0.0.1:3128"],
        &["--proxy", "me:hunter2@proxy"],
        &["https_proxy=me:hunter2@proxy"],
        &["https://hunter2hunter2hunter2hunter2@example.com/a.git"],
    ] {
        let stored = redacted(words);
        assert!(
            secret::was_redacted(&stored) && !stored.concat().contains("hunter2"),
            "{stored:?}"
        );
    }
    for words in [
        &["--key", "2"][..],
        &["--token-file", "t.txt"],
        &["model_auto_compact_token_limit=9"],
        &["model_providers.x.env_key=MY_KEY"],
        &["https://example.com:8080/a@b"],
        &["Mind the token: it expires"],
        &["Never pass --token to anything, and use Bearer tokens"],
        &["--with-token", "-v"],
        &["-c", "TOKEN=$T API_KEY=${K} use_token=false max_token=4096 make --token $T2"],
        &["http://[::1]:80/a@b"],
        &["--key", "tls/server2.pem", "--auth", "oauth2", "mailto:me@example.com"],
        &["npm:tool@1.2", "image:tag@sha256:abc", "vertex:model@2024", "me@example.com:22"],
        &["ssh://git@example.com:team/tool@v1", "ssh://git@example.com:22/tool"],
    ] {
        assert_eq!(redacted(words)[1..], *words);
    }
}

#[test]
fn the_first_releases_words_lose_the_secrets_that_it_missed_and_keep_their_prompt() {
    let again = |is_agent, words: &[&str]| {
        let mut words: secret::Words = serde_json::from_value(serde_json::json!(words)).unwrap();
        words.redact_again(is_agent);
        words.to_vec()
    };
    for (is_agent, words) in [
        (true, &["own-agent", "--auth", "hunter2abc"][..]),
        (true, &["claude", "--settings", r#"{"env": {"https_proxy": "me:hunter2@proxy"}}"#]),
        (false, &["tool", "https://example.com/v1?key=hunter2abc"]),
        (false, &["env", "DB_PASS=hunter2", "make"]),
        (false, &["ssh", "box", "https_proxy=me:hunter2@proxy make"]),
    ] {
        let stored = again(is_agent, words);
        assert!(secret::was_redacted(&stored), "{stored:?}");
        assert!(!stored.concat().contains("hunter2"), "{stored:?}");
    }
    for words in [
        &["claude", "--verbose", "https://example.com/v1?key=hunter2abc"][..],
        &["own-agent", "https://example.com/v1?key=hunter2abc"],
        &["own-agent", "--prompt", "why does TOKEN=hunter2 fail?"],
        &["own-agent", "--token", "<redacted>", "--api-key=<redacted>"],
    ] {
        assert_eq!(again(true, words), words);
    }
}

#[test]
fn the_first_releases_variables_lose_the_secrets_that_it_missed() {
    let stored =
        r#"{"variables":{"A":"1","DB_PASS":"hunter2","http_proxy":"me:pw@p"},"secrets":[]}"#;
    let mut remembered: Remembered = serde_json::from_str(stored).expect("its form");
    remembered.redact_again();
    assert_eq!(*remembered.variables(), environment("A=1"));
    assert_eq!(remembered.missing_from(&Environment::new()), ["DB_PASS", "http_proxy"]);
}

#[test]
fn a_value_that_looks_like_a_key_could_be_one_whatever_its_name() {
    for value in
        ["pk_51Hunter2abc", "https://hooks.example.com/T0/XXXXXXXXXXXXXXXXXXXX", "01234567"]
    {
        assert!(secret::could_be_credential(value), "{value}");
    }
    for value in ["1", "development", "gpt-4o", "--max-old-space-size=4096", "/tmp/a1b2c3d4/x"] {
        assert!(!secret::could_be_credential(value), "{value}");
    }
}

#[test]
fn each_providers_variables_come_back_and_its_secrets_are_asked_for() {
    for (name, plain, secret) in [
        ("codex", "AWS_PROFILE", "AWS_BEARER_TOKEN_BEDROCK"),
        ("opencode", "AZURE_RESOURCE_NAME", "AZURE_API_KEY"),
        ("opencode", "GOOGLE_VERTEX_PROJECT", "CLARIFAI_PAT"),
        ("opencode", "CLOUDFLARE_ACCOUNT_ID", "CLOUDFLARE_API_TOKEN"),
        ("opencode", "GOOGLE_CLOUD_PROJECT", "OPENCODE_AUTH_CONTENT"),
        ("pi", "GOOGLE_CLOUD_LOCATION", "COPILOT_GITHUB_TOKEN"),
    ] {
        let launch = environment(&format!("{plain}=a {secret}=b"));
        let remembered = Remembered::from_launch(&launch, Some(&agent(name)), &[]);
        assert_eq!(*remembered.variables(), environment(&format!("{plain}=a")));
        assert_eq!(remembered.missing_from(&Environment::new()), [secret]);
    }
}

#[test]
fn codex_has_credentials_in_its_profile_its_headers_and_on_bedrock() {
    let names = agent("codex").named_credentials(&["codex", "-p", "work"].map(String::from), &Environment::new(), |file| {
        let profile = "model_provider = 'amazon-bedrock'\n[model_providers.a]\nenv_key = 'ONE'\nenv_http_headers.X = 'TWO'";
        (file == "work.config.toml").then(|| profile.to_owned())
    });
    assert_eq!(names[..3], ["ONE", "TWO", "AWS_ACCESS_KEY_ID"]);
}

#[test]
fn an_activation_comes_back_whole_and_of_other_variables_only_the_names_are_kept() {
    let activation = "PATH=/c/bin CONDA_PREFIX=/c CONDA_SHLVL=1 GDAL_DATA=/c/share/gdal NVM_BIN=/n";
    let launch =
        environment(&format!("{activation} CONDA_TOKEN=t DATABASE=d EDITOR=vi SSH_TTY=1 PWD=/"));
    let remembered = Remembered::from_launch(&launch, Some(&agent("claude")), &[]);
    assert_eq!(*remembered.variables(), environment(activation));

    let login = environment("VIRTUAL_ENV=/v EDITOR=ed");
    let restored = remembered.restore(Some(&agent("claude")), &login, &Environment::new());
    assert_eq!(restored, environment(&format!("{activation} EDITOR=ed")));
    assert_eq!(remembered.others_missing_from(&restored), ["CONDA_TOKEN", "DATABASE"]);
    assert_eq!(remembered.missing_from(&restored), [""; 0]);
}

#[test]
fn a_launch_by_the_first_release_unsets_nothing_that_it_did_not_look_at() {
    let remembered: Remembered =
        serde_json::from_str(r#"{"variables":{},"secrets":[]}"#).expect("its form");
    let login = environment("AZURE_API_KEY=k VIRTUAL_ENV=/v");
    assert_eq!(remembered.restore(Some(&agent("opencode")), &login, &Environment::new()), login);
}

#[test]
fn direnv_overrides_the_login_shell_only_for_a_launch_that_it_had_set_up() {
    for (loaded, key) in [("DIRENV_DIR=-/work", "project"), ("", "own")] {
        let launch = environment(&format!("ANTHROPIC_API_KEY=k DATABASE=d {loaded}"));
        let mut login = environment("ANTHROPIC_API_KEY=own");
        Remembered::from_launch(&launch, Some(&agent("claude")), &[])
            .add_from_direnv(&mut login, environment("ANTHROPIC_API_KEY=project DATABASE=d NEW=n"));
        assert_eq!(login, environment(&format!("ANTHROPIC_API_KEY={key} DATABASE=d")));
    }
}

#[test]
fn a_tools_changes_are_undone_and_the_commands_own_stay() {
    let launch = environment("REKINDLE_HOME=/r REKINDLE_PANE=p1 DISPLAY=:0 KEY=k");
    let tools = "REKINDLE_PANE=p1 DISPLAY= GIT_CONFIG_COUNT=7 GEMINI_CLI=1";
    let shell = environment(&format!("{tools} REKINDLE_HOME=/profile UNLISTED=1"));
    let whole = "REKINDLE_HOME=/r REKINDLE_PANE=p1 DISPLAY=:0 KEY=k OWN=1";
    for (tool, own, expected) in [
        (Tool::Shell(&shell), &*format!("{tools} REKINDLE_HOME=/profile UNLISTED=1 OWN=1"), whole),
        (Tool::Unseen, &format!("{tools} OWN=1"), "REKINDLE_PANE=p1 DISPLAY=:0 OWN=1"),
        (Tool::Unseen, "GEMINI_CLI=1 OWN=1", whole),
        (Tool::Unseen, "OWN=1", "OWN=1"),
        (Tool::Server, "OWN=1", whole),
        (Tool::Server, "REKINDLE_HOME=/test", "REKINDLE_HOME=/test"),
    ] {
        let undone = undo_tool(&agent("gemini"), &launch, tool, &environment(own));
        assert_eq!(undone, environment(expected), "{own}");
    }
}

#[test]
fn where_the_agent_is_out_of_sight_its_tools_values_are_dropped() {
    let mut all = environment("GEMINI_CLI=1 DISPLAY= GIT_CONFIG_COUNT=7 PAGER=less");
    scrub(&mut all, &Catalog::default());
    assert_eq!(all, environment("PAGER=less"));
    let mut own = environment("GIT_CONFIG_COUNT=1");
    scrub(&mut own, &Catalog::default());
    assert_eq!(own.len(), 1);
}
