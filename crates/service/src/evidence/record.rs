//! Stores a run: its results, their links to cases, and the locks and red proofs that follow.

use std::collections::{BTreeMap, BTreeSet};

use greenproof_api::{
    Error, Role,
    exchange::{Base, Receipt, ResultUpload, RunUpload, Submission, SuiteUpload, TreeFacts},
};
use greenproof_core::{
    blob::BlobId,
    git::TreeId,
    id::{CaseId, RunId, SpecRef, StoryId},
    link::Linker,
    report::{Summary, TestName},
    run::{self, CONFIG_FILE, Observation, RecordedBy, RedProof, RunKind, SuiteRun, TestKey},
    text::Fingerprint,
    verdict::Lock,
};
use greenproof_store::{BaseRecord, Counter, JobRecord, ResultRecord, RunHead};

use super::notes::{note_flakes, outputs};
use super::observed::record_observed;
use crate::{
    call::{Call, Handle},
    fault::Result,
    grading::Subject,
    ops::{close_fixed_defects, refresh_reviews},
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

/// Stores what a runner found, as the run that the job was started as.
pub(crate) async fn record_job(call: &mut Call, job: &JobRecord, upload: RunUpload) -> Result<()> {
    let Some(id) = job.run else { return Ok(()) };
    let RunUpload { kind, variant, shard, suites, harness, texts, .. } = upload;
    let head = RunHead {
        id,
        kind,
        recorded_by: job.recorded_by,
        actor: job.actor.clone(),
        tree: job.tree.clone(),
        commit: job.commit.clone(),
        branch: job.branch.clone(),
        variant,
        shard,
        base: None,
        at: call.now,
        suites: suites.iter().map(as_stored).collect(),
    };
    call.space.add_texts(&texts).await?;
    call.space.add_run(&head, &harness).await?;
    call.space.add_outputs(id, &outputs(&suites)).await?;
    let stored = store_results(call, &head, suites, Some(job.revision), 0).await?;
    note_flakes(call, &head, &stored.results).await?;
    conclude(call, &head, &stored.results).await?;
    refresh_reviews(call, stored.stories.into_iter().map(SpecRef::from).collect::<Vec<_>>()).await
}

fn as_stored(SuiteUpload { name, ran, problem, .. }: &SuiteUpload) -> SuiteRun {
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

async fn conclude(call: &mut Call, head: &RunHead, results: &[ResultRecord]) -> Result<Summary> {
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

struct Stored {
    results: Vec<ResultRecord>,
    /// The stories whose cases they link to.
    stories: Vec<StoryId>,
    /// The ids that tests name and no case has.
    unknown: BTreeSet<CaseId>,
}

async fn store_results(
    call: &mut Call,
    head: &RunHead,
    suites: Vec<SuiteUpload>,
    revision: Option<u32>,
    after: u32,
) -> Result<Stored> {
    let revision = revision.unwrap_or(u32::MAX);
    // A stated result is about its case alone, whatever another case's globs would match.
    // So is a scenario, whatever ids its title holds.
    let by_label = matches!(head.kind, RunKind::Browser | RunKind::Flow);
    let globs = if head.kind == RunKind::Stated || by_label {
        Vec::new()
    } else {
        call.space.test_ids_at(revision).await?
    };
    let linker = Linker::new(globs.iter().map(|(case, glob)| (*case, glob.as_str())));

    let mut tests = Vec::with_capacity(suites.iter().map(|suite| suite.results.len()).sum());
    let mut proofs = BTreeSet::<(Fingerprint, RedProof)>::new();
    for SuiteUpload { name, results, .. } in suites {
        for ResultUpload { result, text, reproduce, names_what_is_lacking } in results {
            let named = if by_label { &TestName::default() } else { &result.test };
            let cases = linker.cases_of(named, &result.labels);
            let observation = Observation {
                key: TestKey::new(&name, result.test),
                outcome: result.outcome,
                flaky: result.flaky,
                load_failure: result.load_failure,
                message: result.message,
                reproduce,
                text,
                links: Vec::new(),
            };
            match run::red_proof(&observation, names_what_is_lacking) {
                RedProof::None => {}
                proof => drop(proofs.insert((observation.proof_key(), proof))),
            }
            tests.push((
                ResultRecord { position: 0, duration_ms: result.duration_ms, observation },
                cases,
            ));
        }
    }
    merge_namesakes(&mut tests);

    let mut unknown: BTreeSet<CaseId> =
        tests.iter().flat_map(|(_, cases)| cases).copied().collect();
    let mut versions = call.space.cases_at(&Vec::from_iter(unknown.clone()), revision).await?;
    versions.retain(|(link, _, archived)| unknown.remove(&link.case) && !archived);
    let links: BTreeMap<_, _> = versions.iter().map(|(link, ..)| (link.case, *link)).collect();
    let linked = |((mut record, cases), position): ((ResultRecord, BTreeSet<CaseId>), u32)| {
        record.position = position;
        if !record.observation.load_failure {
            record.observation.links =
                cases.iter().filter_map(|case| links.get(case)).copied().collect();
        }
        record
    };
    let results: Vec<_> = tests.into_iter().zip(after + 1..).map(linked).collect();
    call.space.add_results(head.id, &results).await?;
    call.space.add_red_proofs(head.id, &Vec::from_iter(proofs)).await?;

    let stories: BTreeSet<StoryId> = versions.iter().filter_map(|(_, story, _)| *story).collect();
    let stories = Vec::from_iter(stories);
    call.space.protect_cases(&Vec::from_iter(links.into_keys())).await?;
    call.space.protect_stories(&stories).await?;
    Ok(Stored { results, stories, unknown })
}

/// Tests whose names differ only in what varies from run to run are one test, with the worst outcome.
fn merge_namesakes(tests: &mut Vec<(ResultRecord, BTreeSet<CaseId>)>) {
    let masked = |(record, _): &mut (ResultRecord, _)| record.observation.key.is_masked();
    let mut namesakes: Vec<_> = tests.extract_if(.., masked).collect();
    namesakes.sort_by(|(a, _), (b, _)| {
        let (a, b) = (&a.observation, &b.observation);
        a.key.cmp(&b.key).then((b.outcome, b.flaky).cmp(&(a.outcome, a.flaky)))
    });
    namesakes.dedup_by(|(a, _), (b, _)| a.observation.key == b.observation.key);
    tests.append(&mut namesakes);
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
