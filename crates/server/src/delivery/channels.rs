//! The channels that deliver a notification on this machine.

use std::io;
use std::time::Duration;

use rekindle_agents::environment::Environment;
use rekindle_config::UserCommand;
use rekindle_model::text::word;
use rekindle_model::{Attention, Notice, PaneId};
use rekindle_os::desktop::{
    USUAL_NOTIFIER, answer, daemon_questions, notification_number, notify_commands,
    withdraw_commands,
};
use rekindle_protocol::stream::{Audience, Control};
use rekindle_protocol::view::{Delivery, Notification};

use super::note_shown;
use crate::command::{ask, run};
use crate::db::Place;
use crate::panes::Owner;
use crate::server::Shared;

pub(super) const CHANNELS: [&str; 3] = ["desktop", "terminal", "command"];

/// A program that takes longer is ended.
const PATIENCE: Duration = Duration::from_secs(15);

type Sent = Result<(), NotSent>;

#[derive(Debug, thiserror::Error)]
enum NotSent {
    #[error("it is off in config.toml")]
    Off,
    #[error("{USUAL_NOTIFIER} is not installed")]
    NoNotifier,
    #[error("{0} failed: {1}")]
    Notifier(String, io::Error),
    #[error("no client is attached")]
    NoViewer,
    #[error("none is configured")]
    NoCommand,
    #[error("it failed: {0}")]
    Command(io::Error),
}

pub(super) async fn send(server: &Shared, notification: &Notification) -> Vec<Delivery> {
    let config = server.config().notifications.clone();
    let off = || Err(NotSent::Off);
    let (desktop, terminal, command) = tokio::join!(
        async { if config.desktop { desktop(server, notification).await } else { off() } },
        async { if config.terminal { terminals(server, notification).await } else { off() } },
        command(config.command.as_ref(), notification),
    );
    CHANNELS
        .into_iter()
        .zip([desktop, terminal, command])
        .map(|(name, sent)| Delivery::new(name, sent.map_err(|it| it.to_string())))
        .collect()
}

/// These channels have no buttons, and are read at the machine itself.
fn body(notice: &Notice) -> String {
    notice.body_with(|remedy| remedy.as_command(None))
}

async fn desktop(server: &Shared, notification: &Notification) -> Sent {
    let notice = &notification.notice;
    let is_urgent = notice.attention >= Attention::InputRequired;
    let variables = server.last_client.desktop();
    let commands = notify_commands(&notice.title, &body(notice), is_urgent);
    let printed = first_that_works(commands, &variables).await?;
    if let Some(number) = notification_number(&printed)
        && let Some(daemon) = current_daemon(&variables).await
    {
        let place = Place::Desktop { number, daemon, variables };
        note_shown(server, notification.id, place).await;
    }
    Ok(())
}

pub(super) async fn withdraw_from_desktop(number: u32, daemon: &str, variables: &Environment) {
    if current_daemon(variables).await.is_some_and(|now| now == daemon) {
        // It fails if the user has dismissed the notification.
        _ = first_that_works(withdraw_commands(number), variables).await;
    }
}

/// What tells this run of the desktop's notification daemon from any other, if one runs.
async fn current_daemon(variables: &Environment) -> Option<String> {
    let mut answers = Vec::new();
    for question in daemon_questions() {
        answers.push(answer(&first_that_works(question, variables).await.ok()?)?.to_owned());
    }
    Some(answers.join(" "))
}

/// Returns what it printed, or else the failure of the first that is installed.
async fn first_that_works(
    commands: Vec<Vec<String>>,
    variables: &Environment,
) -> Result<String, NotSent> {
    let mut failure = None;
    for argv in &commands {
        let argv = Vec::from_iter(argv.iter().map(String::as_str));
        let failed = |cause| NotSent::Notifier(argv[0].to_owned(), cause);
        match ask(&argv, variables.clone(), PATIENCE).await {
            Ok(printed) => return Ok(printed),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            // The desktop may have shown it all the same.
            Err(cause) if cause.kind() == io::ErrorKind::TimedOut => return Err(failed(cause)),
            Err(cause) => _ = failure.get_or_insert(failed(cause)),
        }
    }
    Err(failure.unwrap_or(NotSent::NoNotifier))
}

async fn terminals(server: &Shared, notification: &Notification) -> Sent {
    let Notification { id, notice, .. } = notification;
    let panes = server.world().ids();
    let mut viewers = 0;
    for pane in panes {
        let message = Control::Notify { id: *id, title: notice.title.clone(), body: body(notice) };
        viewers += tell_keeper(server, pane, message).await.viewers;
    }
    (viewers > 0).then_some(()).ok_or(NotSent::NoViewer)
}

/// Only a keeper knows when a viewer has left. One that has none is not asked until the next comes.
pub(super) async fn tell_keeper(server: &Shared, pane: PaneId, message: Control) -> Audience {
    let Ok(owner) = Owner::of(server, pane) else { return Audience::default() };
    let is_reachable = owner.pane().is_ok_and(|it| it.findings.unreachable.is_none());
    let Some(before) = owner.notes().attached.filter(|_| is_reachable) else {
        return Audience::default();
    };
    let audience = async { owner.link().await.ok()??.audience(message).await.ok() }.await;
    // A viewer that attached a moment ago may be on its way to the keeper.
    if audience.is_some_and(|it| it.viewers == 0) && before.elapsed() > PATIENCE {
        owner.notes().attached.take_if(|it| *it == before);
    }
    audience.unwrap_or_default()
}

async fn command(command: Option<&UserCommand>, notification: &Notification) -> Sent {
    let argv =
        command.map(UserCommand::argv).filter(|argv| !argv.is_empty()).ok_or(NotSent::NoCommand)?;
    let Notification { id, pane, notice, .. } = notification;
    let variables = [
        ("ID", id.to_string()),
        ("PANE", pane.map(|pane| pane.to_string()).unwrap_or_default()),
        ("KIND", word(notice.kind)),
        ("TITLE", notice.title.clone()),
        ("BODY", body(notice)),
    ];
    let variables = variables.map(|(name, value)| (format!("REKINDLE_NOTIFICATION_{name}"), value));
    let json = format!("{}\n", serde_json::json!(notification));
    run(&argv, variables, &json, PATIENCE).await.map_err(NotSent::Command)
}
