//! What a user's words answer.

use rekindle_agents::request::{Answer, Question, QuestionAnswer, spelled_out};

use super::Offer;
use crate::text::one_line;

/// An answer as a client sends it.
#[derive(Clone, Debug, Default)]
pub struct Given {
    /// `allow`, `always`, `deny`, or an option's label or number. It is empty with `answers`.
    pub choice: String,
    pub reason: Option<String>,
    pub answers: Vec<QuestionAnswer>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unfit {
    /// The answer is a mistake, for this reason.
    Wrong(String),
    /// The answer makes sense, but cannot be given from outside the terminal, for this reason.
    Impossible(&'static str),
}

impl Offer {
    /// A label comes before a number, and before `deny`, which dismisses a question.
    pub fn answer(&self, given: &Given) -> Result<Answer, Unfit> {
        let is = |word: &str| given.choice.trim().eq_ignore_ascii_case(word);
        let reason = given.reason.as_deref().map(str::trim).filter(|it| !it.is_empty());
        let is_option =
            matches!(self.questions(), [only] if label_in(only, &given.choice).is_some());
        let can_be_given = || self.obstacle.map(Unfit::Impossible).map_or(Ok(()), Err);
        if !given.answers.is_empty() && !given.choice.is_empty() {
            wrong("it has both a choice and answers")
        } else if is("deny") && (!is_option || reason.is_some()) {
            self.denial(reason)
        } else if reason.is_some() {
            wrong("a reason goes only with deny")
        } else if self.is_permission && is("allow") {
            can_be_given().map(|()| Answer::Allow)
        } else if self.is_permission && is("always") {
            can_be_given()?;
            let lacking = Unfit::Impossible("the agent offers no \"always\" for this request");
            self.means.always.clone().map(Answer::Always).ok_or(lacking)
        } else if self.is_permission {
            wrong("it asks for permission")
        } else {
            can_be_given()?;
            let one_word = [QuestionAnswer::option(&given.choice)];
            self.answers(if given.answers.is_empty() { &one_word } else { &given.answers })
        }
    }

    fn denial(&self, reason: Option<&str>) -> Result<Answer, Unfit> {
        if !self.means.deny {
            Err(Unfit::Impossible(self.obstacle.unwrap_or("no key is known to deny it")))
        } else if reason.is_some() && !self.takes_reason {
            wrong("no reason can go with its denial")
        } else {
            Ok(Answer::Deny { reason: reason.map(str::to_owned) })
        }
    }

    fn answers(&self, given: &[QuestionAnswer]) -> Result<Answer, Unfit> {
        let questions = self.questions();
        if given.len() != questions.len() {
            return wrong(format!(
                "it has {} questions, and each needs an answer",
                questions.len()
            ));
        }
        questions.iter().zip(given).map(checked).collect::<Result<_, _>>().map(Answer::Questions)
    }
}

fn checked((question, given): (&Question, &QuestionAnswer)) -> Result<QuestionAnswer, Unfit> {
    let name = format!("{:?}", one_line(&question.question));
    let mut options = Vec::new();
    for word in &given.options {
        let Some(label) = label_in(question, word) else {
            return wrong(format!("{:?} is no option of {name}", one_line(word)));
        };
        options.extend((!options.contains(label)).then(|| label.clone()));
    }
    let text = given.text.as_deref().map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned);
    match options.len() + usize::from(text.is_some()) {
        _ if text.is_some() && !question.takes_text => {
            wrong(format!("{name} takes only its options"))
        }
        0 => wrong(format!("{name} has no answer")),
        2.. if !question.takes_several => wrong(format!("{name} takes one answer")),
        _ => Ok(QuestionAnswer { options, text }),
    }
}

/// The option that has this label as clients show it, or else in another case, or else this number.
fn label_in<'a>(question: &'a Question, word: &str) -> Option<&'a String> {
    let labels = || question.options.iter().map(|it| &it.label);
    let folded = |text: &str| text.trim().to_lowercase();
    let exact = labels().find(|it| spelled_out(it) == word);
    let numbered = || labels().nth(word.trim().parse::<usize>().ok()?.checked_sub(1)?);
    exact.or_else(|| labels().find(|it| folded(it) == folded(word))).or_else(numbered)
}

fn wrong<T>(why: impl Into<String>) -> Result<T, Unfit> {
    Err(Unfit::Wrong(why.into()))
}

/// Shares out the words of a command line. An option goes to the earliest question that can still
/// take it, unless it names its question by number, as in `2=Blue`. The texts go to the questions
/// that are left, and then to those that take several answers.
pub fn distribute(
    questions: &[Question],
    options: &[String],
    texts: &[String],
) -> Result<Vec<QuestionAnswer>, String> {
    let mut answers = vec![QuestionAnswer::default(); questions.len()];
    for word in options {
        let takes = |at: usize, word: &str| {
            let (question, chosen) = (questions.get(at)?, &answers[at].options);
            let label = label_in(question, word).filter(|it| !chosen.contains(it))?;
            (question.takes_several || chosen.is_empty()).then_some((at, label))
        };
        let named = word
            .split_once('=')
            .and_then(|(number, word)| takes(number.parse::<usize>().ok()?.checked_sub(1)?, word));
        let Some((at, label)) = (0..questions.len()).find_map(|at| takes(at, word)).or(named)
        else {
            return Err(format!("no question can take {:?}", one_line(word)));
        };
        answers[at].options.push(label.clone());
    }
    let (open, chosen): (Vec<_>, Vec<_>) =
        (0..questions.len()).partition(|&at| answers[at].options.is_empty());
    let mut places =
        open.into_iter().chain(chosen.into_iter().filter(|&at| questions[at].takes_several));
    for text in texts {
        let at =
            places.next().ok_or_else(|| format!("no question is left for {:?}", one_line(text)))?;
        answers[at].text = Some(text.clone());
    }
    Ok(answers)
}
