//! How an agent is given the files that go with a prompt. A manifest's `[composer.attach]` says so.

use rekindle_terminal::{Line, Screen};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::text::letters;
use super::{Draft, Extent, InputBox};
use crate::Adapter;
use crate::screen::key_names;

/// Any agent that can read a file understands this.
const USUAL_MENTION: &str = "Attached file: {path} ";
/// In a mention, this stands for the path as a terminal pastes it when a file is dropped on it.
const DROPPED: &str = "{dropped}";
/// The kinds of image that models take.
const IMAGE_ENDINGS: [&str; 5] = [".png", ".jpg", ".jpeg", ".gif", ".webp"];

/// A file that goes with a prompt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Attachment {
    /// The one that `pane.upload` was given.
    pub id: String,
    pub name: String,
    /// In bytes.
    pub size: u64,
    /// Where it is kept, on the pane's own machine.
    pub path: String,
}

pub fn is_image_name(name: &str) -> bool {
    IMAGE_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Attaching {
    /// What is pasted for an image, if that differs from `file`.
    image: Option<String>,
    file: Option<String>,
    /// How the label starts that its box shows for an image, once it has read that.
    image_label: Option<String>,
    consent: Option<Consent>,
}

/// A dialog in which the agent asks whether it may read the files that a prompt names.
#[derive(Debug, Deserialize)]
struct Consent {
    /// The paths are listed between these two texts.
    before: String,
    after: String,
    #[serde(deserialize_with = "key_names")]
    keys: Vec<String>,
}

/// What an agent's screen shows of the files that it has been given.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileSigns {
    /// How its label for an image starts, if it has one.
    pub image_label: Option<String>,
    /// The rows of an open dialog that list the files which it asks to read.
    pub asks_to_read: Option<String>,
}

impl FileSigns {
    /// An agent reads an image in the background, and an Enter meanwhile would leave it out. It may
    /// leave one that it cannot use in the box as a path.
    pub fn is_reading(&self, input: &InputBox, files: &[Attachment]) -> bool {
        let (Some(label), InputBox::Empty | InputBox::Draft(_)) = (&self.image_label, input) else {
            return false;
        };
        let shown = if let InputBox::Draft(it) = input { letters(&it.text) } else { String::new() };
        let awaited = files
            .iter()
            .filter(|it| is_image_name(&it.name) && !shown.contains(&letters(&it.path)));
        shown.matches(&letters(label)).count() < awaited.count()
    }

    /// Whether the agent asks to read some of these files, and no other.
    pub fn asks_only_for(&self, files: &[Attachment]) -> bool {
        let Some(listed) = self.asks_to_read.as_deref().map(path_letters) else { return false };
        let others =
            files.iter().fold(listed.clone(), |rest, it| rest.replace(&path_letters(&it.path), ""));
        others.is_empty() && !listed.is_empty()
    }
}

/// What stays of a path however it is wrapped, framed or put in a list.
fn path_letters(text: &str) -> String {
    text.chars().filter(|&it| it.is_alphanumeric() || it == '/').collect()
}

impl Draft {
    /// Like [`Self::may_be`], for a prompt with attachments, which each agent shows in its own way.
    pub fn may_start_with(&self, text: &str) -> bool {
        self.extent != Extent::Whole || letters(&self.text).starts_with(&letters(text))
    }
}

impl Adapter {
    /// The pastes that put a prompt and its files in the input box.
    pub fn pastes(&self, text: &str, files: &[Attachment]) -> Vec<String> {
        let for_image = self.first(|it| it.composer.attach.image.as_deref());
        let for_file = self.first(|it| it.composer.attach.file.as_deref());
        let mut pastes = Vec::from_iter((!text.is_empty()).then(|| format!("{text}\n")));
        for file in files {
            let mention = for_image.filter(|_| is_image_name(&file.name)).or(for_file);
            // Only a NUL byte cannot be quoted, and no path holds one.
            let dropped = shlex::try_quote(&file.path).unwrap_or_default();
            for (index, words) in mention.unwrap_or(USUAL_MENTION).split(DROPPED).enumerate() {
                pastes.extend((index > 0).then(|| dropped.to_string()));
                pastes.extend((!words.is_empty()).then(|| words.replace("{path}", &file.path)));
            }
        }
        // An agent of which nothing is known might lose a paste that closely follows another.
        if for_image.or(for_file).is_some() { pastes } else { vec![pastes.concat()] }
    }

    pub fn file_signs(&self, screen: &Screen) -> FileSigns {
        let listed = |Consent { before, after, .. }: &Consent| {
            let text = Vec::from_iter(screen.lines.iter().map(Line::text)).join("\n");
            Some(text.rsplit_once(before)?.1.split_once(after)?.0.to_owned())
        };
        FileSigns {
            image_label: self.first(|it| it.composer.attach.image_label.clone()),
            asks_to_read: self.consent().and_then(listed),
        }
    }

    /// The keys that let it read the files which it asks for.
    pub fn consent_keys(&self) -> Vec<String> {
        self.consent().map(|it| it.keys.clone()).unwrap_or_default()
    }

    fn consent(&self) -> Option<&Consent> {
        self.first(|it| it.composer.attach.consent.as_ref())
    }
}

#[cfg(test)]
mod tests {
    use rekindle_terminal::{Size, Terminal};

    use super::*;
    use crate::{Catalog, Source};

    fn agent(attach: &str) -> Adapter {
        let text = format!("[agent]\nkind = 'generic'\n[composer.attach]\n{attach}");
        Catalog::new(&[Source { name: "own".into(), text }]).of_binary("own").unwrap()
    }

    fn files() -> [Attachment; 2] {
        ["a.png", "b.txt"].map(|name| Attachment {
            id: "1".into(),
            name: name.into(),
            size: 0,
            path: format!("/my state/{name}"),
        })
    }

    #[test]
    fn a_dropped_path_is_a_paste_of_its_own() {
        let own = agent("image = 'see {dropped}'\nfile = '@{path} '");
        assert_eq!(
            own.pastes("hi", &files()),
            ["hi\n", "see ", "'/my state/a.png'", "@/my state/b.txt "]
        );
        assert_eq!(own.pastes("", &files()[1..]), ["@/my state/b.txt "]);
        let usual = "hi\nAttached file: /my state/a.png Attached file: /my state/b.txt ";
        assert_eq!(agent("").pastes("hi", &files()), [usual]);
    }

    #[test]
    fn an_image_is_read_once_its_label_or_its_path_shows() {
        let signs = FileSigns { image_label: Some("[Image #".into()), asks_to_read: None };
        let is_reading = |text: &str| {
            let draft = Draft { text: text.into(), extent: Extent::Whole };
            signs.is_reading(&InputBox::Draft(draft), &files())
        };
        assert!(signs.is_reading(&InputBox::Empty, &files()) && is_reading("hi /my state/b.txt"));
        assert!(!is_reading("hi [Image\n#2]") && !is_reading("hi /my state/a.\npng"));
        assert!(!signs.is_reading(&InputBox::Empty, &files()[1..]));
    }

    #[test]
    fn consent_is_for_the_attached_files_alone() {
        let own = agent("consent = { before = 'Outside:', after = 'Read?', keys = ['Enter'] }");
        let asks_only_for_ours = |rows: &str| {
            let mut terminal = Terminal::new(Size::default(), Vec::new());
            terminal.feed(rows.replace('\n', " │\r\n│ ").as_bytes());
            own.file_signs(&terminal.screen()).asks_only_for(&files())
        };
        assert!(asks_only_for_ours("Outside:\n- /my state/a.p\nng\n- /my state/b.txt\nRead?"));
        assert!(asks_only_for_ours("Outside:\n- /my state/b.txt\nRead?"));
        assert!(!asks_only_for_ours("Outside:\n- /my state/a.png\n- /home/key\nRead?"));
        assert!(!asks_only_for_ours("Outside:\n- /my state/a.png.key\nRead?"));
        assert!(
            !asks_only_for_ours("- /my state/a.png\nRead?")
                && !asks_only_for_ours("Outside:\nRead?")
        );
    }
}
