//! Stores a run, and the locks and bases that follow from it.

use std::collections::BTreeSet;

use greenproof_api::{
    Error, Role,
    exchange::{Base, Receipt, RunUpload, Submission, SuiteUpload, TreeFacts},
};
use greenproof_core::{
    blob::BlobId,
    git::TreeId,
    id::{CaseId, RunId, SpecRef, StoryId},
    report::Summary,
    run::{self, CONFIG_FILE, RecordedBy, RunKind, SuiteRun},
    verdict::Lock,
};
use greenproof_store::{BaseRecord, Counter, ResultRecord, RunHead};

use super::{
    notes::{note_flakes, outputs},
    observed::record_observed,
    results::store_results,
};
use crate::{
    call::{Call, Handle},
    fault::Result,
    grading::Subject,
    ops::close_fixed_defects,
};

/// How results came about. With the caller's role, this alone decides `recordedBy`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// `greenproof verify` ran them, or the verifier agent observed them.
    Executed,
    /// The caller says so, in words or with a report.
    Claimed,
}

impl Origin {
    pub fn recorded_by(self, role: Role) -> RecordedBy {
        match (role, self) {
            (Role::Ci, _) => RecordedBy::Ci,
            (_, Self::Executed) => RecordedBy::Verifier,
            (_, Self::Claimed) if role.is_person() => RecordedBy::Person,
            (_, Self::Claimed) => RecordedBy::Agent,
        }
    }
}

impl Handle for Submission {
    type Answer = Receipt;

    async fn handle(self, call: &mut Call) -> Result<Receipt> {
        let Some(key) = self.key else { return self.run.handle(call).await };
        // Of one length whatever was sent, and nobody can take another's.
        let key = BlobId::of(format!("{} {key}", call.actor.id).as_bytes()).to_string();
        if let Some(run_id) = call.space.run_uploaded_as(&key).await? {
            let summary = call.space.summary(run_id).await?;
            return Ok(Receipt { run_id, summary, warnings: self.run.warnings });
        }
        let receipt = self.run.handle(call).await?;
        call.space.note_upload(&key, receipt.run_id).await?;
        Ok(receipt)
    }
}

impl Handle for RunUpload {
    type Answer = Receipt;

    async fn handle(self, call: &mut Call) -> Result<Receipt> {
        let origin = match self.kind {
            RunKind::Stated => return record_observed(call, self).await,
            RunKind::Import => Origin::Claimed,
            RunKind::Browser | RunKind::Flow => {
                return Err(Error::invalid("Only a runner hands in such a run.").into());
            }
            _ => Origin::Executed,
        };
        if let Some(TreeFacts { tree, exemption, code }) = &self.tree {
            call.space.add_tree(tree, *exemption, *code).await?;
        }
        let tree = self.tree.as_ref().map(|facts| facts.tree.clone());
        record(call, self, tree, origin).await
    }
}

pub(crate) async fn record(
    call: &mut Call,
    upload: RunUpload,
    tree: Option<TreeId>,
    origin: Origin,
) -> Result<Receipt> {
    let RunUpload {
        kind,
        commit,
        variant,
        shard,
        revision,
        subjects,
        base,
        suites,
        harness,
        texts,
        mut warnings,
        ..
    } = upload;

    let head = RunHead {
        id: RunId(call.space.next(Counter::Run).await?),
        kind,
        recorded_by: origin.recorded_by(call.actor.role),
        actor: call.actor.id.clone(),
        tree,
        commit,
        branch: call.context.branch.clone(),
        variant,
        shard,
        base: base.map(base_record),
        at: call.now,
        suites: suites.iter().map(as_stored).collect(),
    };
    call.space.add_texts(&texts).await?;
    call.space.add_run(&head, &harness).await?;
    call.space.add_outputs(head.id, &outputs(&suites)).await?;

    let mut own_cases = BTreeSet::new();
    for (id, base) in subjects {
        let subject = Subject::load(call, id).await?;
        own_cases.extend(subject.case_ids());
        if kind == RunKind::Verify {
            call.space.add_run_subject(head.id, id, base.map(base_record).as_ref()).await?;
            call.space
                .protect_stories(&Vec::from_iter(subject.story().map(|story| story.id)))
                .await?;
        }
    }
    let stored = store_results(call, &head, suites, revision, 0).await?;
    add_locks(call, &head, &stored.results, &own_cases).await?;
    note_flakes(call, &head, &stored.results).await?;
    if kind == RunKind::Verify {
        give_first_bases(call, &head, &stored.stories).await?;
        if let Some(config) =
            harness.get(CONFIG_FILE).filter(|_| head.suites.iter().all(|s| s.problem.is_none()))
        {
            call.space.trust_first_config(*config).await?;
        }
    }

    warnings.extend(
        stored
            .unknown
            .iter()
            .map(|id| format!("A test names {id}, which is no case of this workspace.")),
    );
    warnings.extend(head.suites.iter().filter(|_| kind == RunKind::Import).filter_map(|suite| {
        Some(format!("The report is not of a whole run: {}.", suite.problem.as_ref()?))
    }));
    let summary = conclude(call, &head, &stored.results).await?;
    Ok(Receipt { run_id: head.id, summary, warnings })
}

pub(super) fn as_stored(SuiteUpload { name, ran, problem, .. }: &SuiteUpload) -> SuiteRun {
    SuiteRun { name: name.clone(), ran: *ran, problem: problem.clone() }
}

/// Adds results to the end of a stated run.
pub(crate) async fn append(
    call: &mut Call,
    head: &RunHead,
    suites: Vec<SuiteUpload>,
) -> Result<()> {
    let present = call.space.summary(head.id).await?.total;
    let stored = store_results(call, head, suites, None, present).await?;
    conclude(call, head, &stored.results).await.map(drop)
}

pub(super) async fn conclude(
    call: &mut Call,
    head: &RunHead,
    results: &[ResultRecord],
) -> Result<Summary> {
    let mut summary = Summary::default();
    results
        .iter()
        .for_each(|record| summary.add(record.observation.outcome, record.observation.flaky, 1));
    call.log(
        format!("run {}", head.id),
        format!("{} by {}: {summary}", head.kind, head.recorded_by),
    )
    .await?;
    if head.kind.gives_passes() {
        close_fixed_defects(call).await?;
    }
    Ok(summary)
}

async fn add_locks(
    call: &mut Call,
    head: &RunHead,
    results: &[ResultRecord],
    own: &BTreeSet<CaseId>,
) -> Result<()> {
    let mut locks = Vec::new();
    for result in
        results.iter().map(|record| &record.observation).filter(|result| run::locks(result))
    {
        // Old code must not bring back tests that another story has dropped since.
        let cases = result
            .links
            .iter()
            .map(|link| link.case)
            .filter(|case| head.kind != RunKind::Base || own.contains(case));
        for (case, text) in cases.filter_map(|case| Some((case, result.text?))) {
            locks.push((
                Lock { case, run: head.id, key: result.key.clone(), text },
                result.outcome.is_failure(),
            ));
        }
    }
    Ok(call.space.add_locks(&locks).await?)
}

/// A story whose tests first run during other work is compared with that work's base from then on.
async fn give_first_bases(call: &mut Call, head: &RunHead, stories: &[StoryId]) -> Result<()> {
    let based = BTreeSet::from_iter(call.space.subjects_with_a_base().await?);
    for story in
        stories.iter().map(|&story| SpecRef::from(story)).filter(|story| !based.contains(story))
    {
        call.space.add_run_subject(head.id, story, head.base.as_ref()).await?;
    }
    Ok(())
}

fn base_record(Base { commit, tree }: Base) -> BaseRecord {
    BaseRecord { tree, commit }
}
