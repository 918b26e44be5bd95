use std::time::Duration;

use greenproof_api::{Client, Error, ErrorCode, Result, ops::WhoAmI};
use greenproof_checkout::{
    Event, Repository, credentials, data_folder, first_run,
    init::{Finding, Health, check_up},
    pin,
};
use serde::Serialize;

use crate::{
    Exit,
    interrupt::until_interrupted,
    session::{Acting, Session},
    show::Progress,
    ui::{Ui, bad, good, say, strong, wary},
};

const PATIENCE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Args {
    /// Also run each suite once, and compare its tests with the runner's own count and the source
    #[arg(long)]
    run: bool,
}

#[derive(Serialize)]
struct Answer {
    /// No check found a problem. There may be warnings.
    ok: bool,
    checks: Vec<Finding>,
}

pub async fn run(args: Args, session: &Session, ui: Ui) -> Result<Exit> {
    let repository = session.repository()?;
    let mut checks = check_workspace(session, &repository).await;
    checks.push(Finding::of("data folder", data_folder::check_room()));
    checks.extend(check_up(&repository)?);
    if args.run {
        checks.extend(run_suites(&repository).await?);
    }
    let ok = has_no_problem(&checks);
    ui.answer(&Answer { ok, checks }, |answer| {
        answer.checks.iter().for_each(show);
        if !args.run {
            offer_a_run();
        }
    });
    Ok(ok.into())
}

/// Whatever keeps the suites from starting is a finding, like all that they show.
pub(super) async fn run_suites(repository: &Repository) -> Result<Vec<Finding>> {
    let progress = Progress::default();
    let report = |event: Event| progress.show(event);
    let running = async {
        let found = first_run::run_suites(repository, &report).await;
        Ok(found.unwrap_or_else(|error| vec![Finding::of("run", Err(error))]))
    };
    until_interrupted(running).await
}

pub(super) fn has_no_problem(checks: &[Finding]) -> bool {
    checks.iter().all(|finding| finding.status != Health::Problem)
}

pub(super) fn offer_a_run() {
    say!(
        "To run the suites once, and see that they find all your tests: `greenproof doctor --run`."
    );
}

/// One call tries the server, the token and the pin. Its error tells which is at fault.
async fn check_workspace(session: &Session, repository: &Repository) -> Vec<Finding> {
    let (credentials, source) =
        match credentials::resolve_with_source(&session.flags, &session.folder) {
            Ok(found) => found,
            Err(error) => return vec![Finding::of("credentials", Err(error))],
        };
    let pin = match pin::space(Some(repository)) {
        Ok(pin) => pin,
        Err(error) => return vec![Finding::of("pin", Err(error))],
    };
    let ask = async {
        let client: &dyn Client = &session.connect(&credentials, Acting::AsToken).await?;
        client.send(WhoAmI {}, &session.context).await
    };
    let silent = ErrorCode::Unavailable.because(format!("No answer came in {PATIENCE:?}."));
    let silent = Err(silent.hint("Check GREENPROOF_URL, and that the server runs."));
    let me = match tokio::time::timeout(PATIENCE, ask).await.unwrap_or(silent) {
        Ok(me) => me,
        Err(error) => {
            let (check, message) = match error.error {
                ErrorCode::Unauthorized | ErrorCode::Forbidden => {
                    ("credentials", format!("{} It is from {source}.", error.message))
                }
                ErrorCode::WrongWorkspace | ErrorCode::WrongRepository => ("pin", error.message),
                _ => ("server", error.message),
            };
            return vec![Finding::of(check, Err(Error { message, ..error }))];
        }
    };
    let server = match credentials.is_local() {
        true => "None is needed: the workspace is local.".to_owned(),
        false => format!("{} answers.", credentials.url),
    };
    let pin = match pin {
        Some(pin) => Ok(format!("{pin}, which is the token's workspace.")),
        None if credentials.is_local() => Ok("A local workspace has none.".to_owned()),
        None => Err(Error::invalid("There is none, so any workspace's token would work here.")
            .hint("Run `greenproof init`.")),
    };
    let token = format!("A token of {} with the role {}, from {source}.", me.workspace, me.role);
    vec![
        Finding::of("credentials", Ok(token)),
        Finding::of("server", Ok(server)),
        Finding::of("pin", pin),
    ]
}

pub(super) fn show(Finding { check, status, message, fix }: &Finding) {
    let word = format!("{:9}", status.to_string());
    let word = match status {
        Health::Ok => good(word),
        Health::Warning => wary(word),
        Health::Problem => bad(word),
    };
    say!(word, strong(format!("{check:12}")), " ", message);
    fix.iter().for_each(|fix| say!(format!("{:22}", ""), strong("fix: "), fix));
}
