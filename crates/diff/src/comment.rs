//! A reader's comment on some lines of a diff.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DiffLine, LineKind};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Comment {
    /// Its writer's own name for it. A comment with the same id takes its place.
    pub id: String,
    pub path: String,
    /// The lines that it is about, as the diff had them. With none, it is about the whole file.
    #[serde(default)]
    pub lines: Vec<DiffLine>,
    pub text: String,
}

impl Comment {
    /// The index of its last line among its file's `lines`.
    pub fn place_in(&self, lines: &[DiffLine]) -> Option<usize> {
        self.lines.last()?.place_in(lines)
    }

    /// As in `src/main.rs:7-9`.
    pub fn location(&self) -> String {
        let numbers = |are_removed: bool| {
            let side = self.lines.iter().filter(|it| (it.kind == LineKind::Removed) == are_removed);
            let numbers = side.filter_map(|it| it.number);
            Some(match (numbers.clone().min()?, numbers.max()?) {
                (first, last) if first == last => format!(":{first}"),
                (first, last) => format!(":{first}-{last}"),
            })
        };
        let removed = || Some(numbers(true)? + " (in the old file)");
        format!("{}{}", self.path, numbers(false).or_else(removed).unwrap_or_default())
    }

    /// All of them as one prompt, in the order of the code.
    pub fn prompt(comments: &[Self]) -> String {
        let mut ordered = Vec::from_iter(comments);
        ordered.sort_by_key(|it| (&it.path, it.lines.iter().find_map(|line| line.number)));
        let mut prompt =
            "I have reviewed the changes. Please address each of these comments.".to_owned();
        for (number, comment) in (1..).zip(ordered) {
            _ = write!(prompt, "\n\n{number}. {}\n", comment.location());
            comment.lines.iter().for_each(|line| _ = writeln!(prompt, "> {}", line.text));
            prompt.push_str(comment.text.trim());
        }
        prompt
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FileChange;

    fn lines(hunks: &str) -> Vec<DiffLine> {
        DiffLine::numbered(FileChange::new("", hunks).lines)
    }

    fn comment(path: &str, lines: &[DiffLine], text: &str) -> Comment {
        Comment { id: String::new(), path: path.into(), lines: lines.to_vec(), text: text.into() }
    }

    #[test]
    fn a_prompt_has_each_comments_file_lines_and_code() {
        let lines = lines("@@ -4,2 +7,2 @@\n a\n-b\n+c");
        let comments = [
            comment("z", &lines[1..], "Why?\n"),
            comment("a", &lines[2..3], "Keep it."),
            comment("a", &[], "Split it."),
        ];
        assert_eq!(
            Comment::prompt(&comments).split_once("\n\n").unwrap().1,
            "1. a\nSplit it.\n\n2. a:5 (in the old file)\n> -b\nKeep it.\n\n3. z:7-8\n>  a\n> -b\n> +c\nWhy?"
        );
    }

    #[test]
    fn a_comment_follows_its_line_until_that_is_changed() {
        let comment = comment("a", &lines("@@ -0,0 +50 @@\n+}")[1..], "");
        assert_eq!(
            comment.place_in(&lines("@@ -1 +1 @@\n+}\n@@ -50 +52,2 @@\n-}\n+new\n }")),
            Some(5)
        );
        assert_eq!(comment.place_in(&lines("@@ -50 +50 @@\n-}\n+};")), None);
    }
}
