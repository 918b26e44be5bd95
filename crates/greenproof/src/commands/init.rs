use greenproof_api::{
    Client, Error, ErrorCode, Result,
    ops::{Identity, WhoAmI},
};
use greenproof_checkout::{
    Repository,
    credentials::{Credentials, LOCAL, is_local},
    init::{Agent, Choice, Outcome, Setup},
};
use greenproof_service::{Credential, Token};
use serde::Serialize;
use serde_json::json;

use crate::{
    Exit,
    session::{Acting, Session},
    ui::{Ui, faint, good, say, strong, wary},
};

/// Set this repository up: a workspace, .greenproof.toml, and its coding agents and hooks
///
/// What is in place already is left alone, so running it again changes nothing.
#[derive(clap::Args)]
pub struct Args {
    /// The token of a workspace to join. Without one, a local workspace is made
    #[arg(value_name = "TOKEN")]
    workspace_token: Option<String>,
    /// Refuse edits and commits that belong to no story, case or defect
    #[arg(long)]
    enforce: bool,
    /// Of: claude, cursor, codex, copilot, gemini, cline [default: those that the project uses]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    agents: Vec<Agent>,
    /// Install no verifier agent, and no block in AGENTS.md
    #[arg(long, conflicts_with = "agents")]
    no_agents: bool,
    /// Install no hooks, for git or for coding agents
    #[arg(long)]
    no_hooks: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    #[serde(flatten)]
    identity: Identity,
    #[serde(flatten)]
    outcome: Outcome,
    spec_enforcement: bool,
}

pub async fn run(args: Args, session: &Session, ui: Ui) -> Result<Exit> {
    let repository = session.repository()?;
    let setup = Setup::prepare(&repository)?;
    let mut choice = Choice::detect(&repository.root);
    (choice.verifier, choice.hooks) = (!args.no_agents, !args.no_hooks);
    if !args.agents.is_empty() {
        choice.agents = args.agents.into_iter().collect();
    }

    let given = args.workspace_token.or_else(|| session.flags.token.clone());
    let credentials = credentials(given, session, &repository, &setup).await?;
    let client: &dyn Client = &session.connect(&credentials, Acting::AsToken).await?;
    let identity = client.send(WhoAmI {}, &session.context).await?;
    if credentials.is_local() {
        let service = session.service().await?;
        service.ensure_person(&Token::new(&credentials.token), &email(&repository)?).await?;
        if args.enforce {
            let admin = service.connect(Credential::Admin(identity.space_id.clone()));
            let change = json!({ "specEnforcement": true });
            admin.call("policy.update", change, &session.context).await?;
        }
    }

    let mut outcome = setup.apply(choice, &credentials, &identity.space_id, client).await?;
    let spec_enforcement = client.briefing().await?.policy.spec_enforcement;
    if args.enforce && !spec_enforcement {
        outcome.notes.push(format!(
            "--enforce changed nothing: in a team's workspace, an owner turns on specEnforcement, \
             at {}.",
            credentials.url
        ));
    }
    ui.answer(&Answer { identity, outcome, spec_enforcement }, show);
    Ok(Exit::Yes)
}

/// Those that are given, else the repository's own, else those of a new local workspace.
async fn credentials(
    given: Option<String>,
    session: &Session,
    repository: &Repository,
    setup: &Setup<'_>,
) -> Result<Credentials> {
    let (token, own_url) = match given {
        Some(token) => (Some(token), None),
        None => (setup.existing.token.clone(), setup.existing.url.clone()),
    };
    let usual_url = || std::env::var("GREENPROOF_URL").ok().filter(|url| !url.trim().is_empty());
    let url = session.flags.url.clone().or(own_url).or_else(usual_url);
    let url = url.unwrap_or_else(|| LOCAL.to_owned());
    let join = "Run `greenproof init TOKEN --url URL`. `greenproof token` says how to get one.";
    let token = match (token, &setup.pin) {
        (Some(token), _) => token.trim().to_owned(),
        (None, Some(pin)) => {
            let message = format!("This repository belongs to the team workspace {pin}.");
            return Err(ErrorCode::WrongWorkspace.because(message).hint(join));
        }
        (None, None) if !is_local(&url) => {
            return Err(Error::invalid("Joining a server's workspace takes a token.").hint(join));
        }
        (None, None) => {
            let (name, email) = (setup.project_name().parse()?, email(repository)?);
            let workspace = session.service().await?.create_local_workspace(name, &email).await?;
            workspace.token.reveal().to_owned()
        }
    };
    Ok(Credentials { token, url })
}

/// With a stand-in where git has no `user.email`, as on a new machine.
fn email(repository: &Repository) -> Result<String> {
    Ok(repository.user_email()?.unwrap_or_else(|| "local@localhost".to_owned()))
}

fn show(Answer { identity, outcome, spec_enforcement }: &Answer) {
    say!(good("Workspace "), strong(&identity.workspace), " ", faint(&identity.space_id));
    match outcome.written.as_slice() {
        [] => say!("All was in place already."),
        files => say!("Wrote ", files.join(", "), "."),
    }
    let agents: Vec<_> = outcome.agents.iter().map(ToString::to_string).collect();
    say!("Coding agents: ", agents.join(", "), ".");
    if !outcome.suites.is_empty() {
        say!("Suites: ", outcome.suites.join(", "), ".");
    }
    if *spec_enforcement {
        say!("Edits and commits need a story, so let the first story's commit carry this set-up.");
    }
    outcome.notes.iter().for_each(|note| say!(wary("To do: "), note));
    if !outcome.written.is_empty() {
        say!();
        say!(
            "Next, start your coding agent here and ask it for a change. It writes the story and its"
        );
        say!("tests, and `greenproof verify` says whether it is done. Commit these files, except");
        say!(".env.greenproof, with that story at the latest.");
    }
}
