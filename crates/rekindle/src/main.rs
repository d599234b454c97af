//! One binary, five roles: client, server, keeper, launcher and hook.

mod cli;
mod commands;
mod output;
mod roles;
mod session;

use std::process::ExitCode;

fn main() -> ExitCode {
    roles::run_internal().unwrap_or_else(cli::run)
}
