//! Checkpoints, diffs and undoing, with the real `git`.
#![cfg(test)]

use std::fs;
use std::process::Command;

use rekindle_agents::environment::Environment;
use rekindle_os::clock;
use rekindle_tasks::{Checkpoints, Detail, Listing, Turn, WorkingTree};
use tempfile::TempDir;

struct Project {
    root: TempDir,
    checkpoints: Checkpoints,
}

impl Project {
    /// What `script` makes is committed.
    fn new(script: &str) -> Self {
        // A colon separates the stores that git reads.
        let root = TempDir::with_prefix("a:\"b").unwrap();
        fs::create_dir(root.path().join("project")).unwrap();
        let project = Self { checkpoints: Checkpoints(root.path().join("kept")), root };
        project.sh("git init -q -b main; git config --global user.name T; git config --global user.email t@t");
        project.sh(&format!(
            "{script}\ngit add -A; git diff --cached --quiet || git commit -qm start"
        ));
        project
    }

    fn environment(&self) -> Environment {
        let home = self.root.path().to_str().unwrap().to_owned();
        let variables = [
            ("HOME", home),
            ("PATH", std::env::var("PATH").unwrap()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ];
        variables.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        let mut sh = Command::new("sh");
        sh.args(["-ec", script]).env_clear().envs(self.environment());
        let output = sh.current_dir(self.root.path().join("project")).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    fn tree(&self) -> WorkingTree {
        WorkingTree::around(&self.root.path().join("project"), &self.environment(), None).unwrap()
    }

    /// A time after that of every file so far, and before that of any that is written from now on.
    fn moment(&self) -> i64 {
        let moment = clock::now_ms() + 1;
        while self.sh("touch ../clock; date -r ../clock +%s%3N").parse::<i64>().unwrap()
            <= moment + 10
        {}
        moment
    }

    fn turn(&self, script: &str) -> Turn {
        let (tree, number) = (self.tree(), self.checkpoints.progress().turn + 1);
        let began = self.moment();
        self.checkpoints.prepare(&tree, began, true).unwrap();
        self.checkpoints.begin(&tree, number, began, &[]).unwrap();
        self.sh(script);
        self.checkpoints.end(&tree, clock::now_ms(), &[]).unwrap();
        self.last()
    }

    fn last(&self) -> Turn {
        self.checkpoints.turns().pop().unwrap()
    }

    fn changes(&self, turn: &Turn) -> Vec<String> {
        rows(self.checkpoints.diff(&self.tree(), turn, Detail::Lines).unwrap())
    }

    fn undo(&self, turn: &Turn) -> Result<Vec<String>, String> {
        let tree = self.tree();
        self.checkpoints
            .undo(&tree, turn, tree.top())
            .map(|it| it.warnings)
            .map_err(|it| it.message)
    }

    fn redo(&self) {
        let turns = self.checkpoints.turns();
        let (tree, turn) = (self.tree(), turns.iter().find(|it| it.undone_ms().is_some()).unwrap());
        self.checkpoints.redo(&tree, turn, tree.top()).unwrap();
    }

    /// Each file with its permissions, its target or its checksum.
    fn files(&self) -> String {
        self.sh(r"find . -name .git -prune -o -type l -printf '%p %l\n' -o -type f -printf '%m ' -exec cksum {} \; | sort")
    }
}

fn rows(listing: Listing) -> Vec<String> {
    let row = |file: rekindle_protocol::methods::FileChange| {
        let changed =
            file.lines.into_iter().map(|it| it.text).filter(|it| it.starts_with(['+', '-']));
        Vec::from_iter([file.path].into_iter().chain(file.notes).chain(changed)).join(" ")
    };
    listing.files.into_iter().map(row).collect()
}

#[test]
fn a_turn_has_only_its_own_changes_and_leaves_nothing_in_the_repository() {
    let project = Project::new("echo 1 >a; echo 1 >b; seq 9 >moved; echo out >.gitignore");
    project.sh("echo 2 >a; git add a; echo mine >untracked");
    let repository = || project.sh("find .git -type f -exec cksum {} + | sort");
    let before = repository();
    let turn = project.turn("echo 3 >a; rm b; mv moved there; echo x >out; echo n >'é \"new'");
    assert_eq!(
        project.changes(&turn),
        ["a -2 +3", "b deleted -1", "there moved from moved", "é \"new new +n"]
    );
    assert_eq!(turn.files(), 4);
    project.undo(&turn).unwrap();
    assert_eq!(repository(), before);
}

#[test]
fn an_undo_and_a_redo_give_back_every_kind_of_file_exactly() {
    let project = Project::new(
        "git config core.autocrlf input; printf 'a\\r\\n' >crlf; echo 1 >run; ln -s run link; mkdir d; echo 1 >d/f; echo 1 >f",
    );
    project.sh("echo key | tee private >linked; chmod 600 private linked; printf '\\0\\1' >binary; echo 1 >\"$(printf 'odd\\377\\nname')\"");
    let before = project.files();
    let turn = project.turn(
        "printf 'b\\r\\n' >>crlf; chmod +x run; ln -sf f link; ln -sf f linked; rm -r private d f odd*; echo 2 >d; mkdir f; echo 2 >f/f
         printf '\\2' >>binary; git add -A; git commit -qm turn",
    );
    let after = project.files();
    assert!(project.undo(&turn).unwrap()[0].contains("made a commit"));
    assert_eq!(project.files(), before);
    project.redo();
    assert_eq!(project.files(), after);
}

#[test]
fn an_undo_keeps_later_edits_to_the_same_file() {
    let project = Project::new("seq 9 >a");
    let first = project.turn("sed -i s/1/one/ a");
    project.turn("sed -i s/5/five/ a");
    project.sh("sed -i s/9/nine/ a");
    project.undo(&first).unwrap();
    assert_eq!(project.sh("xargs <a"), "1 2 3 4 five 6 7 8 nine");
}

#[test]
fn a_conflict_changes_nothing() {
    let conflicts = [
        "echo mine >edited",
        "echo mine >>made",
        "echo mine >d/gone; echo gone >.git/info/exclude",
        "mkdir d/gone; echo mine >d/gone/x; echo x >.git/info/exclude",
        "rmdir d; ln -s .. d",
        "echo mine >edited; echo 'edited merge=union' >.gitattributes",
    ];
    for later in conflicts {
        let project = Project::new("echo 1 >edited; echo 1 >other; mkdir d; echo 1 >d/gone");
        let turn = project.turn("echo 2 >edited; echo 2 >other; echo 2 >made; rm d/gone");
        project.sh(later);
        let before = project.files();
        assert!(
            project.undo(&turn).unwrap_err().contains("conflicts with later changes"),
            "{later}"
        );
        assert_eq!((project.files(), project.last().undone_ms()), (before, None), "{later}");
    }
}

#[test]
fn a_filter_that_fails_halfway_leaves_the_files_as_they_were() {
    let project = Project::new("echo 1 >a; echo 1 >z; echo 'z filter=f' >.gitattributes");
    let turn = project.turn("echo 2 >a; echo 2 >z");
    project.sh("git config filter.f.clean cat; git config filter.f.smudge 'grep -v 1'; git config filter.f.required true");
    let before = project.files();
    assert!(project.undo(&turn).is_err());
    assert_eq!((project.files(), project.last().undone_ms()), (before, None));
}

#[test]
fn a_file_that_only_stops_or_starts_being_ignored_is_no_change() {
    let project = Project::new("echo .env >.gitignore");
    project.sh("echo key >.env; echo mine >notes");
    let turn = project.turn("echo notes >.gitignore");
    assert_eq!(project.changes(&turn), [".gitignore -.env +notes"]);
}

#[test]
fn an_undo_deletes_nothing_that_the_turn_did_not_make() {
    let project =
        Project::new("mkdir dist; echo 1 >dist/kept; git add dist; echo dist >.gitignore");
    project.sh("echo mine >../download; git init -q lib; echo mine >lib/a; echo 1 >dist/built");
    project.undo(&project.turn("mv ../download .; rm -rf lib/.git")).unwrap();
    project.undo(&project.turn("git rm -q dist/kept")).unwrap();
    assert_eq!(project.sh("cat download lib/a dist/kept | xargs"), "mine mine 1");
}

#[test]
fn an_undo_leaves_a_file_of_which_a_filter_hides_a_part() {
    let project = Project::new(
        "git config filter.f.clean 'sed /OUT/d'; echo '*.nb filter=f' >.gitattributes; echo 1 | tee a.nb >b.nb",
    );
    let warnings = project.undo(&project.turn("echo 2 | tee a.nb >b.nb; echo OUT >>a.nb")).unwrap();
    assert_eq!(warnings, ["a.nb: left as it is, since a git filter would drop a part of it"]);
    assert_eq!(project.sh("cat a.nb b.nb | xargs"), "2 OUT 1");
}

#[test]
fn a_turn_that_began_long_before_its_checkpoint_is_in_doubt() {
    let project = Project::new("echo 1 >a");
    let (tree, checkpoints, began) =
        (project.tree(), &project.checkpoints, clock::now_ms() - 60_000);
    checkpoints.prepare(&tree, began - 60_000, false).unwrap();
    project.sh("echo 2 >a");
    checkpoints.begin(&tree, 1, began, &[]).unwrap();
    checkpoints.end(&tree, clock::now_ms(), &[]).unwrap();
    assert_eq!(project.last().doubt().as_deref(), Some("a"));
}

#[test]
fn what_cannot_be_kept_is_named_and_left_alone() {
    let project = Project::new(
        "git init -q sub; git -C sub commit -q --allow-empty -m s; git add sub 2>/dev/null",
    );
    project.sh("truncate -s 9M old");
    let turn = project.turn("truncate -s 9M new; echo 1 >small; echo 1 >sub/f");
    assert_eq!(
        project.changes(&turn),
        ["new too large to keep", "small new +1", "sub a repository of its own"]
    );
    assert_eq!(project.undo(&turn).unwrap()[0], "new: too large to keep, so no undo changes it");
    assert_eq!(project.sh("echo *"), "new old sub");
}

#[test]
fn a_checkpoint_that_comes_late_goes_by_the_times_of_the_files() {
    let project = Project::new("mkdir d; echo 1 >d/gone");
    let (tree, checkpoints) = (project.tree(), &project.checkpoints);
    checkpoints.prepare(&tree, project.moment(), false).unwrap();
    project.sh("echo 1 >before");
    let began = project.moment() + 10;
    project.sh("echo 1 >during; rm d/gone");
    let ended = project.moment();
    project.sh("echo 1 >after");
    checkpoints.begin(&tree, 1, began, &[]).unwrap();
    checkpoints.end(&tree, ended, &[]).unwrap();
    assert_eq!(project.changes(&project.last()), ["during moved from d/gone"]);
    assert!(project.last().caveats()[0].contains("may be inexact"));
}

#[test]
fn a_checkout_with_no_commit_has_a_diff_and_a_home_shows_only_what_is_tracked() {
    let project = Project::new("");
    let diff = |tree: WorkingTree| rows(tree.survey().unwrap().diff(None, Detail::Lines).unwrap());
    project.sh("echo 1 >added; git add added; echo 2 >untracked; echo 3 >copied");
    assert_eq!(
        diff(project.tree().hiding(&["copied".into()])),
        ["added new +1", "untracked new +2"]
    );

    let (top, mut environment) = (project.tree().top().to_owned(), project.environment());
    environment.insert("HOME".into(), top.to_str().unwrap().into());
    assert_eq!(diff(WorkingTree::around(&top, &environment, None).unwrap()), ["added new +1"]);
}

#[test]
fn only_a_large_checkout_has_a_preview_which_lacks_untracked_files() {
    let project = Project::new("echo 1 >a");
    let preview = || project.tree().preview(None, Detail::Lines).unwrap().map(rows);
    assert_eq!(preview(), None);
    project.sh(
        r#"seq -f "100644 $(git rev-parse :a)	d/%0200g" 5000 | git update-index --index-info; git commit -qm many
        git ls-files d | git update-index --skip-worktree --stdin; echo 2 | tee a >untracked"#,
    );
    assert_eq!(preview().unwrap(), ["a -1 +2"]);
}

#[test]
fn contents_that_no_turn_needs_are_deleted() {
    let project = Project::new("");
    project.sh("echo draft >a");
    project.checkpoints.prepare(&project.tree(), clock::now_ms(), false).unwrap();
    project.sh("echo 1 >a");
    project.turn("echo 2 >a");
    assert_eq!(project.sh("find ../kept/objects -type f | wc -l"), "2");
}
