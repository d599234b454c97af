//! The whole of each open request, in a file of its own. Nothing else that is stored has its secrets.
//!
//! A file's first line is the account. The answer for a hook that waits is added as another line,
//! which that hook can still read once the file has been deleted.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;

use rekindle_agents::request::{Account, AccountId, Answer, Request};
use rekindle_protocol::make_private_dir;

use super::private_file;

/// No person reads more than this, so a longer request is answered in its terminal.
const LONGEST_ACCOUNT: usize = 4 << 20;

pub struct AccountFiles(pub(super) PathBuf);

/// Where a hook's answer will be.
pub(crate) struct AnswerSlot(File);

impl AccountFiles {
    pub(crate) fn keep(&self, account: Account) -> io::Result<(AccountId, AnswerSlot)> {
        let mut line = serde_json::to_string(&account)?;
        if line.len() > LONGEST_ACCOUNT {
            let text =
                format!("The request has {} MB, which is too much to show.", line.len() >> 20);
            let request = Some(Request::Dialog { text });
            line = serde_json::to_string(&Account { request, is_cut: true, ..account })?;
        }
        let id = AccountId(uuid::Uuid::new_v4().as_u64_pair().1);
        make_private_dir(&self.0)?;
        let mut file = private_file().read(true).open(self.path(id))?;
        writeln!(file, "{line}").inspect_err(|_| self.forget(id))?;
        Ok((id, AnswerSlot(file)))
    }

    pub fn read(&self, id: AccountId) -> Option<Account> {
        let line = BufReader::new(File::open(self.path(id)).ok()?).lines().next()?.ok()?;
        serde_json::from_str(&line).ok()
    }

    pub fn add_answer(&self, id: AccountId, answer: &Answer) -> io::Result<()> {
        let line = serde_json::to_string(answer)? + "\n";
        File::options().append(true).open(self.path(id))?.write_all(line.as_bytes())
    }

    pub fn forget(&self, id: AccountId) {
        _ = fs::remove_file(self.path(id));
    }

    /// This also takes the files whose writers ended before they had recorded them.
    pub fn forget_all(&self) {
        _ = fs::remove_dir_all(&self.0);
    }

    fn path(&self, id: AccountId) -> PathBuf {
        self.0.join(format!("{id}.jsonl"))
    }
}

impl AnswerSlot {
    /// The last answer that has been added.
    pub(crate) fn take(self) -> Option<Answer> {
        serde_json::from_str(&BufReader::new(self.0).lines().map_while(Result::ok).last()?).ok()
    }
}
