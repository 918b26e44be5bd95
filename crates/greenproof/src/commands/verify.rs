use std::path::PathBuf;

use greenproof_api::{
    Client, Error, Result, Title,
    exchange::Receipt,
    ops::{GetPlan, GetRelease, PlanDetail},
};
use greenproof_checkout::{
    Event, Repository, check_range,
    verify::{Failure, Options, Scope, Verified, grade, verify},
};
use greenproof_core::{
    findings::{Grade, Reason},
    gate::GatePlan,
    git::TreeId,
    id::{ReleaseId, RunId, SpecRef},
    report::Summary,
    run::Shard,
    verdict::Verdict,
};
use serde::Serialize;

use crate::{
    Exit,
    interrupt::until_interrupted,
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
    /// Verify what the commits of this range are traced to, as in origin/main..HEAD
    #[arg(long, value_name = "A..B", conflicts_with_all = ["subjects", "release"])]
    range: Option<String>,
    /// Run no tests: grade the runs that are recorded for this code, as after shards
    #[arg(long, conflicts_with_all = ["suite", "shard", "variant", "quick"])]
    no_run: bool,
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

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    /// Absent if no tests were run.
    run_id: Option<RunId>,
    tree: Option<TreeId>,
    verdicts: Vec<Verdict>,
    /// Those of the release.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    plans: Vec<GatePlan>,
    summary: Summary,
    warnings: Vec<String>,
    /// About the run, and not one verdict.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    notes: Vec<Reason>,
    #[serde(skip)]
    failures: Vec<Failure>,
    /// A sentence on where the verdicts come from.
    #[serde(skip)]
    source: String,
}

pub async fn run(args: Args, session: &Session, ui: Ui) -> Result<Exit> {
    let repository = session.repository()?;
    let client = session.client(Acting::AsToken).await?;
    let range = match &args.range {
        Some(range) => Some(check_range(&repository, &client, range).await?),
        None => None,
    };
    let options = Options {
        subjects: range.as_ref().map_or(args.subjects, |range| range.traced_to.clone()),
        release: args.release,
        scope: Scope {
            suites: args.suite,
            shard: args.shard.unwrap_or(Shard::WHOLE),
            variant: args.variant.map(String::from).unwrap_or_default(),
        },
        quick: args.quick,
    };

    let mut answer = if range.is_some() && options.subjects.is_empty() {
        let source = "No commit of the range names a story, so no tests were run.".to_owned();
        Answer { source, ..Answer::default() }
    } else if args.no_run {
        let (tree, verdicts) = grade(&repository, &client, &options, &session.context).await?;
        let source = format!("From the runs recorded for tree {}.", tree.short());
        Answer { tree: Some(tree), verdicts, source, ..Answer::default() }
    } else {
        run_tests(&repository, &client, &options, session).await?
    };
    if let Some(release) = args.release {
        answer.plans = plans(release, answer.tree.clone(), session).await?;
    }
    // No verdict speaks for the code of these commits.
    let untraced = range.map(|range| range.untraced).unwrap_or_default();
    if let Some(first) = untraced.first() {
        answer.source += &format!(
            " Untraced commits in the range: {}. The first is {} ({}). {}",
            untraced.len(),
            first.sha.short(),
            first.subject,
            first.reason
        );
    }

    warn(&answer.warnings);
    ui.answer(&answer, |answer| {
        show::failures(&answer.failures);
        answer.verdicts.iter().for_each(show::verdict);
        answer.plans.iter().for_each(show::plan);
        show::notes(&answer.notes);
        if let Some(release) =
            args.release.filter(|_| answer.plans.iter().any(|plan| plan.verdict != Grade::Pass))
        {
            say!(
                "  ",
                faint(format!(
                    "next: `greenproof release gate {release}` names what the plans lack."
                ))
            );
        }
        say!(faint(&answer.source));
        if options.quick {
            say!(faint("A quick run gives no pass. For that, run `greenproof verify`."));
        }
    });
    if let Some(path) = args.summary {
        std::fs::write(&path, show::markdown(&answer.verdicts, &answer.source)).map_err(
            |error| {
                Error::invalid(format!(
                    "The run is recorded, but {} cannot be written: {error}.",
                    path.display()
                ))
            },
        )?;
    }
    let grades = answer.verdicts.iter().map(|story| story.verdict);
    let all_pass = grades
        .chain(answer.plans.iter().map(|plan| plan.verdict))
        .all(|grade| grade == Grade::Pass);
    Ok((all_pass && untraced.is_empty()).into())
}

async fn plans(
    release: ReleaseId,
    tree: Option<TreeId>,
    session: &Session,
) -> Result<Vec<GatePlan>> {
    let mut plans = Vec::new();
    for plan in session.send(GetRelease { release }).await?.plans {
        let PlanDetail { verdict, progress, .. } =
            session.send(GetPlan { tree: tree.clone(), ..GetPlan::of(plan) }).await?;
        plans.push(GatePlan { plan, verdict, cases: progress.total, passed: progress.passed });
    }
    Ok(plans)
}

async fn run_tests(
    repository: &Repository,
    client: &dyn Client,
    options: &Options,
    session: &Session,
) -> Result<Answer> {
    let progress = Progress::default();
    let report = |event: Event| progress.show(event);
    let verifying = verify(repository, client, options, &session.context, &report);
    let Verified { receipt, tree, verdicts, failures, notes } =
        until_interrupted(verifying).await?;
    let Receipt { run_id, summary, warnings, .. } = receipt;
    let source = format!("Run {run_id} on tree {}: {summary}.", tree.short());
    Ok(Answer {
        run_id: Some(run_id),
        tree: Some(tree),
        verdicts,
        plans: Vec::new(),
        summary,
        warnings,
        notes,
        failures,
        source,
    })
}
