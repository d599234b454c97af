//! What scripts and agents build on.

mod layout;
mod mcp;
mod on;
mod references;
mod several;
mod shell_help;
mod up;
mod waits;
