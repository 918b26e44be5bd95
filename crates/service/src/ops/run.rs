use greenproof_api::{
    Error, ErrorCode, Prose,
    exchange::{Receipt, RunUpload},
    ops::*,
};
use greenproof_core::{
    git::{CommitId, TreeId},
    id::{CaseId, RunId},
    report::Outcome,
    run::{CaseLink, RecordedBy, RunKind},
    spec::{Case, Execution},
};
use greenproof_formats::report;
use greenproof_store::{RunDigest, RunHead};

use super::run_reading::digest;
use crate::{
    call::{Call, Handle},
    evidence::{Origin, append, record},
    fault::{Result, refuse},
    grading::Subject,
};

impl Handle for RecordRun {
    type Answer = RecordedRun;

    async fn handle(self, call: &mut Call) -> Result<RecordedRun> {
        let ids: Vec<CaseId> = self.results.iter().map(|result| result.case).collect();
        let cases = stated_cases(call, &ids).await?;
        for StatedResult { case, version, .. } in &self.results {
            let current = cases.iter().find(|known| known.id == *case).map(|known| known.version);
            if let Some((checked, current)) = version.zip(current).filter(|(a, b)| a != b) {
                return refuse(
                    ErrorCode::Conflict,
                    format!("{case} is at version {current}, not {checked}."),
                    "Read it again, and check what it says now.",
                );
            }
        }
        let (mut tree, commit) = tested_code(call, self.commit).await?;
        // Outside a clone, the results are for whatever code the run is for.
        if let Some(id) = self.run_id.filter(|_| tree.is_none()) {
            let run = digest(call, id).await?;
            tree = run.checklist.and(run.head.tree);
        }
        let recorded_by = Origin::Claimed.recorded_by(call.actor.role);
        let minimum = call.space.policy().await?.minimum_evidence;
        let counts = |case: &&Case| {
            tree.is_some() && recorded_by.counts(RunKind::Stated, case.execution, minimum)
        };
        let unheard: Vec<_> =
            cases.iter().filter(|case| !counts(case)).map(|case| case.id.to_string()).collect();
        let why = match tree {
            None => "no code is known for it. Give `commit`, or call this from a clone",
            Some(_) => {
                "it was only stated. Run `greenproof verify`; a person records a manual case"
            }
        };
        let warning = (!unheard.is_empty())
            .then(|| format!("For {}, this counts for no verdict: {why}.", unheard.join(", ")));

        let upload = RunUpload::stated(
            self.results.into_iter().map(|r| (r.case, r.status.into(), r.notes.map(String::from))),
        );
        let run_id = match self.run_id {
            Some(id) => {
                let head = appendable(call, id, tree.as_ref(), &ids).await?;
                append(call, &head, upload.suites).await?;
                id
            }
            None => {
                let upload = RunUpload { commit, ..upload };
                record(call, upload, tree, Origin::Claimed).await?.run_id
            }
        };
        Ok(RecordedRun { run_id, recorded_by, warnings: Vec::from_iter(warning) })
    }
}

pub(super) fn is_own_statement(call: &Call, run: &RunHead) -> bool {
    run.kind == RunKind::Stated
        && run.actor == call.actor.id
        && run.recorded_by == Origin::Claimed.recorded_by(call.actor.role)
}

/// The cases for which results may be stated.
pub(crate) async fn stated_cases(call: &mut Call, ids: &[CaseId]) -> Result<Vec<Case>> {
    let cases = call.live_cases(ids).await?;
    if cases.is_empty() || cases.len() < ids.len() {
        return Err(Error::invalid(
            "`results` must hold one result for each case, and at least one.",
        )
        .into());
    }
    Ok(cases)
}

/// Results may join only the caller's own stated run, and only where they would be the last word.
async fn appendable(
    call: &mut Call,
    id: RunId,
    tree: Option<&TreeId>,
    cases: &[CaseId],
) -> Result<RunHead> {
    let RunDigest { head: run, checklist, .. } = digest(call, id).await?;
    let cause = if !is_own_statement(call, &run) {
        "you did not make it with run.create or run.record"
    } else if checklist.is_some_and(|checklist| checklist.finished_at.is_some()) {
        "it is finished"
    } else if run.tree.as_ref() != tree {
        "it is for other code"
    } else if call
        .space
        .outcomes_of(cases)
        .await?
        .iter()
        .any(|past| past.run > id && past.kind == RunKind::Stated)
    {
        "a later run has results for these cases"
    } else {
        return Ok(run);
    };
    refuse(
        ErrorCode::Conflict,
        format!("Nothing can be added to run {id}: {cause}."),
        "Leave out `runId`, to make a new run.",
    )
}

impl Handle for ImportRun {
    type Answer = Receipt;

    async fn handle(self, call: &mut Call) -> Result<Receipt> {
        let report = report::read(self.report.as_bytes()).map_err(|error| {
            let too_large = matches!(error, report::ReadError::TooLarge(_));
            let code = if too_large { ErrorCode::TooLarge } else { ErrorCode::InvalidRequest };
            code.because(format!("The report was not stored: {error}.")).hint(error.hint())
        })?;
        let (tree, commit) = tested_code(call, self.commit).await?;
        let upload = RunUpload {
            commit,
            ..RunUpload::import(report, self.variant.map(String::from).unwrap_or_default())
        };
        record(call, upload, tree, Origin::Claimed).await
    }
}

impl Handle for CarryForward {
    type Answer = CarriedRun;

    async fn handle(self, call: &mut Call) -> Result<CarriedRun> {
        let subject = Subject::load(call, self.story).await?;
        let (Some(tree), commit) = tested_code(call, self.commit).await? else {
            return Err(Error::invalid("Outside a clone, run.carry_forward needs `commit`.").into());
        };
        let minimum = call.space.policy().await?.minimum_evidence;
        let note = Prose::or_empty(self.note);
        let mut carried = Vec::new();
        for case in subject.cases.iter().filter(|case| case.execution == Execution::Manual) {
            if let Some(from) = last_pass(call, minimum, case).await? {
                let message =
                    format!("Carried forward from run {from}. {note}").trim_end().to_owned();
                carried.push((case.id, Outcome::Passed, Some(message)));
            }
        }
        if carried.is_empty() {
            return refuse(
                ErrorCode::Conflict,
                format!("{} has no manual case whose current version last passed.", subject.id),
                "Check the cases, and record them with run.record.",
            );
        }
        let cases = carried.iter().map(|(case, ..)| *case).collect();
        let upload = RunUpload { commit, ..RunUpload::stated(carried) };
        let run_id = record(call, upload, Some(tree.clone()), Origin::Claimed).await?.run_id;
        Ok(CarriedRun { run_id, tree, cases })
    }
}

/// The run with the case's last stated result that counts, if that is a pass of its current version.
async fn last_pass(call: &mut Call, minimum: RecordedBy, case: &Case) -> Result<Option<RunId>> {
    let past = call.space.outcomes_of(&[case.id]).await?;
    let stated = past.iter().filter(|past| {
        past.kind == RunKind::Stated && past.recorded_by.can_decide_any_case(past.kind, minimum)
    });
    let Some(last) = stated.map(|past| past.run).max() else { return Ok(None) };
    let results = call.space.linked_results(last).await?;
    let current = CaseLink { case: case.id, version: case.version };
    let result =
        results.iter().map(|record| &record.observation).rfind(|result| result.links_to(case.id));
    Ok(result
        .filter(|result| result.outcome == Outcome::Passed && result.links.contains(&current))
        .map(|_| last))
}

impl Handle for Quarantine {
    type Answer = Quarantined;

    async fn handle(self, call: &mut Call) -> Result<Quarantined> {
        let test = self.test.to_string();
        call.space.quarantine(&test, self.until).await?;
        call.log(
            &test,
            format!("Until {}. {}", self.until, Prose::or_empty(self.reason)).trim_end(),
        )
        .await?;
        Ok(Quarantined { test, until: self.until })
    }
}

/// The given commit's tree, else the caller's working tree.
pub(super) async fn tested_code(
    call: &mut Call,
    commit: Option<CommitId>,
) -> Result<(Option<TreeId>, Option<CommitId>)> {
    Ok(match commit {
        Some(commit) => (Some(call.commit(&commit).await?.tree), Some(commit)),
        None => (call.context.tree.clone(), call.context.commit.clone()),
    })
}
