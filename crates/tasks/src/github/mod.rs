//! Reads what `gh` prints about a pull request. Anyone may have written its names and texts.

pub(crate) mod prompts;

use rekindle_model::text::one_line;
use rekindle_protocol::methods::{CheckState, CheckView, PullRequestState, PullRequestView};
use rekindle_protocol::{Code, Error};
use serde::Deserialize;

use crate::Result;

/// The fields of [`PullRequest`], for `--json`.
pub(crate) const FIELDS: &str =
    "number,url,state,isDraft,headRefOid,reviewDecision,statusCheckRollup,reviews,comments";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PullRequest {
    pub(crate) number: u64,
    pub(crate) url: String,
    state: String,
    is_draft: bool,
    #[serde(rename = "headRefOid")]
    pub(crate) head: String,
    review_decision: Option<String>,
    status_check_rollup: Option<Vec<Check>>,
    reviews: Option<Vec<Comment>>,
    comments: Option<Vec<Comment>>,
}

/// A check run, or under the other names a commit status.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Check {
    #[serde(alias = "context")]
    name: String,
    workflow_name: Option<String>,
    /// It is empty until the run has ended.
    #[serde(alias = "state")]
    conclusion: Option<String>,
    #[serde(alias = "targetUrl")]
    details_url: Option<String>,
    started_at: Option<String>,
}

/// A comment or a review, or under the other names a comment on a line.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Comment {
    #[serde(alias = "user")]
    author: Option<Author>,
    body: String,
    /// A review that is yet to be submitted has none.
    #[serde(alias = "submittedAt", alias = "created_at")]
    created_at: Option<String>,
    #[serde(default)]
    is_minimized: bool,
    state: Option<String>,
    path: Option<String>,
    /// A comment whose line has changed since has none.
    line: Option<u64>,
    #[serde(rename = "subject_type")]
    subject_type: Option<String>,
}

#[derive(Deserialize)]
struct Author {
    login: String,
}

/// What someone has said about the pull request.
pub(crate) struct Remark {
    /// Who has said it, and where.
    heading: String,
    text: String,
    /// In a form that sorts by time.
    pub(crate) time: String,
}

impl PullRequest {
    pub(crate) fn parse(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(unreadable)
    }

    pub(crate) fn view(&self) -> PullRequestView {
        let state = match self.state.as_str() {
            "MERGED" => PullRequestState::Merged,
            "CLOSED" => PullRequestState::Closed,
            _ if self.is_draft => PullRequestState::Draft,
            _ => PullRequestState::Open,
        };
        // A review without words of its own holds comments on lines, unless it only approves.
        let counts = |it: &&Comment| it.is_current() && (it.has_words() || !it.approves());
        PullRequestView {
            url: one_line(&self.url),
            number: self.number,
            state,
            checks: self.checks(),
            changes_requested: self.review_decision.as_deref() == Some("CHANGES_REQUESTED"),
            comments: self.all_comments().filter(counts).count(),
        }
    }

    /// Of a check that has been run again, only the last run counts.
    fn checks(&self) -> Vec<CheckView> {
        let mut runs = Vec::from_iter(self.status_check_rollup.iter().flatten());
        runs.sort_by_key(|run| std::cmp::Reverse(&run.started_at));
        let mut checks = Vec::from_iter(runs.into_iter().map(Check::view));
        checks.sort_by(|a, b| a.name.cmp(&b.name));
        checks.dedup_by(|a, b| a.name == b.name);
        checks.sort_by_key(|check| check.state);
        checks
    }

    fn all_comments(&self) -> impl Iterator<Item = &Comment> {
        self.reviews.iter().chain(&self.comments).flatten()
    }

    pub(crate) fn remarks(&self) -> Vec<Remark> {
        self.all_comments().filter_map(Comment::remark).collect()
    }

    /// As `HOST/OWNER/NAME`.
    pub(crate) fn repository(&self) -> Option<&str> {
        Some(self.url.split_once("://")?.1.rsplit_once("/pull/")?.0)
    }

    /// The id of a check that GitHub Actions has run in this repository. Any other has no log that
    /// `gh` could fetch.
    pub(crate) fn job_of<'a>(&self, check: &'a CheckView) -> Option<&'a str> {
        let place = check.url.as_ref()?.split_once("://")?.1.strip_prefix(self.repository()?)?;
        let job = place.strip_prefix("/actions/runs/")?.split(['/', '?']).nth(2)?;
        job.parse::<u64>().is_ok().then_some(job)
    }
}

impl Check {
    fn view(&self) -> CheckView {
        let state = match self.conclusion.as_deref().unwrap_or_default() {
            "SUCCESS" => CheckState::Passed,
            "SKIPPED" | "NEUTRAL" | "STALE" => CheckState::Skipped,
            "" | "PENDING" | "EXPECTED" => CheckState::Pending,
            _ => CheckState::Failed,
        };
        let name = match self.workflow_name.as_deref() {
            None | Some("") => self.name.clone(),
            Some(workflow) => format!("{workflow} / {}", self.name),
        };
        // Clients make a link of it.
        let is_web = |url: &&str| url.starts_with("https://") || url.starts_with("http://");
        let url = self.details_url.as_deref().filter(is_web).map(one_line);
        CheckView { name: one_line(&name), state, url }
    }
}

impl Comment {
    fn is_current(&self) -> bool {
        let is_outdated = self.path.is_some()
            && self.line.is_none()
            && self.subject_type.as_deref() != Some("file");
        let is_withdrawn = matches!(self.state.as_deref(), Some("DISMISSED" | "PENDING"));
        !(is_outdated || is_withdrawn || self.is_minimized)
    }

    fn has_words(&self) -> bool {
        !self.body.trim().is_empty()
    }

    fn approves(&self) -> bool {
        self.state.as_deref() == Some("APPROVED")
    }

    fn remark(&self) -> Option<Remark> {
        let author = self.author.as_ref().map_or("Someone", |it| &it.login);
        let heading = match (&self.path, self.line, self.state.as_deref()) {
            (Some(path), Some(line), _) => format!("{author}, on {path}:{line}"),
            (Some(path), None, _) => format!("{author}, on {path}"),
            (.., Some("CHANGES_REQUESTED")) => format!("{author}, asking for changes"),
            _ => author.to_owned(),
        };
        let (text, time) = (self.body.clone(), self.created_at.clone().unwrap_or_default());
        (self.is_current() && self.has_words()).then_some(Remark { heading, text, time })
    }
}

/// `gh api --paginate` prints one array, or in earlier versions one for each page.
pub(crate) fn line_remarks(pages: &str) -> Result<Vec<Remark>> {
    let mut remarks = Vec::new();
    for page in serde_json::Deserializer::from_str(pages).into_iter::<Vec<Comment>>() {
        remarks.extend(page.map_err(unreadable)?.iter().filter_map(Comment::remark));
    }
    Ok(remarks)
}

fn unreadable(cause: serde_json::Error) -> Error {
    Error::new(Code::Git, format!("cannot read what gh has printed: {cause}"), "update gh")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn with_checks(checks: Value) -> PullRequest {
        let json = json!({
            "number": 7, "url": "https://example.com/o/r/pull/7", "state": "OPEN", "isDraft": false,
            "headRefOid": "", "statusCheckRollup": checks,
        });
        PullRequest::parse(&json.to_string()).unwrap()
    }

    #[test]
    fn runs_and_statuses_are_one_list_with_the_last_run_of_each() {
        let found = with_checks(json!([
            { "name": "test", "workflowName": "CI", "conclusion": "FAILURE", "startedAt": "1" },
            { "name": "test", "workflowName": "CI", "conclusion": "SUCCESS", "startedAt": "2" },
            { "name": "lint", "workflowName": "", "conclusion": "" },
            { "context": "de\u{1b}ploy", "state": "ERROR", "targetUrl": "javascript:alert(1)" },
        ]));
        let expected = json!([
            { "name": "de ploy", "state": "failed", "url": null },
            { "name": "lint", "state": "pending", "url": null },
            { "name": "CI / test", "state": "passed", "url": null },
        ]);
        assert_eq!(json!(found.view().checks), expected);
    }

    #[test]
    fn only_a_job_of_the_same_repository_has_a_log() {
        for (url, job) in [
            ("https://example.com/o/r/actions/runs/1/job/22", Some("22")),
            ("https://example.com/o/r/actions/runs/1/jobs/22?pr=7", Some("22")),
            ("https://example.com/o/r/actions/runs/1/job/--web", None),
            ("https://example.org/o/r/actions/runs/1/job/22", None),
        ] {
            let found = with_checks(json!([{ "name": "test", "detailsUrl": url }]));
            assert_eq!(found.job_of(&found.view().checks[0]), job, "{url}");
        }
    }

    #[test]
    fn comments_on_lines_that_have_changed_since_are_left_out() {
        let on = |line: Value| json!([{ "user": null, "body": "Why?", "path": "a", "line": line }]);
        let remarks = line_remarks(&format!("{}{}", on(Value::Null), on(json!(3)))).unwrap();
        assert_eq!(Vec::from_iter(remarks.iter().map(|it| &it.heading)), ["Someone, on a:3"]);
    }
}
