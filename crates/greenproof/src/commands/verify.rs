use std::path::PathBuf;

use greenproof_api::{Error, Result, Title};
use greenproof_checkout::verify::{Options, Verified, verify};
use greenproof_core::{
    git::TreeId,
    id::{ReleaseId, RunId, SpecRef},
    report::Summary,
    run::Shard,
    verdict::{Grade, Verdict},
};
use serde::Serialize;
use tokio::signal::unix::{SignalKind, signal};

use crate::{
    Exit,
    session::{Acting, Session},
    show::{self, Progress},
    ui::{Ui, faint, say, warn},
};

/// Run the tests on the working tree, record the results, and print the verdicts
#[derive(clap::Args)]
pub struct Args {
    /// Stories, cases or defects. Without any: the active work item, else every started story
    #[arg(value_name = "ID")]
    subjects: Vec<SpecRef>,
    /// Verify all that this release's gate looks at
    #[arg(long, value_name = "R", conflicts_with = "subjects")]
    release: Option<ReleaseId>,
    /// Run only this suite. A pass needs every suite, from this run or others on the same code
    #[arg(long, value_name = "NAME")]
    suite: Vec<String>,
    /// Run part I of N. A pass needs every part
    #[arg(long, value_name = "I/N", conflicts_with = "quick")]
    shard: Option<Shard>,
    /// Name the system or browser. A test must pass in some variant and fail in none
    #[arg(long, value_name = "LABEL")]
    variant: Option<Title>,
    /// Run only the stories' own tests. This finds failures, and never gives a pass
    #[arg(long)]
    quick: bool,
    /// Also write the verdicts to this file, as Markdown for a pull request
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer<'a> {
    run_id: RunId,
    tree: &'a TreeId,
    verdicts: &'a [Verdict],
    summary: Summary,
    warnings: &'a [String],
}

pub async fn run(args: Args, session: &Session, ui: Ui) -> Result<Exit> {
    let repository = session.repository()?;
    let client = session.client(Acting::AsToken).await?;
    let options = Options {
        subjects: args.subjects,
        release: args.release,
        suites: args.suite,
        shard: args.shard.unwrap_or(Shard::WHOLE),
        variant: args.variant.map(String::from).unwrap_or_default(),
        quick: args.quick,
    };

    let (home, progress) = (session.home()?, Progress::default());
    let report = |event: greenproof_checkout::verify::Event| progress.show(event);
    // Dropping the unfinished run ends its processes.
    let verified = tokio::select! {
        biased;
        stopped = interruption() => Err(stopped),
        verified = verify(&repository, &client, &home, &options, &session.context, &report) => verified,
    };
    drop(progress);
    let Verified { receipt, tree, verdicts, failures } = verified?;

    warn(&receipt.warnings);
    let answer = Answer {
        run_id: receipt.run_id,
        tree: &tree,
        verdicts: &verdicts,
        summary: receipt.summary,
        warnings: &receipt.warnings,
    };
    ui.answer(&answer, |_| {
        show::failures(&failures);
        verdicts.iter().for_each(show::verdict);
        say!(faint(format!(
            "Run {} on tree {}: {}.",
            receipt.run_id,
            tree.short(),
            receipt.summary
        )));
        if options.quick {
            say!(faint("A quick run gives no pass. For that, run `greenproof verify`."));
        }
    });
    if let Some(path) = args.summary {
        std::fs::write(&path, show::markdown(&verdicts, &receipt, &tree)).map_err(|error| {
            Error::invalid(format!(
                "The run is recorded, but {} cannot be written: {error}.",
                path.display()
            ))
        })?;
    }
    Ok(verdicts.iter().all(|verdict| verdict.verdict == Grade::Pass).into())
}

async fn interruption() -> Error {
    let kinds = [
        SignalKind::interrupt(),
        SignalKind::terminate(),
        SignalKind::hangup(),
        SignalKind::quit(),
    ];
    let [Ok(mut a), Ok(mut b), Ok(mut c), Ok(mut d)] = kinds.map(signal) else {
        return Error::internal("signals cannot be watched");
    };
    tokio::select! { _ = a.recv() => {}, _ = b.recv() => {}, _ = c.recv() => {}, _ = d.recv() => {} }
    Error::invalid("Interrupted. The tests were stopped, and this run was not recorded.")
}
