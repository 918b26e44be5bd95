//! `greenproof verify`: snapshot the working tree, run its suites and its base's, seek red proofs,
//! and upload what happened.

mod base;
mod cargo;
mod quick;
mod red;
mod results;
mod select;
mod suites;

use std::{collections::BTreeSet, path::Path, time::Duration};

use greenproof_api::{
    Client, Context, Error, ErrorCode, Result,
    exchange::{Base, CloneFacts, Plan, PlanRequest, Receipt, RunUpload},
    ops::VerifyStory,
};
use greenproof_core::{
    git::TreeId,
    id::{CaseId, ReleaseId, SpecRef},
    link::Linker,
    report::{Summary, TestResult},
    run::{CONFIG_FILE, RunKind, Shard},
    verdict::Verdict,
};

use crate::{
    Repository,
    call::locate,
    config::Config,
    facts::{Exemption, tree_facts},
    git::Listing,
    history,
    inventory::ParseCache,
    sandbox::Sandbox,
};

#[derive(Debug, Clone)]
pub struct Options {
    /// With neither these nor a release: the active work item, else every started story.
    pub subjects: Vec<SpecRef>,
    pub release: Option<ReleaseId>,
    /// All of them, if empty.
    pub suites: Vec<String>,
    pub shard: Shard,
    pub variant: String,
    pub quick: bool,
}

/// What is going on, for a progress display.
#[derive(Debug)]
pub enum Event<'a> {
    /// Another `verify` of this worktree has the checkout.
    Waiting,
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Base,
    Current,
    /// Tests that passed at the base and fail now get a second chance.
    Rerun,
    RedProof,
}

#[derive(Debug)]
pub struct Verified {
    pub receipt: Receipt,
    pub tree: TreeId,
    pub verdicts: Vec<Verdict>,
    pub failures: Vec<Failure>,
}

#[derive(Debug)]
pub struct Failure {
    pub result: TestResult,
    pub reproduce: Option<String>,
}

/// What the steps of one `verify` share.
struct Session<'a> {
    repository: &'a Repository,
    client: &'a dyn Client,
    context: Context,
    options: &'a Options,
    progress: &'a (dyn Fn(Event) + Sync),
    plan: Plan,
    sandbox: Sandbox,
    /// The snapshot of the working tree, and its configuration.
    current: Listing,
    config: Config,
    linker: Linker,
}

/// `home` is the data folder, which holds the private checkouts.
pub async fn verify(
    repository: &Repository,
    client: &dyn Client,
    home: &Path,
    options: &Options,
    context: &Context,
    progress: &(dyn Fn(Event) + Sync),
) -> Result<Verified> {
    let mut context = context.clone();
    locate(repository, &mut context)?;
    let plan = make_plan(repository, client, options, &context).await?;
    let sandbox = Sandbox::acquire(repository, home, || progress(Event::Waiting)).await?;
    let current = repository.list(&repository.snapshot()?)?;
    let config = usable_config(repository, &current, options)?;
    context.tree = Some(current.tree.clone());

    let cases = plan.subjects.iter().flat_map(|subject| &subject.cases);
    let linker = Linker::new(
        cases.flat_map(|case| case.test_ids.iter().map(|glob| (case.id, glob.as_str()))),
    );
    Session {
        repository,
        client,
        context,
        options,
        progress,
        plan,
        sandbox,
        current,
        config,
        linker,
    }
    .run()
    .await
}

/// The verdicts on the working tree from the runs that are recorded already, as those of shards.
pub async fn grade(
    repository: &Repository,
    client: &dyn Client,
    options: &Options,
    context: &Context,
) -> Result<(TreeId, Vec<Verdict>)> {
    let tree = repository.snapshot()?;
    let mut context = Context { tree: Some(tree.clone()), ..context.clone() };
    locate(repository, &mut context)?;
    let plan = make_plan(repository, client, options, &context).await?;
    let trees = vec![tree_facts(repository, &tree, &plan.briefing.policy)?];
    client.announce(CloneFacts { trees, ..CloneFacts::default() }).await?;
    Ok((tree, verdicts(client, &plan, &context).await?))
}

impl Session<'_> {
    async fn run(self) -> Result<Verified> {
        let bases = if self.options.quick {
            Vec::new()
        } else {
            base::bases(self.repository, &self.plan, &self.context)?
        };
        let mut to_run: BTreeSet<&Base> =
            bases.iter().filter_map(|(_, base)| base.as_ref()).collect();
        let baseline = self
            .plan
            .briefing
            .baseline
            .as_ref()
            .filter(|_| self.options.release.is_some() && !self.options.quick);
        to_run.extend(baseline.filter(|base| self.repository.list(&base.tree).is_ok()));
        to_run.retain(|base| base.tree != self.current.tree);

        let mut cache = None;
        for base in &to_run {
            self.run_base(base, &mut cache).await?;
        }
        let (mut run, inventory) = self.run_current(&mut cache).await?;
        unless_unreachable(self.rerun_regressions(&to_run, &mut run, &inventory).await)?;
        let story_bases: BTreeSet<&Base> =
            bases.iter().filter_map(|(_, base)| base.as_ref()).collect();
        for base in story_bases.intersection(&to_run) {
            let served = self
                .plan
                .subjects
                .iter()
                .zip(&bases)
                .filter(|(_, (_, own))| own.as_ref() == Some(*base));
            let cases =
                served.flat_map(|(subject, _)| &subject.cases).map(|case| case.id).collect();
            unless_unreachable(self.seek_red_proofs(base, &cases, &run, &inventory).await)?;
        }

        let failed = run
            .suites
            .iter()
            .flat_map(|suite| &suite.results)
            .filter(|r| r.result.outcome.is_failure());
        let failures = failed
            .map(|r| Failure { result: r.result.clone(), reproduce: r.reproduce.clone() })
            .collect();
        run.base = bases.iter().find_map(|(_, base)| base.clone());
        run.subjects = bases;
        let mut receipt = self.client.submit(run, &self.context).await?;
        if let Err(error) = self.offer_commit().await {
            receipt.warnings.push(format!("The commits could not be sent: {}", error.message));
        }
        cache.into_iter().for_each(ParseCache::save);

        let verdicts = verdicts(self.client, &self.plan, &self.context).await?;
        Ok(Verified { receipt, tree: self.current.tree, verdicts, failures })
    }

    /// If what was tested is a commit, sends what its gate looks at, so that a person can ship it
    /// without a clone. The runs between two commits, which are most, are spared the work.
    async fn offer_commit(&self) -> Result<()> {
        // For a release, the plan has sent them already.
        let wanted = !self.options.quick && self.options.release.is_none();
        let Some(head) = self.context.commit.as_ref().filter(|_| wanted) else { return Ok(()) };
        if self.repository.tree_of(Some(head))? != self.current.tree {
            return Ok(());
        }
        // The first run of a workspace has just given it a baseline.
        let briefing = self.client.briefing().await?;
        let commits = history::since_last_release(self.repository, head, &briefing)?;
        self.client.announce(CloneFacts { commits, ..CloneFacts::default() }).await
    }

    /// An upload without results, for the working tree or for a base.
    fn upload(&self, kind: RunKind, base: Option<&Base>) -> Result<RunUpload> {
        let policy = &self.plan.briefing.policy;
        let (facts, commit) = match base {
            Some(base) => (tree_facts(self.repository, &base.tree, policy)?, &base.commit),
            None => (
                Exemption::new(policy, Some(&self.config))?.facts(&self.current),
                &self.context.commit,
            ),
        };
        Ok(RunUpload {
            tree: Some(facts),
            commit: commit.clone(),
            variant: self.options.variant.clone(),
            shard: self.options.shard,
            revision: Some(self.plan.revision),
            subjects: self.plan.subjects.iter().map(|subject| (subject.subject, None)).collect(),
            ..RunUpload::new(kind, Vec::new())
        })
    }

    fn cases(&self) -> BTreeSet<CaseId> {
        self.plan.subjects.iter().flat_map(|subject| &subject.cases).map(|case| case.id).collect()
    }

    fn links_to(&self, result: &TestResult, cases: &BTreeSet<CaseId>) -> bool {
        !self.linker.cases_of(&result.test, &result.labels).is_disjoint(cases)
    }
}

async fn verdicts(client: &dyn Client, plan: &Plan, context: &Context) -> Result<Vec<Verdict>> {
    let mut verdicts = Vec::new();
    for planned in &plan.subjects {
        verdicts
            .push(client.send(VerifyStory { story: planned.subject, tree: None }, context).await?);
    }
    Ok(verdicts)
}

/// A server that went away during the tests must not cost their results: the client keeps an
/// upload that it cannot send, so the run goes on to that point.
fn unless_unreachable(step: Result<()>) -> Result<()> {
    match step {
        Err(error) if error.error == ErrorCode::Unavailable => Ok(()),
        step => step,
    }
}

async fn make_plan(
    repository: &Repository,
    client: &dyn Client,
    options: &Options,
    context: &Context,
) -> Result<Plan> {
    let request = PlanRequest { subjects: options.subjects.clone(), release: options.release };
    let plan = client.plan(request.clone(), context).await?;

    let mut facts = CloneFacts::default();
    if plan.briefing.policy.default_branch.is_none() {
        facts.default_branch = repository.default_branch()?;
    }
    // A release also takes in the stories that its commits name.
    if let (Some(_), Some(head)) = (options.release, &context.commit) {
        facts.commits = history::since_last_release(repository, head, &plan.briefing)?;
    }
    if facts.default_branch.is_none() && facts.commits.is_empty() {
        return Ok(plan);
    }
    client.announce(facts).await?;
    client.plan(request, context).await
}

fn usable_config(repository: &Repository, current: &Listing, options: &Options) -> Result<Config> {
    let Some(config) = Config::of(repository, current)? else {
        let (cause, hint) = match repository.root.join(CONFIG_FILE).exists() {
            true => {
                ("is ignored by git, so it is no part of the code", "Take it out of .gitignore.")
            }
            false => {
                ("is missing, so it is not known how to run the tests", "Run `greenproof init`.")
            }
        };
        return Err(Error::invalid(format!("{CONFIG_FILE} {cause}.")).hint(hint));
    };
    let names: Vec<&str> = config.suites().map(|suite| suite.name.as_str()).collect();
    if names.is_empty() {
        let hint = "Add a [[suite]] with a name, the command that runs the tests, and globs for their files. \
                    To grade only what is recorded, such as browser runs, give --no-run.";
        return Err(Error::invalid(format!("{CONFIG_FILE} has no suite.")).hint(hint));
    }
    if let Some(unknown) = options.suites.iter().find(|name| !names.contains(&name.as_str())) {
        let error = Error::invalid(format!("{CONFIG_FILE} has no suite `{unknown}`."));
        return Err(error.hint(format!("Choose from: {}.", names.join(", "))));
    }
    Ok(config)
}
