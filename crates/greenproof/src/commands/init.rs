use greenproof_api::{
    Client, Result,
    ops::{Identity, WhoAmI},
};
use greenproof_checkout::{
    credentials::{Credentials, LOCAL},
    init::{Outcome, Setup},
};
use greenproof_service::{Credential, Token};
use serde::Serialize;
use serde_json::json;

use crate::{
    Exit,
    session::{Acting, Session},
    ui::{Ui, faint, good, say, strong, wary},
};

/// Set this repository up: a workspace, credentials, the MCP registration and .greenproof.toml
///
/// What is in place already is left alone, so running it again changes nothing.
#[derive(clap::Args)]
pub struct Args {
    /// The token of a workspace to join. Without one, a local workspace is made
    #[arg(value_name = "TOKEN")]
    workspace_token: Option<String>,
    /// Require every commit of a release to be traced to a story, case or defect
    #[arg(long)]
    enforce: bool,
    /// Install no agent definitions. This version has none to install
    #[arg(long, hide = true)]
    no_agents: bool,
    /// Install no hooks. This version has none to install
    #[arg(long, hide = true)]
    no_hooks: bool,
}

#[derive(Serialize)]
struct Answer {
    #[serde(flatten)]
    identity: Identity,
    #[serde(flatten)]
    outcome: Outcome,
}

/// Stands in where git has no `user.email`, as on a new machine.
const NOBODY: &str = "local@localhost";

pub async fn run(args: Args, session: &Session, ui: Ui) -> Result<Exit> {
    let repository = session.repository()?;
    let setup = Setup::prepare(&repository)?;
    let email = repository.user_email()?.unwrap_or_else(|| NOBODY.to_owned());

    let (token, own_url) = match args.workspace_token.or_else(|| session.flags.token.clone()) {
        Some(token) => (Some(token), None),
        None => (setup.existing.token.clone(), setup.existing.url.clone()),
    };
    let url = session.flags.url.clone().or(own_url).unwrap_or_else(|| LOCAL.to_owned());
    let token = match token {
        None if url.eq_ignore_ascii_case(LOCAL) => {
            let name = setup.project_name().parse()?;
            session
                .service()
                .await?
                .create_local_workspace(name, &email)
                .await?
                .token
                .reveal()
                .to_owned()
        }
        token => token.unwrap_or_default(),
    };
    let credentials = Credentials { token, url };
    let client: &dyn Client = &session.connect(&credentials, Acting::AsToken).await?;
    let identity = client.send(WhoAmI {}, &session.context).await?;

    let service = session.service().await?;
    service.ensure_person(&Token::new(&credentials.token), &email).await?;
    let outcome = setup.apply(&credentials, client).await?;
    if args.enforce {
        let admin = service.connect(Credential::Admin(identity.space_id.clone()));
        admin.call("policy.update", json!({ "specEnforcement": true }), &session.context).await?;
    }
    ui.answer(&Answer { identity, outcome }, show);
    Ok(Exit::Yes)
}

fn show(Answer { identity, outcome }: &Answer) {
    say!(good("Workspace "), strong(&identity.workspace), " ", faint(&identity.space_id));
    match outcome.written.as_slice() {
        [] => say!("All was in place already."),
        files => say!("Wrote ", files.join(", "), "."),
    }
    if !outcome.suites.is_empty() {
        say!("Suites: ", outcome.suites.join(", "), ".");
    }
    outcome.notes.iter().for_each(|note| say!(wary("To do: "), note));
    if !outcome.written.is_empty() {
        say!();
        say!(
            "Next, start your coding agent here and ask it for a change. It writes the story and its"
        );
        say!("tests, and `greenproof verify` says whether it is done. Commit these files, except");
        say!(".env.greenproof, once `verify` has run your tests.");
    }
}
