//! `greenproof browser`: one file for each thing that it acts on.

mod features;
mod files;
mod generate;
mod project;
mod runs;

use greenproof_api::Result;

use crate::{Exit, session::Session, ui::Ui};

/// Generate Playwright tests from Gherkin, run them, and see why they fail
#[derive(clap::Subcommand)]
pub enum Command {
    /// List the projects: the applications under test
    Projects,
    /// Show the project or, as the person at this terminal, change it
    Project(project::Args),
    /// Make a project the default in this clone
    Use {
        /// Its id or name
        project: String,
    },
    /// Set a secret to what you then type. An empty line removes it
    Secret {
        /// As in ADMIN_PASSWORD
        name: String,
    },
    /// List, show, create, change and delete Gherkin features
    Features {
        #[command(subcommand)]
        command: Option<features::Command>,
    },
    Generate(generate::Args),
    Run(runs::Start),
    /// List runs, show one, diagnose it, and get its artifacts
    Runs {
        #[command(subcommand)]
        command: Option<runs::Command>,
    },
    /// List, read, write, delete and download the project's files
    Files {
        #[command(subcommand)]
        command: Option<files::Command>,
    },
    /// List the Playwright configurations
    Configs,
}

pub async fn run(command: Command, session: &Session, ui: Ui) -> Result<Exit> {
    match command {
        Command::Projects => project::list(session, ui).await?,
        Command::Project(args) => project::show_or_change(args, session, ui).await?,
        Command::Use { project } => project::choose(&project, session, ui).await?,
        Command::Secret { name } => project::set_secret(&name, session, ui).await?,
        Command::Features { command } => features::run(command, session, ui).await?,
        Command::Generate(args) => return generate::run(args, session, ui).await,
        Command::Run(args) => return runs::start(args, session, ui).await,
        Command::Runs { command } => return runs::run(command, session, ui).await,
        Command::Files { command } => files::run(command, session, ui).await?,
        Command::Configs => files::configs(session, ui).await?,
    }
    Ok(Exit::Yes)
}
