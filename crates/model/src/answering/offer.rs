//! The whole request of a decision, and the answers that can really be given to it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rekindle_agents::request::{Account, Means, Question, QuestionOption, Request};
use rekindle_agents::secret;

use crate::Decision;

/// What is known of a decision beside its record.
#[derive(Clone, Debug, Default)]
pub struct Accounts {
    pub hook: Option<Account>,
    pub screen: Option<Account>,
    /// The calls of tools that have started and not ended.
    pub calls: Vec<Account>,
    /// Its hook is alive, and waits for the answer.
    pub hook_waits: bool,
    /// A prompt could follow a denial. It cannot at a dialog before the agent's first turn.
    pub takes_prompts: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Hook,
    Keys,
    /// Its dialog has not been seen, so no key can be pressed yet.
    Unseen,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    pub request: Request,
    pub is_permission: bool,
    pub route: Route,
    /// What the route can give. It is nothing that would allow what cannot be read.
    pub means: Means,
    /// A reason that the route cannot carry goes as the next prompt.
    pub takes_reason: bool,
    /// Why it cannot be allowed or answered from outside the terminal.
    pub obstacle: Option<&'static str>,
}

impl Offer {
    pub fn of(decision: &Decision, accounts: Accounts) -> Self {
        let Accounts { hook, screen, calls, hook_waits, takes_prompts } = accounts;
        let (route, source) = match (hook_waits, decision.is_shown()) {
            (true, _) => (Route::Hook, &hook),
            (false, true) => (Route::Keys, &screen),
            (false, false) => (Route::Unseen, &None),
        };
        // The hooks and keepers of the first release keep no account, and refuse what they cannot do.
        let unknown = if route == Route::Unseen { Means::default() } else { Means::plain() };
        let mut means = source.as_ref().map_or(unknown, |it| it.means.clone());

        let call = call_meant(hook.as_ref(), screen.as_ref(), &calls);
        let told = [hook, call, screen].into_iter().flatten().find(|it| it.request.is_some());
        let is_cut = told.as_ref().map_or_else(|| lacks_a_part(&decision.prompt), |it| it.is_cut);
        let mut request = told.and_then(|it| it.request).unwrap_or_else(|| as_recorded(decision));
        if let Request::Questions { questions } = &mut request {
            for question in questions {
                question.takes_text &=
                    if question.takes_several { means.text_among_options } else { means.text };
            }
        }
        let obstacle = match route {
            Route::Unseen => Some("its dialog has not been recognised on the screen"),
            _ if !decision.is_permission => obstacle_to_answers(&request, &means),
            _ if is_cut => Some("a part of the request is not shown, and cannot be read from here"),
            _ => (!means.allow).then_some("no way is known to allow it from outside its terminal"),
        };
        means.allow &= decision.is_permission && obstacle.is_none();
        means.always.take_if(|_| !means.allow);
        let takes_reason = means.deny && (means.reason || takes_prompts);
        Self {
            request,
            is_permission: decision.is_permission,
            route,
            means,
            takes_reason,
            obstacle,
        }
    }

    /// Stands for all that a user reads before answering. Two requests may follow each other so
    /// closely that they are taken for one decision, and then only this tells them apart.
    pub fn digest(&self) -> String {
        let read = (&self.request, &self.means.always);
        format!("{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(read))
    }

    /// None, unless the request is made of questions.
    pub fn questions(&self) -> &[Question] {
        if let Request::Questions { questions } = &self.request { questions } else { &[] }
    }

    /// The answers of one word: those of `allow` and `deny` that can be given, or the options of a
    /// single question.
    pub fn options(&self) -> Vec<String> {
        match self.questions() {
            _ if self.is_permission => {
                let words = [("allow", self.means.allow), ("deny", self.means.deny)];
                words.iter().filter(|it| it.1).map(|it| it.0.to_owned()).collect()
            }
            // They are listed while the dialog is yet to be seen, since an answer waits for that.
            [only] if self.obstacle.is_none() || self.route == Route::Unseen => {
                only.options.iter().map(|it| it.label.clone()).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// The call that a hook or else a dialog is about, unless it may as well be about another.
fn call_meant(
    hook: Option<&Account>,
    dialog: Option<&Account>,
    calls: &[Account],
) -> Option<Account> {
    let by_hook = |call: &&Account| hook.is_some_and(|it| it.is_about(call));
    let by_dialog = |call: &&Account| {
        dialog.zip(call.request.as_ref()).is_some_and(|(it, call)| it.names(call))
    };
    let mut meant = Vec::from_iter(calls.iter().filter(by_hook));
    if meant.is_empty() {
        meant.extend(calls.iter().filter(by_dialog));
    }
    meant.dedup();
    meant.pop().filter(|_| meant.is_empty()).cloned()
}

/// Whether a decision's one line has been cut or redacted.
pub fn lacks_a_part(prompt: &str) -> bool {
    prompt.ends_with('…') || secret::before_redaction(prompt) != prompt
}

/// The request as far as the journal has it.
fn as_recorded(decision: &Decision) -> Request {
    let option = |label: &String| QuestionOption { label: label.clone(), description: None };
    let (text, options) =
        (decision.prompt.clone(), Vec::from_iter(decision.options.iter().map(option)));
    if decision.is_permission || options.is_empty() {
        return Request::Dialog { text };
    }
    Request::Questions {
        questions: vec![Question { question: text, options, ..Question::default() }],
    }
}

fn obstacle_to_answers(request: &Request, means: &Means) -> Option<&'static str> {
    let Request::Questions { questions } = request else {
        return Some("its answers are not known");
    };
    if !means.option {
        Some("no way is known to answer it from outside its terminal")
    } else if questions.len() > 1 && !means.several_questions {
        Some("this agent takes the answers to several questions only in its terminal")
    } else if questions.iter().any(|it| it.takes_several) && !means.several_options {
        Some("this agent takes several options only in its terminal")
    } else if questions.iter().any(|it| it.options.is_empty() && !it.takes_text) {
        Some("this agent takes an answer in words only in its terminal")
    } else {
        None
    }
}
