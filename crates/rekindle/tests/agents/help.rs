//! Holds an agent's table of flags against what its installed program prints for `--help`.

use std::process::{Command, Stdio};

use regex::Regex;
use rekindle_testkit::{Instance, MockModel, RealAgent};
use serde_json::Value;

/// Each flag and each subcommand of the help is in the table. The table may have more: hidden
/// flags, and those of other releases.
pub(crate) fn flags(agent: &RealAgent) {
    let mut instance = Instance::default();
    let _model = MockModel::serve(&mut instance, &[&agent.name]);
    let manifest = std::fs::read_to_string(agent.folder().join("agent.toml")).unwrap();
    let manifest: Value = toml::from_str(&manifest).unwrap();
    let row_of = |table: &str, name: &str| {
        let rows = manifest[table].as_array().into_iter().flatten();
        let lists = |it: &Value| it.as_str().unwrap().split('|').any(|it| it == name);
        rows.into_iter().find(|row| row["names"].as_array().unwrap().iter().any(lists))
    };

    let usual = ["--help".to_owned()];
    let pages = if agent.usage.help.is_empty() { &usual[..] } else { &agent.usage.help };
    let pages = Vec::from_iter(pages.iter().map(|it| help(&instance, agent, it)));
    let mut wrong = Vec::new();
    for page in &pages {
        let listed = flags_in(page);
        assert!(listed.len() > 2, "no flags were found in:\n{page}");
        for (name, takes_value) in listed {
            let takes =
                row_of("flags", &name).map(|row| row["takes"].as_str().unwrap_or("nothing"));
            match (takes, takes_value) {
                (None, _) => wrong.push(format!("{name} is missing")),
                (Some("nothing"), true) => wrong.push(format!("{name} takes a value")),
                _ => {}
            }
        }
    }
    let commands = subcommands_in(&pages[0], &agent.program).into_iter();
    let missing = commands.filter(|it| row_of("subcommands", it).is_none());
    wrong.extend(missing.map(|name| format!("the subcommand {name} is missing")));
    assert!(wrong.is_empty(), "in the table of {}: {wrong:#?}", agent.name);
}

fn help(instance: &Instance, agent: &RealAgent, arguments: &str) -> String {
    let mut command = Command::new(instance.path("bin").join(&agent.program));
    command.args(arguments.split(' ')).current_dir(instance.path("project")).stdin(Stdio::null());
    let output = command.env_clear().envs(&instance.env).env("NO_COLOR", "1").output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    Regex::new("\x1b\\[[0-9;]*m").unwrap().replace_all(&text, "").into_owned()
}

/// Each spelling, and whether the help shows a value after it. A flag's line starts with it, and a
/// line that is indented further is part of a description.
fn flags_in(page: &str) -> Vec<(String, bool)> {
    let line = Regex::new(r"(?m)^ {1,10}(-[\w-].*?)(?: {2,}(.*))?$").unwrap();
    let name = Regex::new(r"(?:^|[ ,|])(--?[a-zA-Z][\w-]*)").unwrap();
    let value = Regex::new(r"^\S+(?:,? +-\S+)*[ =](?:[<{]|[A-Z_]+\b[^a-z]*$)").unwrap();
    let of_line = |line: regex::Captures<'_>| {
        let typed = line.get(2).is_some_and(|it| it.as_str().contains("[string]"));
        let takes_value = value.is_match(&line[1]) || typed;
        Vec::from_iter(name.captures_iter(&line[1]).map(|it| (it[1].to_owned(), takes_value)))
    };
    line.captures_iter(page).flat_map(of_line).collect()
}

/// The first word of each line under a heading such as "Commands:", after the program's name.
fn subcommands_in(page: &str, program: &str) -> Vec<String> {
    let heading = Regex::new(r"(?i)^\s*(?:available |sub)?commands:?\s*$").unwrap();
    let command = Regex::new(&format!(r"^( {{1,4}})(?:{program} )?([a-z][\w-]*)")).unwrap();
    let below = page.lines().skip_while(|line| !heading.is_match(line)).skip(1);
    let lines = below.take_while(|line| line.is_empty() || line.starts_with(' '));
    let rows = Vec::from_iter(lines.filter_map(|line| command.captures(line)));
    // A row that is indented further is a subcommand's own.
    let names = rows.iter().filter(|row| row[1] == rows[0][1]).map(|row| row[2].to_owned());
    names.filter(|name| name != program).collect()
}
