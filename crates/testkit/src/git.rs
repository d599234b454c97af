//! The real `git`, with none of this machine's settings.

use std::process::Command;

use crate::Instance;

impl Instance {
    /// Makes `directory` a repository whose `main` has one commit, with a `README`.
    pub fn repository(&self, directory: &str) {
        self.write("home/.gitconfig", "[user]\nname = Test\nemail = test@example.com\n");
        self.directory(directory);
        self.git(directory, "init --initial-branch main");
        self.commit(directory, "README", "first\n");
    }

    /// Writes a file and commits it, with its name as the subject.
    pub fn commit(&self, directory: &str, file: &str, contents: &str) {
        self.write(&format!("{directory}/{file}"), contents);
        self.git(directory, &format!("add --force '{file}'"));
        self.git(directory, &format!("commit --message '{file}'"));
    }

    /// Must succeed; returns what it printed, trimmed.
    #[track_caller]
    pub fn git(&self, directory: &str, line: &str) -> String {
        let mut git = Command::new("git");
        git.args(shlex::split(&self.expand(line)).unwrap()).env_clear().envs(&self.env);
        let output = git.current_dir(self.path(directory)).output().unwrap();
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }
}
