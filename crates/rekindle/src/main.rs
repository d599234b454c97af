//! One binary, five roles: client, server, keeper, launcher and hook.

mod cli;
mod commands;
mod mcp;
mod output;
mod remote;
mod roles;
mod session;
mod unit;

use std::process::ExitCode;

use self::session::Reached;

fn main() -> ExitCode {
    rekindle_os::share_heap();
    roles::run_internal()
        .unwrap_or_else(|| cli::run(std::env::args_os().collect(), Reached::Directly))
}
