//! A task as clients show it. Its badges and offers are worked out here, and clients only draw them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rekindle_model::text::printable;
use rekindle_model::{Escaped, Hint, Host, Lifecycle, PaneId, Remedy};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{CheckState, PullRequestState, PullRequestView, Standing};
use crate::Qualify;
use crate::view::{Process, Tone};

// With `remote`, the derived code becomes plain functions, which the impls below call.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self")]
#[schemars(rename = "TaskView")]
pub struct TaskView {
    pub name: String,
    /// `None` once it has been closed.
    pub pane: Option<PaneId>,
    pub process: Option<Process>,
    pub lifecycle: Option<Lifecycle>,
    /// The agent's program and flags.
    pub argv: Vec<String>,
    #[serde(with = "Escaped")]
    pub repository: PathBuf,
    #[serde(with = "Escaped")]
    pub worktree: PathBuf,
    pub branch: String,
    pub base: String,
    /// The branch that it merges into.
    pub target: Option<String>,
    /// `None` if git cannot tell, and then there is a warning, or if git is yet to be asked.
    pub standing: Option<Standing>,
    /// As `gh` last told of it.
    pub pull_request: Option<PullRequestView>,
    /// How to show where it stands, the most important first. A script should read `standing`.
    #[serde(skip_deserializing)]
    pub badges: Vec<Badge>,
    /// What can be done with it now, the most likely first.
    #[serde(skip_deserializing)]
    pub offers: Vec<TaskOffer>,
    pub warnings: Vec<String>,
    /// The next step for each warning that has one, by that warning's index.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub remedies: BTreeMap<usize, Remedy>,
}

/// One fact in a task's row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Badge {
    pub words: String,
    /// The same in a few cells.
    pub short: String,
    pub tone: Tone,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct TaskOffer {
    pub step: TaskStep,
    pub label: String,
}

/// Each stands for the method of its name. `squash` is an option of `task.merge`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TaskStep {
    FixConflict,
    FixChecks,
    FixComments,
    Merge,
    Squash,
    Pr,
    Sync,
    Reopen,
    Reset,
    Remove,
}

impl TaskView {
    pub fn warn(&mut self, warnings: impl IntoIterator<Item: Into<Hint>>) {
        for Hint { advice, remedy } in warnings.into_iter().map(Into::into) {
            self.remedies.extend(remedy.map(|remedy| (self.warnings.len(), remedy)));
            self.warnings.push(advice);
        }
    }

    /// Each warning, with its remedy in a client's own words.
    pub fn warnings_with(&self, word: impl Fn(&Remedy) -> String) -> Vec<String> {
        let worded = |(at, it): (_, &String)| Remedy::append(self.remedies.get(&at), it, &word);
        self.warnings.iter().enumerate().map(worded).collect()
    }

    /// Fills in `badges` and `offers` from the rest.
    pub fn derived(self) -> Self {
        Self { badges: self.find_badges(), offers: self.find_offers(), ..self }
    }

    fn find_badges(&self) -> Vec<Badge> {
        let Standing { added, removed, behind, conflicts, in_conflict, merged, .. } =
            self.standing.unwrap_or_default();
        let state = match () {
            () if in_conflict => Some(Badge::new("in conflict", "conflict", Tone::Failed)),
            () if conflicts > 0 => Some(Badge::new("would conflict", "conflict?", Tone::Blocked)),
            () => merged.then(|| Badge::new("merged", "merged", Tone::Done)),
        };
        let lines = format!("+{added} -{removed}");
        let lines = (added + removed > 0).then(|| Badge::new(&lines, &lines, Tone::Quiet));
        let behind = (behind > 0 && !merged)
            .then(|| Badge::new(&format!("{behind} behind"), &format!("↓{behind}"), Tone::Quiet));
        let pull_request = self.pull_request.as_ref().map(PullRequestView::badge);
        [state, pull_request, lines, behind].into_iter().flatten().collect()
    }

    fn find_offers(&self) -> Vec<TaskOffer> {
        use TaskStep::*;
        let it = self.standing.unwrap_or_default();
        let (has_pane, has_work) = (self.pane.is_some(), it.commits + it.changed > 0);
        let is_in_the_way = it.in_conflict || it.conflicts > 0;
        let can_merge = has_work && !is_in_the_way && self.target.is_some();
        let can_propose = has_work && !it.in_conflict && it.has_remote;
        let open = self.pull_request.as_ref().filter(|it| it.is_open());
        let has_failed = open.is_some_and(|it| it.count(CheckState::Failed) > 0);
        let has_comments = open.is_some_and(|it| it.comments > 0);
        let target = printable(self.target.as_deref().unwrap_or_default());
        let all = [
            (FixConflict, has_pane && is_in_the_way, "Ask the agent to resolve the conflict"),
            (FixChecks, has_pane && has_failed, "Send the failed checks to the agent"),
            (FixComments, has_pane && has_comments, "Send the comments to the agent"),
            (Merge, can_merge, &format!("Merge into {target}")),
            (Squash, can_merge, &format!("Squash into {target}")),
            (Pr, can_propose && open.is_none(), "Open a pull request"),
            (Pr, can_propose && open.is_some(), "Update the pull request"),
            (Sync, it.behind > 0 && !is_in_the_way, "Sync with its base"),
            (Reopen, !has_pane, "Reopen"),
            (Reset, true, "Start a new conversation"),
            (Remove, has_work, "Discard"),
            (Remove, !has_work, "Remove"),
        ];
        let offered = all.into_iter().filter(|(_, is_offered, _)| *is_offered);
        offered.map(|(step, _, label)| TaskOffer { step, label: label.to_owned() }).collect()
    }
}

impl Badge {
    fn new(words: &str, short: &str, tone: Tone) -> Self {
        Self { words: words.to_owned(), short: short.to_owned(), tone }
    }
}

impl PullRequestView {
    pub fn badge(&self) -> Badge {
        let has = |state| self.count(state) > 0;
        let (words, sign, tone) = match self.state {
            PullRequestState::Merged => ("merged", " merged", Tone::Done),
            PullRequestState::Closed => ("closed", " closed", Tone::Quiet),
            _ if has(CheckState::Failed) => ("checks failed", "✗", Tone::Failed),
            _ if self.changes_requested => ("changes requested", "!", Tone::Blocked),
            _ if has(CheckState::Pending) => ("checks running", "◌", Tone::Working),
            _ if has(CheckState::Passed) => ("checks passed", "✓", Tone::Done),
            PullRequestState::Draft => ("draft", "", Tone::Quiet),
            PullRequestState::Open => ("open", "", Tone::Quiet),
        };
        let number = self.number;
        Badge { words: format!("#{number} {words}"), short: format!("#{number}{sign}"), tone }
    }
}

impl Serialize for TaskView {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, to)
    }
}

/// Badges and offers are derived anew, because another version may lack them, or have others.
impl<'de> Deserialize<'de> for TaskView {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::deserialize(from).map(Self::derived)
    }
}

impl Qualify for TaskView {
    fn qualify(&mut self, host: Host) {
        self.remedies.values_mut().for_each(|remedy| remedy.qualify(host));
        self.name.qualify(host);
        self.pane.qualify(host);
        self.repository.qualify(host);
        self.worktree.qualify(host);
    }

    fn is_second_hand(&self) -> bool {
        self.worktree.is_relative()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::TaskStep::*;
    use super::*;

    /// A task as the first release sends it, with `changes` to its standing.
    fn task(changes: Value) -> TaskView {
        let mut task = json!({
            "name": "fix", "pane": "p1", "argv": [], "repository": "/r", "worktree": "/w",
            "branch": "fix", "base": "main", "target": "main", "warnings": [],
            "standing": { "commits": 1, "changed": 0 },
        });
        task["standing"].as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        serde_json::from_value(task).unwrap()
    }

    fn row(task: &TaskView) -> (String, Vec<TaskStep>) {
        let words = Vec::from_iter(task.badges.iter().map(|it| it.words.as_str()));
        (words.join(", "), task.offers.iter().map(|it| it.step).collect())
    }

    #[test]
    fn a_row_says_where_the_task_stands_and_offers_only_what_can_be_done() {
        for (standing, words, steps) in [
            (json!({ "commits": 0 }), "", &[][..]),
            (json!({}), "", &[Merge, Squash]),
            (json!({ "added": 3, "has_remote": true }), "+3 -0", &[Merge, Squash, Pr]),
            (json!({ "behind": 2 }), "2 behind", &[Merge, Squash, Sync]),
            (json!({ "behind": 2, "conflicts": 1 }), "would conflict, 2 behind", &[FixConflict]),
            (json!({ "in_conflict": true, "has_remote": true }), "in conflict", &[FixConflict]),
            (json!({ "commits": 0, "behind": 1, "merged": true }), "merged", &[Sync]),
        ] {
            assert_eq!(row(&task(standing)), (words.into(), [steps, &[Reset, Remove]].concat()));
        }
        let closed = TaskView { pane: None, ..task(json!({ "conflicts": 1 })) };
        assert_eq!(row(&closed.derived()).1, [Reopen, Reset, Remove]);
    }

    #[test]
    fn a_pull_request_shows_its_worst_check_while_it_is_open() {
        for (state, checks, words, first) in [
            ("draft", &[][..], "#7 draft", Merge),
            ("open", &["passed", "skipped"], "#7 checks passed", Merge),
            ("open", &["passed", "pending"], "#7 checks running", Merge),
            ("open", &["pending", "failed"], "#7 checks failed", FixChecks),
            ("merged", &["failed"], "#7 merged", Merge),
        ] {
            let checks = Vec::from_iter(checks.iter().map(|it| json!({ "name": "", "state": it })));
            let pull_request = serde_json::from_value(json!({
                "url": "", "number": 7, "state": state, "checks": checks,
                "changes_requested": false, "comments": 0,
            }));
            let task = TaskView { pull_request: pull_request.unwrap(), ..task(json!({})) };
            let (said, steps) = row(&task.derived());
            assert_eq!((said.as_str(), steps[0]), (words, first));
        }
    }
}
