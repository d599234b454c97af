//! A repository's set-up command. It runs only as the user saw it when they trusted it.

use std::path::Path;

use rekindle_model::{Hint, Pane, PaneId, Phase, Remedy};
use rekindle_os as os;
use rekindle_protocol::methods::{Setup, TrustSetup};
use rekindle_protocol::{Code, Error};
use rekindle_tasks::Checkout;

use crate::Answer;
use crate::background::blocking;
use crate::db::Durability;
use crate::server::Shared;

pub(crate) async fn trust(server: Shared, params: TrustSetup) -> Answer<Setup> {
    let TrustSetup { cwd, command: seen, revoke, env } = params;
    let look = move || {
        let checkout = Checkout::around(&cwd, &env.unwrap_or_else(os::environment))?;
        Ok::<_, Error>((checkout.settings()?.setup, checkout.repository))
    };
    let (command, repository) = blocking(look).await??;
    server
        .store
        .run(move |state| {
            match seen {
                _ if revoke => state.commit(Durability::Copied, |db| db.distrust(&repository))?,
                Some(seen) if command.as_ref() == Some(&seen) => {
                    state.commit(Durability::Copied, |db| db.trust(&repository, &seen))?
                }
                Some(_) => {
                    let message = "the set-up command has changed, and was not trusted";
                    return Err(Error::new(Code::Failed, message, "look at .rekindle.toml again"));
                }
                None => {}
            }
            let trusted =
                command.as_ref().map(|it| state.db.is_trusted(&repository, it)).transpose()?;
            Ok(Setup { repository, command, trusted: trusted.unwrap_or_default() })
        })
        .await
}

pub(super) async fn if_trusted(
    server: &Shared,
    repository: &Path,
    command: Option<String>,
    warnings: &mut Vec<Hint>,
) -> Answer<Option<String>> {
    let Some(command) = command else { return Ok(None) };
    let (place, asked) = (repository.to_owned(), command.clone());
    if server.store.read(move |db| db.is_trusted(&place, &asked)).await? {
        return Ok(Some(command));
    }
    let warning = format!("the set-up command {command:?} was not run, because it is not trusted");
    warnings.push(Remedy::trust_setup(repository).after(warning));
    Ok(None)
}

/// Waits out the set-up, and says why the agent did not start after it.
pub(super) async fn failure(server: &Shared, id: PaneId) -> Answer<Option<Error>> {
    let outcome = |pane: &Pane| {
        let is_running = matches!(pane.phase, Phase::Preparing(_)) && pane.setup.is_some();
        let hint = match pane.setup {
            Some(_) => Remedy::SkipSetup.after("put that right in .rekindle.toml"),
            None => "put that right and try again".into(),
        };
        let failed = |reason| Error::new(Code::LaunchFailed, reason, hint);
        (!is_running && !pane.is_starting()).then(|| pane.failed_launch().map(failed))
    };
    server.until(id, outcome).await
}
