//! Which evidence on a subject is the latest, found without reading its history.

use std::collections::BTreeSet;

use greenproof_core::{
    Keyword,
    git::TreeId,
    id::{CaseId, SpecRef},
    run::{RecordedBy, RunKind},
    spec::{Case, Execution},
};
use greenproof_store::{Among, RunHead};

use super::{Grader, Subject};
use crate::{call::Call, fault::Result};

impl Grader {
    /// The tree of the subject's latest evidence, on `branch` if it has any there.
    pub async fn latest_tree(
        &self,
        call: &mut Call,
        subject: &Subject,
        branch: Option<&str>,
    ) -> Result<Option<TreeId>> {
        Ok(self
            .latest_run(call, Some(subject.id), &subject.case_ids(), branch)
            .await?
            .and_then(|run| run.tree))
    }

    /// What counts comes first, so that a mere claim cannot turn a verdict back to an older tree.
    pub async fn latest_run(
        &self,
        call: &mut Call,
        subject: Option<SpecRef>,
        cases: &[CaseId],
        branch: Option<&str>,
    ) -> Result<Option<RunHead>> {
        let minimum = self.rules.policy.minimum_evidence;
        let mut among =
            Among { sources: passing_sources(|kind, by| by.is_heard(kind, minimum)), branch: None };
        let mut latest = call.space.last_run(subject, cases, &among).await?;
        if latest.is_none() {
            among.sources = passing_sources(|_, _| true);
            latest = call.space.last_run(subject, cases, &among).await?;
        }
        if branch.is_some() && latest.as_ref().is_some_and(|run| run.branch.as_deref() != branch) {
            among.branch = branch;
            return Ok(call.space.last_run(subject, cases, &among).await?.or(latest));
        }
        Ok(latest)
    }

    pub(super) fn hears(&self, run: &RunHead) -> bool {
        run.recorded_by.is_heard(run.kind, self.rules.policy.minimum_evidence)
    }

    /// Those of the cases that have a result that counts, on any tree.
    pub(super) async fn run_somewhere(
        &self,
        call: &mut Call,
        cases: &[Case],
    ) -> Result<BTreeSet<CaseId>> {
        let (mut run, minimum) = (BTreeSet::new(), self.rules.policy.minimum_evidence);
        for &execution in Execution::ALL {
            let cases = cases.iter().filter(|case| case.execution == execution);
            let cases: Vec<_> = cases.map(|case| case.id).collect();
            if !cases.is_empty() {
                let sources = passing_sources(|kind, by| by.counts(kind, execution, minimum));
                run.extend(call.space.cases_run(&cases, &Among { sources, branch: None }).await?);
            }
        }
        Ok(run)
    }
}

/// The kinds of run, each with the recorders that are wanted for it.
pub(super) fn sources(wanted: impl Fn(RunKind, RecordedBy) -> bool) -> Vec<(RunKind, RecordedBy)> {
    let all =
        RunKind::ALL.iter().flat_map(|&kind| RecordedBy::ALL.iter().map(move |&by| (kind, by)));
    all.filter(|&(kind, by)| wanted(kind, by)).collect()
}

/// As [`sources`], of the kinds that give passes.
fn passing_sources(wanted: impl Fn(RunKind, RecordedBy) -> bool) -> Vec<(RunKind, RecordedBy)> {
    sources(|kind, by| kind.gives_passes() && wanted(kind, by))
}
