//! What the runs on one tree add up to.

mod coverage;

use std::collections::{BTreeMap, BTreeSet};

pub use self::coverage::Gap;
use crate::{
    git::TreeId,
    id::{CaseId, RunId},
    report::Outcome,
    run::{Harness, Link, Observation, RecordedBy, Run, RunKind, TestKey},
    spec::{Case, Execution},
    text::Fingerprint,
};

/// The runs on one tree, or on trees that differ from it only in exempt paths.
#[derive(Debug)]
pub struct Evidence {
    pub tree: TreeId,
    /// Equal for all those trees. A decision that holds for this code alone is made on it.
    pub code: Fingerprint,
    /// Oldest first.
    runs: Vec<Run>,
    /// For each case, the places in `runs` of the results that link to it.
    linked: BTreeMap<CaseId, Vec<(usize, usize)>>,
}

/// A result, with the run that holds it.
#[derive(Debug, Clone, Copy)]
pub struct Seen<'a> {
    pub run: &'a Run,
    pub result: &'a Observation,
}

/// The suites' results on a tree, from the runs that count.
#[derive(Debug, Default)]
pub struct Suites<'a> {
    pub tests: BTreeMap<&'a TestKey, Seen<'a>>,
    /// Files and packages that did not load.
    pub unloaded: BTreeMap<&'a TestKey, Seen<'a>>,
    pub gaps: Vec<Gap>,
    pub variants: BTreeSet<&'a str>,
    pub harness: Option<&'a Harness>,
    /// The newest of the runs. Without one, the suites have not run.
    pub last_run: Option<RunId>,
}

impl Evidence {
    pub fn new(tree: TreeId, code: Fingerprint, mut runs: Vec<Run>) -> Self {
        // A red proof is filed under the base's tree, but ran other tests than that tree's.
        runs.retain(|run| run.kind != RunKind::RedProof);
        runs.sort_by_key(|run| run.id);
        let mut linked = BTreeMap::<_, Vec<_>>::new();
        for (r, run) in runs.iter().enumerate() {
            for (i, result) in run.results.iter().enumerate() {
                result.links.iter().for_each(|l| linked.entry(l.case).or_default().push((r, i)));
            }
        }
        Self { tree, code, runs, linked }
    }

    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The results that link to a case, oldest first, without passes that no verdict may use.
    pub fn of_case(&self, case: CaseId) -> impl Iterator<Item = Seen<'_>> {
        let places = self.linked.get(&case).into_iter().flatten();
        places
            .map(|&(r, i)| Seen { run: &self.runs[r], result: &self.runs[r].results[i] })
            .filter(|seen| seen.run.kind.gives_passes() || seen.result.outcome.is_failure())
    }

    /// The result that decides each test of this version of the case.
    pub fn deciding_for(&self, case: &Case, minimum: RecordedBy) -> Vec<Seen<'_>> {
        let counting = self.of_case(case.id).filter(|Seen { run, result }| {
            result.links.contains(&Link { case: case.id, version: case.version })
                && run.recorded_by.counts(run.kind, case.execution, minimum)
        });
        deciding(counting).into_values().collect()
    }

    /// The suites as the subject of a verdict.
    pub fn suites(&self, minimum: RecordedBy) -> Suites<'_> {
        self.gather(minimum, |run| run.kind == RunKind::Verify)
    }

    /// The suites as what later code is compared with, in the given variants.
    pub fn suites_as_base(&self, minimum: RecordedBy, variants: &BTreeSet<&str>) -> Suites<'_> {
        let mut suites = self.gather(minimum, |run| {
            matches!(run.kind, RunKind::Verify | RunKind::Base)
                && variants.contains(run.variant.as_str())
        });
        suites.gaps.extend(variants.iter().filter(|v| !suites.variants.contains(*v)).map(
            |variant| Gap { suite: String::new(), variant: (*variant).to_owned(), problem: None },
        ));
        suites
    }

    /// Reports that count but are not whole: the last of each variant, if it has a problem.
    pub fn broken_imports(&self, minimum: RecordedBy) -> Vec<Gap> {
        let imports = self.counting(minimum).filter(|run| run.kind == RunKind::Import);
        coverage::gaps(&imports.collect::<Vec<_>>())
    }

    fn counting(&self, minimum: RecordedBy) -> impl Iterator<Item = &Run> {
        let counts =
            move |run: &&Run| run.recorded_by.counts(run.kind, Execution::Automated, minimum);
        self.runs.iter().filter(counts)
    }

    fn gather(&self, minimum: RecordedBy, wanted: impl Fn(&Run) -> bool) -> Suites<'_> {
        let runs: Vec<&Run> = self.counting(minimum).filter(|run| wanted(run)).collect();
        let all = || {
            runs.iter().flat_map(|&run| run.results.iter().map(move |result| Seen { run, result }))
        };
        // A file that did not load once is past, if its suite has run again since.
        let current = |seen: &Seen| !runs.iter().any(|later| repeats(later, seen));
        Suites {
            tests: deciding(all().filter(|seen| !seen.result.load_failure)),
            unloaded: deciding(all().filter(|seen| seen.result.load_failure).filter(current)),
            gaps: coverage::gaps(&runs),
            variants: runs.iter().map(|run| run.variant.as_str()).collect(),
            harness: runs.last().map(|run| &run.harness),
            last_run: runs.last().map(|run| run.id),
        }
    }
}

impl Suites<'_> {
    pub fn is_complete(&self) -> bool {
        self.last_run.is_some() && self.gaps.is_empty()
    }

    /// Whether a test of this suite that has no result is really gone.
    pub fn has_all_of(&self, suite: &str) -> bool {
        self.last_run.is_some() && !self.gaps.iter().any(|gap| gap.suite == suite)
    }
}

fn repeats(later: &Run, earlier: &Seen) -> bool {
    later.id > earlier.run.id
        && later.variant == earlier.run.variant
        && (later.shard == earlier.run.shard || later.shard.count != earlier.run.shard.count)
        && later.suites.iter().any(|suite| suite.ran && suite.name == earlier.result.key.suite)
}

/// The result that decides each test, of results given oldest first. Within a variant the last one
/// stands. Across variants a test must pass somewhere and fail nowhere.
pub fn deciding<'a>(results: impl Iterator<Item = Seen<'a>>) -> BTreeMap<&'a TestKey, Seen<'a>> {
    let mut last = BTreeMap::new();
    last.extend(results.map(|seen| ((&seen.result.key, seen.run.variant.as_str()), seen)));
    let weight = |seen: &Seen| match seen.result.outcome {
        Outcome::Skipped | Outcome::Blocked => 0,
        Outcome::Passed => 1,
        Outcome::Failed | Outcome::Errored => 2,
    };
    let mut tests: Vec<(&TestKey, Seen)> = Vec::with_capacity(last.len());
    for ((key, _), seen) in last {
        match tests.last_mut() {
            Some((previous, kept)) if *previous == key => {
                if weight(&seen) > weight(kept) {
                    *kept = seen;
                }
            }
            _ => tests.push((key, seen)),
        }
    }
    tests.into_iter().collect()
}
