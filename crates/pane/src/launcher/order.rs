//! What a launcher is to do first, and how that is written on its command line.

use rekindle_agents::secret::Unredacted;
use rekindle_model::plan::Wish;

pub enum Order {
    /// The user's own command, which may hold secrets that the journal does not.
    Start(Unredacted),
    Follow(Wish),
}

impl Order {
    pub fn to_words(&self) -> Vec<String> {
        let (verb, rest) = match self {
            Self::Start(argv) => ("start", argv.expose()),
            Self::Follow(Wish::Restore) => ("restore", &[][..]),
            Self::Follow(Wish::Ask) => ("ask", &[][..]),
            Self::Follow(Wish::Fresh) => ("fresh", &[][..]),
            Self::Follow(Wish::Job) => ("job", &[][..]),
            Self::Follow(Wish::Resume(id)) => ("resume", id.as_slice()),
        };
        [verb.to_owned()].into_iter().chain(rest.iter().cloned()).collect()
    }

    pub fn from_words(words: &[String]) -> Option<Self> {
        let (verb, rest) = words.split_first()?;
        Some(match verb.as_str() {
            "start" => Self::Start(rest.to_vec().into()),
            "restore" => Self::Follow(Wish::Restore),
            "ask" => Self::Follow(Wish::Ask),
            "fresh" => Self::Follow(Wish::Fresh),
            "job" => Self::Follow(Wish::Job),
            "resume" => Self::Follow(Wish::Resume(rest.first().cloned())),
            _ => return None,
        })
    }
}
