//! What lies behind a verdict and a gate.

use std::collections::{BTreeMap, BTreeSet};

use greenproof_api::{Page, ops::*};
use greenproof_core::{
    evidence::Seen,
    git::{Commit, CommitId, TreeId},
    id::{RunId, SpecRef},
    run::RedProof,
    trace::History,
    verdict::Verdict,
};
use greenproof_store::RunFilter;

use super::{release::release, run_reading::runs};
use crate::{
    attestation,
    call::{Call, Handle},
    fault::Result,
    grading::{Candidate, Grader, Judged, Subject, history, judge},
};

const MOST_TESTS: usize = 200;
const MOST_COMMITS: usize = 30;

impl Handle for GetEvidence {
    type Answer = Evidence;

    async fn handle(self, call: &mut Call) -> Result<Evidence> {
        let subject = Subject::load(call, self.story).await?;
        let mut grader = Grader::new(call).await?;
        let branch = grader.rules.policy.default_branch.clone();
        let tree = match self.tree {
            Some(tree) => Some(tree),
            None => grader.latest_tree(call, &subject, branch.as_deref()).await?,
        };
        let verdict = match self.story {
            // Whoever reads that a story needs a review has to find one to decide.
            SpecRef::Story(_) => grader.grade_and_settle(call, &subject, tree.as_ref()).await?,
            _ => grader.grade(call, &subject, tree.as_ref()).await?,
        };
        let verdict = verdict.verdict;
        let tests = match &tree {
            Some(tree) => deciding_tests(call, &mut grader, &subject, tree, &verdict).await?,
            None => Vec::new(),
        };
        let named = tests.iter().flat_map(|test| [Some(test.run), test.red_run]).flatten();
        let runs = runs(call, Vec::from_iter(BTreeSet::from_iter(named))).await?;
        Ok(Evidence { verdict, tests, runs })
    }
}

async fn deciding_tests(
    call: &mut Call,
    grader: &mut Grader,
    subject: &Subject,
    tree: &TreeId,
    verdict: &Verdict,
) -> Result<Vec<DecidingTest>> {
    let tree = grader.trees.load_for(call, tree, &subject.case_ids()).await?;
    let minimum = grader.rules.policy.minimum_evidence;
    // Both the cases and each one's tests are in the verdict's order.
    let graded = subject.cases.iter().zip(&verdict.cases).flat_map(|(case, graded)| {
        let results = tree.evidence.deciding_for(case, minimum).into_iter().zip(&graded.tests);
        results.map(|(seen, test)| (case.id, seen, test.red_proof))
    });
    let graded: Vec<_> = graded.take(MOST_TESTS).collect();
    let texts: BTreeSet<_> = graded.iter().map(|(_, seen, _)| seen.result.proof_key()).collect();
    let sources = call.space.sources(&Vec::from_iter(texts.clone())).await?;
    let proofs = grader.red_proofs(call, texts, &tree.alike).await?;

    let shown = |(case, Seen { run, result }, red_proof): (_, Seen, RedProof)| {
        let shape = result.text.and_then(|text| grader.rules.ledger.shapes.get(&text));
        let grown_from = shape.into_iter().flat_map(|shape| shape.earlier.iter().copied());
        let mut proofs =
            [result.proof_key()].into_iter().chain(grown_from).filter_map(|text| proofs.get(&text));
        DecidingTest {
            case,
            test: result.key.to_string(),
            status: result.outcome,
            message: result.message.clone(),
            run: run.id,
            red_proof,
            red_run: proofs.find(|(proof, _)| *proof == red_proof).map(|(_, run)| *run),
            text: result.text.and_then(|text| sources.get(&text)).cloned(),
        }
    };
    Ok(graded.into_iter().map(shown).collect())
}

impl Handle for ReleaseMatrix {
    type Answer = Matrix;

    async fn handle(self, call: &mut Call) -> Result<Matrix> {
        let release = release(call, self.release).await?;
        let Judged { gate, verdicts, .. } = match call.space.shipment(release.id).await? {
            Some(shipment) => attestation::frozen(&shipment.statement)?,
            None => {
                let candidate = Candidate::of(call, None, self.commit).await?;
                judge(call, &release, candidate).await?
            }
        };

        let history = history(call, Vec::new()).await?;
        let leading = match &gate.commit {
            Some(head) => history.range(None, head).commits,
            None => history.commits.values().collect(),
        };
        let mut naming = BTreeMap::<SpecRef, Vec<&Commit>>::new();
        for known in leading {
            history
                .refs(known)
                .into_iter()
                .for_each(|id| naming.entry(id).or_default().push(&known.commit));
        }
        let depths = ranks(&history, &BTreeMap::new());

        let mut stories = Vec::new();
        for verdict in verdicts {
            let refs = verdict.cases.iter().map(|case| case.id.into()).chain([verdict.story]);
            let mut commits: Vec<_> =
                refs.filter_map(|id| naming.get(&id)).flatten().copied().collect();
            commits.sort_by_key(|commit| (depths.get(&commit.id), &commit.id));
            commits.dedup();
            let title = match verdict.story {
                SpecRef::Story(id) => call.story(id).await?.title,
                other => Subject::load(call, other).await?.title,
            };
            stories.push(MatrixStory {
                title,
                verdict,
                commits: commits.into_iter().map(shown).collect(),
            });
        }
        Ok(Matrix { gate, stories })
    }
}

impl Handle for ListCommits {
    type Answer = Page<KnownCommit>;

    async fn handle(self, call: &mut Call) -> Result<Page<KnownCommit>> {
        let history = history(call, Vec::new()).await?;
        let recent =
            call.space.run_digests(&RunFilter { limit: Some(100), ..RunFilter::default() }).await?;
        let tested = recent.into_iter().rev().filter(|run| run.head.kind.gives_passes());
        let tested = tested.filter_map(|run| Some((run.head.tree?, run.head.id))).collect();
        let mut ranked: Vec<_> =
            ranks(&history, &tested).into_iter().map(|(id, rank)| (rank, id)).collect();
        ranked.sort();
        let ids: Vec<_> = history.commits.keys().cloned().collect();
        let abandoned = BTreeSet::from_iter(call.space.abandoned_commits(&ids).await?);
        ranked.retain(|(_, id)| !abandoned.contains(*id));
        let mut names = BTreeSet::<SpecRef>::new();
        if let Some(story) = self.story {
            names.insert(call.story(story).await?.id.into());
            let cases = call.space.cases_of(story).await?;
            names.extend(cases.iter().map(|case| SpecRef::Case(case.id)));
        }
        let newest = ranked.iter().rev().filter_map(|(_, id)| history.commits.get(id));
        let newest = newest.filter(|known| {
            names.is_empty() || history.refs(known).iter().any(|id| names.contains(id))
        });
        let items = newest.take(MOST_COMMITS).map(|known| shown(&known.commit)).collect();
        Ok(Page { items, next_cursor: None })
    }
}

/// Orders commits without trusting their dates: by the last run of a commit or its ancestors, then by
/// the length of its history. A commit always ranks above its parents.
fn ranks<'a>(
    history: &'a History,
    tested: &BTreeMap<TreeId, RunId>,
) -> BTreeMap<&'a CommitId, (Option<RunId>, usize)> {
    let mut ranks = BTreeMap::<_, (Option<RunId>, usize)>::new();
    let mut waiting: Vec<_> = history.commits.values().map(|known| &known.commit).collect();
    while let Some(commit) = waiting.pop() {
        let parents = commit.parents.iter().filter_map(|id| history.commits.get(id));
        if let Some(unranked) = parents.clone().find(|known| !ranks.contains_key(&known.commit.id))
        {
            waiting.extend([commit, &unranked.commit]);
            continue;
        }
        let own = (tested.get(&commit.tree).copied(), 0);
        let above = parents.filter_map(|known| ranks.get(&known.commit.id));
        let rank = above.fold(own, |rank, parent| (rank.0.max(parent.0), rank.1.max(parent.1 + 1)));
        ranks.insert(&commit.id, rank);
    }
    ranks
}

fn shown(Commit { id, tree, subject, .. }: &Commit) -> KnownCommit {
    KnownCommit { id: id.clone(), tree: tree.clone(), subject: subject.clone() }
}
