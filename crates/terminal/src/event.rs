//! What a program says in band, besides what it draws.

use crate::Report;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    Status(Report),
    Bell,
    Notification {
        title: String,
        body: String,
    },
    /// Text for the viewer's clipboard, in base64. The clipboard can never be read.
    Copy(String),
    /// The launcher's agent has ended. One that died on the alternate screen has no last words.
    AgentEnded {
        last_words: String,
    },
}

impl Event {
    /// Reads the operating system commands that only carry a message.
    pub(crate) fn from_command(code: &str, body: &str) -> Option<Self> {
        match code {
            // A leading number selects one of ConEmu's commands, such as progress.
            "9" if body.split(';').next()?.parse::<u8>().is_err() => {
                Some(Self::Notification { title: String::new(), body: body.to_owned() })
            }
            "777" => {
                let text = body.strip_prefix("notify;")?;
                let (title, body) = text.split_once(';').unwrap_or((text, ""));
                Some(Self::Notification { title: title.to_owned(), body: body.to_owned() })
            }
            "52" => {
                let (_, data) = body.split_once(';')?;
                let base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
                data.bytes().all(base64).then(|| Self::Copy(data.to_owned()))
            }
            "7501" => Report::parse(body).map(Self::Status),
            _ => None,
        }
    }
}
