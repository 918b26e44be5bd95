//! Runs one suite on one tree, in the private checkout.

mod cargo;
mod select;

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use greenproof_api::Result;
use greenproof_core::{git::TreeId, report::Summary, run::Shard};

pub(crate) use self::select::Selection;
use crate::{
    config::Suite,
    git::Listing,
    sandbox::{Job, Sandbox, SuiteEnd, SuiteOutcome, WorktreeData},
    snapshot::Snapshot,
};

pub(crate) type Progress<'a> = &'a (dyn Fn(Event) + Sync);

/// What is going on, for a progress display.
#[derive(Debug)]
pub enum Event<'a> {
    /// Another run in this worktree has the checkout.
    Waiting,
    /// `check --history` has come to this commit, which is number `index` of `count`, from 1.
    Commit {
        index: usize,
        count: usize,
        subject: &'a str,
    },
    Started {
        stage: Stage,
        suite: &'a str,
    },
    Finished {
        stage: Stage,
        suite: &'a str,
        summary: Summary,
        took: Duration,
        problem: Option<&'a str>,
        output: &'a str,
    },
}

/// Why a suite is run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Base,
    Head,
    /// The tests that have just failed, alone.
    Rerun,
    /// The whole suite once more, since a test that failed in it passes alone.
    HeadAgain,
    /// The tests that fail now, on the base, to see whether its recorded run still holds.
    BaseProbe,
    OldHarness,
    OldTests,
    RedProof,
}

pub(crate) struct Lab<'a> {
    sandbox: Sandbox,
    progress: Progress<'a>,
    /// The user's working tree, which no suite may reach.
    working_tree: Listing,
    /// What the checkout was last prepared for. The suites of one stage see what each other leave.
    prepared: Option<(Stage, TreeId)>,
    /// Each suite's longest run at the head or at a base.
    durations: HashMap<String, Duration>,
}

#[derive(Clone, Copy)]
pub(crate) struct Trial<'a> {
    pub stage: Stage,
    pub tree: &'a Listing,
    /// The code that `tree` is, or was made from.
    pub origin: &'a Snapshot,
    pub suite: &'a Suite,
    pub tests: &'a Selection,
    pub shard: Shard,
    pub timeout: Duration,
}

impl<'a> Trial<'a> {
    /// Of some of the tests of a snapshot as it is.
    pub fn new(stage: Stage, origin: &'a Snapshot, suite: &'a Suite, tests: &'a Selection) -> Self {
        Self {
            stage,
            tree: &origin.listing,
            origin,
            suite,
            tests,
            shard: Shard::WHOLE,
            timeout: suite.timeout.0,
        }
    }
}

impl<'a> Lab<'a> {
    /// Waits for the checkout, and then takes the working tree as it is.
    pub async fn open(data: &WorktreeData, progress: Progress<'a>) -> Result<Self> {
        let sandbox = Sandbox::acquire(data, || progress(Event::Waiting)).await?;
        let working_tree = data.repository.list(&data.repository.snapshot()?)?;
        Ok(Self { sandbox, progress, working_tree, prepared: None, durations: HashMap::new() })
    }

    pub fn working_tree(&self) -> &Listing {
        &self.working_tree
    }

    /// A time limit for tests that may hang, as those for a fixed endless loop do on the old code.
    pub fn short_timeout(&self, suite: &Suite) -> Duration {
        let usual = self.durations.get(&suite.name).copied().unwrap_or(suite.timeout.0);
        Duration::from_secs(30 + 5 * usual.as_secs()).min(suite.timeout.0)
    }

    pub async fn run(&mut self, trial: Trial<'_>) -> Result<SuiteOutcome> {
        let Trial { stage, tree, origin, suite, tests, shard, timeout } = trial;
        let wanted = Some((stage, tree.tree.clone()));
        if self.prepared != wanted {
            self.prepared = None;
            self.sandbox.check_out(tree, origin.commit.as_ref(), &origin.config)?;
            self.prepared = wanted;
        }
        (self.progress)(Event::Started { stage, suite: &suite.name });
        let started = Instant::now();
        let script = tests.script(suite);
        let job = Job {
            suite,
            script: &script,
            shard,
            timeout,
            listing: tree,
            current: &self.working_tree,
        };
        let mut outcome = self.sandbox.execute(job).await?;
        if stage != Stage::RedProof
            && let Some(script) = cargo::target_by_target(&script, &outcome.report, tree)
        {
            let singly = self.sandbox.execute(Job { script: &script, ..job }).await?;
            // Unless the broken target was among them, this would pass for a whole run.
            if singly.report.results.iter().any(|result| result.load_failure) {
                outcome = singly;
            }
        }
        if matches!(stage, Stage::Base | Stage::Head) {
            let longest = self.durations.entry(suite.name.clone()).or_default();
            *longest = started.elapsed().max(*longest);
        }
        // Neither a base nor a shard need have tests.
        if outcome.end == SuiteEnd::NoTests && (stage == Stage::Base || shard != Shard::WHOLE) {
            outcome.end = SuiteEnd::Complete;
        }
        (self.progress)(Event::Finished {
            stage,
            suite: &suite.name,
            summary: Summary::of(&outcome.report.results),
            took: started.elapsed(),
            problem: outcome.end.problem().as_deref(),
            output: &outcome.output,
        });
        Ok(outcome)
    }
}
