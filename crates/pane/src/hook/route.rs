//! Judges the processes between a hook and its pane.

use std::path::PathBuf;

pub(super) type Why = &'static str;

pub(super) struct Ancestor {
    pub(super) session: i32,
    pub(super) role: Role,
}

pub(super) enum Role {
    /// It runs a hook's command, and is gone with it.
    Plumbing,
    Agent {
        id: String,
        is_session: bool,
        input: Option<PathBuf>,
    },
    /// The process that the pane's launcher started, if it looks like no agent.
    Launched,
    Other,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Route {
    /// Nothing but plumbing stands between the agent and the hook.
    Direct,
    /// Something else on the pane's terminal does, such as a script.
    Indirect,
    /// Something in a session of its own does, which may serve other agents too.
    Detached,
}

/// `session` is the hook's own, and `ancestors` end with the pane's first process or its launcher.
pub(super) fn judge(agent: &str, session: i32, ancestors: &[Ancestor]) -> Result<Route, Why> {
    let home = ancestors.last().map_or(session, |top| top.session);
    let away = || ancestors.iter().take_while(|it| it.session != home);
    // Agents run hooks and tools in sessions of their own, so a second such is a tool's.
    if away().any(|it| it.session != session) {
        return Err("it came from an agent that a tool ran");
    }
    let mut inputs = Vec::new();
    for ancestor in ancestors {
        let Role::Agent { id, is_session, input } = &ancestor.role else { continue };
        if id != agent {
            return Err("another agent ran it");
        }
        inputs.push(input);
        if ancestor.session != home || !is_session || input != inputs[0] {
            return Err("it came from an agent that does not have the pane's terminal");
        }
    }
    let caller = ancestors.iter().find(|it| !matches!(it.role, Role::Plumbing));
    Ok(match caller {
        Some(caller) if caller.session != home => Route::Detached,
        Some(Ancestor { role: Role::Agent { .. } | Role::Launched, .. }) => Route::Direct,
        _ => Route::Indirect,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Nearest first, each as a name and its session. The hook's is 9.
    fn route(ancestors: &str) -> Result<Route, ()> {
        let ancestor = |word: &str| {
            let (name, session) = word.split_once('@').unwrap();
            let role = match name {
                "sh" => Role::Plumbing,
                "helper" => Role::Other,
                _ => Role::Agent {
                    id: name.trim_end_matches(['!', '<']).into(),
                    is_session: !name.ends_with('!'),
                    input: name.ends_with('<').then(|| "pipe".into()),
                },
            };
            Ancestor { session: session.parse().unwrap(), role }
        };
        judge("claude", 9, &Vec::from_iter(ancestors.split(' ').map(ancestor))).map_err(drop)
    }

    #[test]
    fn only_the_agent_on_the_terminal_speaks_for_the_pane() {
        assert_eq!(route("sh@9 claude@1 claude@1 helper@1"), Ok(Route::Direct));
        assert_eq!(route("helper@1 claude@1"), Ok(Route::Indirect));
        assert_eq!(route("helper@9 claude@1"), Ok(Route::Detached));
        for nested in [
            "sh@9 sh@5 claude@1",
            "claude@9 claude@1",
            "claude!@1 claude@1",
            "claude<@1 claude@1",
            "claude@1 codex@1",
        ] {
            assert_eq!(route(nested), Err(()), "{nested}");
        }
    }
}
