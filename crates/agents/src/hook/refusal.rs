//! Tells an agent that has refused our additions from one that failed for another reason.

use super::{Arming, is_hook_file};

impl Arming {
    /// The line in which the agent names something that we added to `own_argv`. `output` is what it
    /// printed before it failed.
    pub fn refusal_in<'a>(&self, own_argv: &[String], output: &'a str) -> Option<&'a str> {
        let flags = self.argv.iter().filter(|it| it.starts_with("--") && !own_argv.contains(it));
        let flags = flags.filter_map(|flag| flag.trim_start_matches('-').split('=').next());
        let key = self.argv.iter().any(|it| it.starts_with("hooks.")).then_some("hooks");
        let ours =
            Vec::from_iter(flags.chain(self.variables.keys().map(String::as_str)).chain(key));
        let names_ours = |line: &&str| {
            let mut words = line.split(|it: char| !it.is_alphanumeric() && !"-_/".contains(it));
            words.any(|it| is_hook_file(it) || ours.contains(&it.trim_start_matches('-')))
        };
        output.lines().find(names_ours).map(str::trim)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(own: &str, output: &'static str) -> Option<&'static str> {
        let words = |line: &str| Vec::from_iter(line.split(' ').map(str::to_owned));
        let argv = words(&format!(
            "bot --no-daemon -c hooks.Stop=x -e /state/rekindle-hooks/plugin.ts {own}"
        ));
        let variables = [("BOT_CONFIG".to_owned(), String::new())].into();
        Arming { argv, variables, files: Vec::new() }.refusal_in(&words(own), output)
    }

    #[test]
    fn a_failure_is_a_refusal_only_if_it_names_what_we_added() {
        for line in [
            "error: unexpected argument '--no-daemon' found",
            "Unknown argument: no-daemon",
            "cannot load /state/rekindle-hooks/plugin.ts",
            "your policy forbids $BOT_CONFIG",
            "invalid key hooks.Stop",
        ] {
            assert_eq!(refusal("--model", line), Some(line));
        }
        assert_eq!(refusal("--bogus", "unknown option '--bogus'\nusage: bot -e FILE"), None);
        assert_eq!(refusal("--no-daemon", "unexpected argument '--no-daemon'"), None);
        assert_eq!(refusal("--model", "the daemon is down; see .git/hooks"), None);
        assert_eq!(Arming::default().refusal_in(&[], "commands: hooks, mcp"), None);
    }
}
