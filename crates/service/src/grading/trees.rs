//! Loads the evidence on a tree, once a call.

use std::{collections::BTreeMap, sync::Arc};

use greenproof_core::{
    evidence::Evidence,
    git::TreeId,
    id::{CaseId, RunId},
    run::{Harness, Observation, Run, RunKind},
    text::Fingerprint,
};
use greenproof_store::RunHead;

use crate::{call::Call, fault::Result};

pub(crate) struct Trees {
    exemption: Fingerprint,
    loaded: BTreeMap<TreeId, Arc<Tree>>,
}

pub(crate) struct Tree {
    pub evidence: Evidence,
    /// It and the trees that differ from it only in exempt paths.
    pub alike: Vec<TreeId>,
    pub heads: Vec<RunHead>,
    /// The stories' tests that were tried on its code, for red proofs.
    pub trials: Vec<(RunId, Observation)>,
}

impl Trees {
    /// A list of stories may be graded on as many trees, of which each can hold a whole run.
    const KEPT: usize = 8;

    pub fn new(exemption: Fingerprint) -> Self {
        Self { exemption, loaded: BTreeMap::new() }
    }

    /// The tree's code digest, and the runs on all trees with that code, without their results.
    pub async fn outline(
        &self,
        call: &mut Call,
        tree: &TreeId,
    ) -> Result<(Fingerprint, Vec<TreeId>, Vec<RunHead>)> {
        let (code, alike) = match call.space.code_of(tree, self.exemption).await? {
            Some(code) => (code, call.space.trees_with(code).await?),
            None => (Fingerprint::of([tree.as_str()]), vec![tree.clone()]),
        };
        let heads = call.space.runs_on(&alike).await?;
        Ok((code, alike, heads))
    }

    /// As [`Self::load`], with all results for these cases.
    pub async fn load_for(
        &mut self,
        call: &mut Call,
        id: &TreeId,
        cases: &[CaseId],
    ) -> Result<Arc<Tree>> {
        let tree = self.load(call, id).await?;
        let partial: Vec<_> =
            tree.heads.iter().filter(|head| is_partial(head)).map(|head| head.id).collect();
        if partial.is_empty() {
            return Ok(tree);
        }
        let mut runs = tree.evidence.runs().to_vec();
        for (run, result) in call.space.results_for(&partial, cases).await? {
            if let Ok(place) = runs.binary_search_by_key(&run, |run| run.id) {
                let run = &mut runs[place];
                if run.kind == RunKind::Browser && run.results.is_empty() {
                    run.harness = call.space.harness(run.id).await?;
                }
                run.results.push(result.observation);
            }
        }
        Ok(Arc::new(Tree {
            evidence: Evidence::new(id.clone(), tree.evidence.code, runs),
            alike: tree.alike.clone(),
            heads: tree.heads.clone(),
            trials: tree.trials.clone(),
        }))
    }

    /// The suites' runs with their results, and the other runs without.
    pub async fn load(&mut self, call: &mut Call, id: &TreeId) -> Result<Arc<Tree>> {
        if let Some(tree) = self.loaded.get(id) {
            return Ok(tree.clone());
        }
        let (code, alike, heads) = self.outline(call, id).await?;
        let (mut runs, mut trials) = (Vec::new(), Vec::new());
        for head in &heads {
            // Verifying the same code again and again must not make each verdict slower.
            let whole = matches!(head.kind, RunKind::Verify | RunKind::Base)
                && !heads.iter().any(|later| replaces(later, head));
            let (results, harness) = match head.kind {
                _ if whole => {
                    (call.space.results(head.id).await?, call.space.harness(head.id).await?)
                }
                RunKind::RedProof => (call.space.results(head.id).await?, Harness::new()),
                _ if is_partial(head) => (Vec::new(), Harness::new()),
                _ => (call.space.linked_results(head.id).await?, Harness::new()),
            };
            let results = results.into_iter().map(|record| record.observation);
            match head.kind {
                RunKind::RedProof => trials.extend(results.map(|result| (head.id, result))),
                _ => {
                    runs.push(Run { harness, results: results.collect(), ..without_results(head) })
                }
            }
        }

        let tree = Arc::new(Tree {
            evidence: Evidence::new(id.clone(), code, runs),
            alike,
            heads,
            trials,
        });
        if self.loaded.len() >= Self::KEPT {
            self.loaded.clear();
        }
        self.loaded.insert(id.clone(), tree.clone());
        Ok(tree)
    }
}

pub(crate) fn without_results(head: &RunHead) -> Run {
    Run {
        id: head.id,
        kind: head.kind,
        recorded_by: head.recorded_by,
        variant: head.variant.clone(),
        shard: head.shard,
        suites: head.suites.clone(),
        harness: Harness::new(),
        results: Vec::new(),
    }
}

/// Such a run is compared with nothing, so a story is concerned only with its own results in it.
fn is_partial(run: &RunHead) -> bool {
    !matches!(run.kind, RunKind::Verify | RunKind::Base | RunKind::RedProof)
}

/// Whether `later` did all that `earlier` did, wholly and on the same authority.
fn replaces(later: &RunHead, earlier: &RunHead) -> bool {
    let repeated = |name: &String| {
        later.suites.iter().any(|s| s.name == *name && s.ran && s.problem.is_none())
    };
    later.id > earlier.id
        && later.kind == earlier.kind
        && later.recorded_by == earlier.recorded_by
        && (later.shard, &later.variant) == (earlier.shard, &earlier.variant)
        && earlier.suites.iter().filter(|suite| suite.ran).all(|suite| repeated(&suite.name))
}
