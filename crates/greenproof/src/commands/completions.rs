use std::io::Write;

use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::Exit;

/// Print a script that completes the commands in your shell
#[derive(clap::Args)]
pub struct Args {
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn run(Args { shell }: Args) -> Exit {
    // The generator panics if it cannot write, as into a pipe that was closed.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "greenproof", &mut script);
    let _ = std::io::stdout().write_all(&script);
    Exit::Yes
}
