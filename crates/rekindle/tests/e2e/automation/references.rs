//! The generated pages of the manual. `UPDATE_DOCS=1` writes them anew.

use rekindle_testkit::Instance;
use serde_json::{Value, json};

const GENERATED: &str = "<!-- Generated: UPDATE_DOCS=1 cargo test --workspace references -->";

#[track_caller]
fn assert_is_current(name: &str, text: &str) {
    let file = format!("{}/../../docs/reference/{name}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&file, text).unwrap();
    }
    assert!(std::fs::read_to_string(file).unwrap() == text, "{name} is stale; see its first line");
}

#[test]
fn the_command_line() {
    let mut text = format!("{GENERATED}\n# Command line\n");
    describe_command(&Instance::default(), "", &mut text);
    assert_is_current("cli.md", &text);
}

fn describe_command(instance: &Instance, words: &str, text: &mut String) {
    let help = instance.call(&format!("{words} -h")).env("COLUMNS", "118").succeed();
    let is_everywhere = |line: &&str| {
        ["--json", "--host", "-h, --help", "help "]
            .iter()
            .any(|it| line.trim_start().starts_with(it))
    };
    let own: Vec<_> = help
        .lines()
        .filter(|line| words.is_empty() || !is_everywhere(line))
        .map(str::trim_end)
        .collect();
    *text += &format!(
        "\n## rekindle{words}\n\n```\n{}\n```\n",
        own.join("\n").trim_end_matches("Options:").trim_end()
    );
    let listed =
        help.lines().skip_while(|&it| it != "Commands:").skip(1).take_while(|it| !it.is_empty());
    for name in listed
        .filter_map(|line| line[2..].split(' ').next())
        .filter(|it| !["", "help"].contains(it))
    {
        describe_command(instance, &format!("{words} {name}"), text);
    }
}

#[test]
fn the_agents() {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let texts = |list: &Value| Vec::from_iter(list.as_array().unwrap().iter().map(text));
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let agents = Instance::default().json("agents");
    let of_each = |agent: &Value, field: &str| {
        let all = agent["capabilities"]["can"].as_array().unwrap();
        Vec::from_iter(all.iter().map(|it| text(&it[field])))
    };
    let headings =
        [texts(&json!(["agent", "run at", "hooks"])), of_each(&agents[0], "name")].concat();
    let mut table = row(headings.clone()) + &row(vec!["---".to_owned(); headings.len()]);
    let mut notes = String::new();
    for agent in agents.as_array().unwrap() {
        let (all, name) = (&agent["capabilities"], format!("`{}`", text(&agent["name"])));
        let program = Some(&agent["binaries"][0]).filter(|it| **it != agent["name"]);
        let label = program.map_or(name.clone(), |it| format!("{name}, run as `{}`", text(it)));
        let version = all["version"].as_str().unwrap_or("never").to_owned();
        let versions = [vec![version], texts(&all["other_versions"])].concat().join(", ");
        let hooks = match &*text(&agent["hooks"]) {
            "per_launch" => "at launch".to_owned(),
            "installed" => format!("`agents install {}`", text(&agent["name"])),
            _ => "none".to_owned(),
        };
        table += &row([vec![label, versions, hooks], of_each(agent, "support")].concat());
        notes += &format!("\n### {}\n\n", text(&agent["name"]));
        notes += &written_notes(&text(&agent["name"]));
        notes.extend(texts(&all["notes"]).iter().map(|it| format!("- {it}\n")));
    }
    let lead = include_str!("agents-lead.md");
    let page = format!("{GENERATED}\n{lead}\n{table}\n## Notes\n{notes}");
    assert_is_current("agents.md", &page);
}

fn written_notes(agent: &str) -> String {
    let file = format!("{}/../agents/builtin/{agent}/notes.md", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(file).unwrap_or_default()
}

#[test]
fn the_protocol() {
    let schema = Instance::default().json("schema");
    let mut types = schema["$defs"].as_object().unwrap().clone();
    let mut text = format!(
        "{GENERATED}\n# Protocol reference\n\nA `?` marks what may be left out. \
         A method's access says which paired devices may call it: `view` any, `control` those that are not \
         read-only, and `socket` none.\n\n## Methods\n"
    );
    for (name, method) in schema["properties"]["methods"]["properties"].as_object().unwrap() {
        let params = types.remove(name_of(&method["properties"]["params"]).unwrap()).unwrap();
        text += &format!(
            "\n### {name}\n\n{}Result: {}\n\nAccess: {}\n",
            body(&params),
            type_of(&method["properties"]["result"]),
            method["x-access"].as_str().unwrap()
        );
    }
    text += "\n## Types\n";
    for (name, it) in &types {
        text += &format!("\n### {name}\n\n{}\n", body(it).trim_end());
    }
    assert_is_current("protocol.md", &text);
}

fn name_of(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}

fn words(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().replace('\n', " ")
}

fn fields(schema: &Value) -> impl Iterator<Item = (String, &Value)> {
    let is_required =
        |name: &str| schema["required"].as_array().is_some_and(|it| it.contains(&name.into()));
    let all = schema["properties"].as_object().into_iter().flatten();
    all.map(move |(name, it)| (format!("`{name}`{}", if is_required(name) { "" } else { "?" }), it))
}

fn body(schema: &Value) -> String {
    let item = |head: String, it: &Value| {
        format!("- {head}. {}", words(it)).trim_end_matches(". ").to_owned() + "\n"
    };
    let parts = match schema["oneOf"].as_array() {
        Some(variants) => variants.iter().map(|it| item(type_of(it), it)).collect(),
        None if schema["type"] == "object" => {
            fields(schema).map(|(name, it)| item(format!("{name}: {}", type_of(it)), it)).collect()
        }
        None => type_of(schema),
    };
    [words(schema), parts]
        .iter()
        .filter(|it| !it.is_empty())
        .map(|it| format!("{}\n\n", it.trim_end()))
        .collect()
}

fn type_of(schema: &Value) -> String {
    let any = |all: &Value, each: fn(&Value) -> String| {
        Some(Vec::from_iter(all.as_array()?.iter().map(each)).join(" or "))
    };
    let plain = |kind: &Value| match kind.as_str() {
        Some("array") => {
            format!("list of {}", type_of(schema.get("items").unwrap_or(&schema["prefixItems"][0])))
        }
        Some("object") if schema["properties"].is_object() => {
            format!(
                "{{{}}}",
                Vec::from_iter(fields(schema).map(|(name, it)| format!("{name}: {}", type_of(it))))
                    .join(", ")
            )
        }
        kind => kind.unwrap_or("any").to_owned(),
    };
    name_of(schema)
        .map(|name| format!("[{name}](#{})", name.to_lowercase()))
        .or_else(|| Some(format!("`{}`", schema.get("const")?)))
        .or_else(|| any(&schema["enum"], |it| format!("`{it}`")))
        .or_else(|| any(&schema["anyOf"], type_of))
        .or_else(|| Some(Vec::from_iter(schema["type"].as_array()?.iter().map(plain)).join(" or ")))
        .unwrap_or_else(|| plain(&schema["type"]))
}
