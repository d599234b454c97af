//! What holds for any command line that is made of an agent's own flags.
#![allow(clippy::unwrap_used)]

use proptest::prelude::*;
use proptest::sample::select;
use rekindle_agents::resume::{fresh, resume};
use rekindle_agents::{Adapter, Catalog, HookSetup};

const ID: &str = "01a2ab7f-a9db-7861-9622-c68e1c98bb77";
const PROMPT: &str = "fix the tests";

#[derive(Clone, Debug)]
struct Flag {
    words: Vec<String>,
    role: String,
}

/// Each flag of the manifest's table in its last spelling, with a value of its own if it takes any.
fn table(agent: &Adapter) -> Vec<Flag> {
    let path = format!("{}/builtin/{}/agent.toml", env!("CARGO_MANIFEST_DIR"), agent.id);
    let manifest: toml::Table = std::fs::read_to_string(path).unwrap().parse().unwrap();
    let mut flags = Vec::new();
    for row in manifest.get("flags").and_then(|it| it.as_array()).into_iter().flatten() {
        let field = |name, usual| row.get(name).map_or(usual, |it| it.as_str().unwrap());
        for names in row["names"].as_array().unwrap() {
            let name = names.as_str().unwrap().rsplit('|').next().unwrap().to_owned();
            let value =
                (field("takes", "nothing") != "nothing").then(|| format!("value{}", flags.len()));
            let words = [name].into_iter().chain(value).collect();
            flags.push(Flag { words, role: field("role", "setting").to_owned() });
        }
    }
    flags.retain(|flag| !["no_session", "new_directory", "no_hooks"].contains(&flag.role.as_str()));
    flags
}

fn launch() -> impl Strategy<Value = (Adapter, Vec<Flag>)> {
    let resumable =
        Catalog::default().all().into_iter().filter(|it| !it.profile().resume.is_empty());
    let all = Vec::from_iter(resumable.map(|it| (table(&it), it)));
    select(all).prop_flat_map(|(table, agent)| {
        let most = table.len().min(5);
        (Just(agent), prop::sample::subsequence(table, 0..=most).prop_shuffle())
    })
}

fn resumed(agent: &Adapter, argv: &[String]) -> Vec<String> {
    let stored = rekindle_agents::secret::redact(argv, Some(agent));
    resume(agent, &stored, &agent.profile().resume.fill(ID, Some("/t.jsonl".as_ref())), None).argv
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn settings_stay_the_rest_goes_and_a_second_resume_adds_nothing((agent, flags) in launch()) {
        let words = flags.iter().flat_map(|flag| flag.words.clone());
        let mut argv = Vec::from_iter([format!("/opt/{}", agent.binary)].into_iter().chain(words));
        if agent.read(&[agent.binary.clone(), PROMPT.to_owned()]).has_prompt() {
            argv.insert(1, PROMPT.to_owned());
        }
        let once = resumed(&agent, &argv);
        prop_assert_eq!(&once[0], &argv[0]);
        prop_assert!(!once.iter().any(|word| word == PROMPT));
        for Flag { words, role } in &flags {
            let is_kept = once.windows(words.len()).any(|it| it == words);
            prop_assert_eq!(is_kept, role == "setting" || role == "addition", "{:?} in {:?}", words, once);
        }

        let setup = HookSetup { program: "/state/bin/rekindle".as_ref(), directory: "/state/hooks".as_ref(), exists: |_| false };
        let armed = |argv: &[String]| agent.arm_after(0, argv, &[].into(), &setup).map_or(argv.to_vec(), |(_, it)| it.argv);
        prop_assert_eq!(&resumed(&agent, &once), &once);
        let mut both = [armed(&resumed(&agent, &armed(&once))), armed(&once)];
        both.iter_mut().for_each(|argv| argv.sort());
        prop_assert_eq!(&both[0], &both[1]);
        prop_assert!(!agent.read(&fresh(&agent, &armed(&once)).argv).selects_conversation());
    }
}
