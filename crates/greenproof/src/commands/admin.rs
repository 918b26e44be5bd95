use greenproof_api::{Client, Error, Result, Role, Title};
use greenproof_service::Credential;
use serde_json::{Map, Value, json};

use crate::{
    Exit,
    session::Session,
    ui::{Ui, note, say},
};

/// Work on this machine's database directly, without a token
#[derive(clap::Subcommand)]
pub enum Command {
    /// Workspaces
    #[command(subcommand)]
    Workspace(Workspace),
    /// Tokens
    #[command(subcommand)]
    Token(Token),
    /// A workspace's rules
    #[command(subcommand)]
    Policy(Policy),
}

#[derive(clap::Subcommand)]
pub enum Workspace {
    /// Create a workspace, and print its id
    Create {
        name: Title,
        /// Its git repository
        #[arg(long, value_name = "URL")]
        repo: Option<String>,
    },
}

#[derive(clap::Subcommand)]
pub enum Token {
    /// Create a token, and print it this once
    Create {
        #[arg(long, value_name = "ID")]
        workspace: String,
        /// agent, ci, runner or read
        #[arg(long)]
        role: Role,
    },
}

#[derive(clap::Subcommand)]
pub enum Policy {
    /// Change settings, all or none, and print the policy
    Set {
        #[arg(long, value_name = "ID")]
        workspace: String,
        /// As in requireReview=true or exemptPaths='**/*.md,docs/**'
        #[arg(value_name = "KEY=VALUE", required = true)]
        settings: Vec<String>,
    },
}

pub async fn run(command: Command, session: &Session, ui: Ui) -> Result<Exit> {
    let service = session.service().await?;
    match command {
        Command::Workspace(Workspace::Create { name, repo }) => {
            let id = service.create_workspace(name, repo.as_deref()).await?;
            ui.answer(&json!({ "spaceId": id }), |_| say!(&id));
        }
        Command::Token(Token::Create { workspace, role }) => {
            let token = service.create_token(&workspace, role).await?;
            ui.answer(&json!({ "token": token.reveal() }), |_| {
                say!(token.reveal());
                note!("Keep it now: only its hash is stored.");
            });
        }
        Command::Policy(Policy::Set { workspace, settings }) => {
            let input: Map<_, _> =
                settings.iter().map(|setting| read_setting(setting)).collect::<Result<_>>()?;
            let admin = service.connect(Credential::Admin(workspace));
            let policy = admin.call("policy.update", input.into(), &session.context).await?;
            ui.answer(&policy, |policy| {
                policy
                    .as_object()
                    .into_iter()
                    .flatten()
                    .for_each(|(key, value)| say!(key, " = ", value))
            });
        }
    }
    Ok(Exit::Yes)
}

fn read_setting(setting: &str) -> Result<(String, Value)> {
    let Some((key, value)) = setting.split_once('=').map(|(key, value)| (key.trim(), value.trim()))
    else {
        return Err(Error::invalid(format!("`{setting}` is not KEY=VALUE."))
            .hint("Write it as in requireReview=true."));
    };
    let value = match (key, value.to_ascii_lowercase().parse::<bool>()) {
        ("exemptPaths", _) => {
            serde_json::from_str::<Vec<String>>(value).unwrap_or_else(|_| split_globs(value)).into()
        }
        (_, Ok(switch)) if key != "defaultBranch" => switch.into(),
        _ => value.into(),
    };
    Ok((key.to_owned(), value))
}

/// Splits at commas, but not at those of `{a,b}`.
fn split_globs(list: &str) -> Vec<String> {
    let mut depth = 0;
    let globs = list.split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    globs.map(str::trim).filter(|glob| !glob.is_empty()).map(String::from).collect()
}
