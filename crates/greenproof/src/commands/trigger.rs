use std::time::{Duration, Instant};

use greenproof_api::{
    ErrorCode, Result, Secret,
    ops::{FlowGate, FlowIssue, FlowState, FlowStatus, GetRunStatus, TriggerRun},
};
use greenproof_core::{flow::FlowKind, spec::Level};

use crate::{
    Exit,
    session::Session,
    ui::{Ui, bad, faint, good, say, strong, wary},
};

/// Start a saved flow by its trigger token, and say what broke
///
/// It exits with 1 on `regressed` and, where no gate applies, on any failed step or threshold.
#[derive(clap::Args)]
pub struct Args {
    /// playtest, api_test, a11y_scan or load_test
    kind: FlowKind,
    /// From the flow's page
    #[arg(value_name = "TOKEN")]
    trigger_token: String,
    /// How long to wait for its end. 0 only starts it
    #[arg(long, value_name = "SECONDS", default_value_t = 900)]
    wait: u32,
    /// `regression`: fail only for a new issue of `medium` or above
    #[arg(long)]
    gate: Option<FlowGate>,
    /// The commit that the site runs, for a release's gate [default: HEAD, in a clone]
    #[arg(long)]
    commit: Option<String>,
}

pub async fn run(args: Args, session: &Session, ui: Ui) -> Result<Exit> {
    let Args { kind, wait, gate, .. } = args;
    let commit =
        args.commit.map(|name| name.parse().or_else(|_| session.repository()?.commit(&name)));
    let trigger_token = Secret(args.trigger_token);
    let mut status = session
        .send(TriggerRun {
            kind,
            trigger_token,
            wait_seconds: None,
            gate,
            commit: commit.transpose()?,
        })
        .await?;
    let end = Instant::now() + Duration::from_secs(wait.into());
    while status.status.is_open() && Instant::now() < end {
        let (share_slug, wait_seconds) = (status.share_slug, Some(wait.min(3)));
        status = session.send(GetRunStatus { kind, share_slug, wait_seconds, gate }).await?;
    }

    let gated = gate.is_some() && kind.is_gated();
    let unfinished = match status.status {
        FlowState::Error => status.error.clone(),
        FlowState::Cancelled => Some("The run was cancelled.".to_owned()),
        // A pipeline must not take a run that has not ended for one that passed.
        state if state.is_open() && wait > 0 => {
            Some(format!("The run has not ended after {wait} seconds."))
        }
        _ => None,
    };
    if let Some(message) = unfinished {
        return Err(ErrorCode::Unavailable
            .because(message)
            .hint(format!("Its report: {}", status.report_url)));
    }
    ui.answer(&status, show);
    Ok(Exit::from(status.status != FlowState::Regressed && (gated || status.failed_count == 0)))
}

fn show(status: &FlowStatus) {
    let FlowStatus { name, passed_count, failed_count, .. } = status;
    let state = match status.status {
        state if state.is_open() => wary(state),
        state @ FlowState::Completed if *failed_count == 0 => good(state),
        state => bad(state),
    };
    say!(
        strong(name),
        ": ",
        state,
        faint(format!(" ({passed_count} passed, {failed_count} failed)"))
    );
    if let Some(load) = &status.metrics.load {
        let (rate, errors) = (load.requests_per_second, load.error_rate * 100.0);
        say!(format!(
            "  {rate:.0} requests a second, p50 {:.1} ms, p95 {:.1} ms, p99 {:.1} ms, {errors:.1}% errors",
            load.p50_ms, load.p95_ms, load.p99_ms
        ));
    }
    for FlowIssue { severity, summary, detail, new, .. } in &status.issues {
        let level = if *severity <= Level::High { bad(severity) } else { wary(severity) };
        say!("  ", level, strong(if *new { " new" } else { "" }), " ", summary);
        detail.lines().take(12).for_each(|line| say!("      ", faint(line)));
    }
    match status.report_url.starts_with('/') {
        true => say!(faint("The report is under Flows in `greenproof open`.")),
        false => say!(faint(&status.report_url)),
    }
}
