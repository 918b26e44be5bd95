//! The commits of a release's stories, and the newest of all.

use std::collections::{BTreeMap, BTreeSet};

use greenproof_api::{Page, ops::*};
use greenproof_core::{
    git::{Commit, CommitId, TreeId},
    id::{RunId, SpecRef},
    trace::Known,
    verdict::Verdict,
};
use greenproof_store::{Counter, RunFilter};

use super::release::release;
use crate::{
    attestation,
    call::{Call, Handle},
    fault::Result,
    grading::{Candidate, Judged, Subject, history, judge},
};

const MOST_COMMITS: usize = 30;
/// The newest commits are looked for among so many that arrived last.
const LAST_ARRIVALS: u32 = 500;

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

        let refs = |verdict: &Verdict| {
            Vec::from_iter(verdict.cases.iter().map(|case| case.id.into()).chain([verdict.story]))
        };
        let all_refs = Vec::from_iter(verdicts.iter().flat_map(refs));
        let mut naming = call.space.commits_naming(&all_refs).await?;
        if let (Some(head), Some(&first)) = (&gate.commit, naming.keys().next()) {
            let last = call.space.place_of(head).await?.unwrap_or(0);
            let commits = call.space.commits_placed(first..=last).await?;
            let history = history::of(call, commits).await?;
            let leading = history.range(None, head).commits;
            let leading = BTreeSet::from_iter(leading.iter().map(|known| &known.commit.id));
            naming.retain(|_, known| leading.contains(&known.commit.id));
        }

        let mut stories = Vec::new();
        for verdict in verdicts {
            let own = BTreeSet::from_iter(refs(&verdict));
            let commits = naming.values().filter(|known| names_one(known, &own));
            let commits = commits.map(|known| shown(&known.commit)).collect();
            let title = match verdict.story {
                SpecRef::Story(id) => call.story(id).await?.title,
                other => Subject::load(call, other).await?.title,
            };
            stories.push(MatrixStory { title, verdict, commits });
        }
        Ok(Matrix { gate, stories })
    }
}

fn names_one(known: &Known, subjects: &BTreeSet<SpecRef>) -> bool {
    known.commit.refs.iter().chain(&known.traced_to).any(|id| subjects.contains(id))
}

impl Handle for ListCommits {
    type Answer = Page<KnownCommit>;

    async fn handle(self, call: &mut Call) -> Result<Page<KnownCommit>> {
        let mut oldest_first = last_commits(call).await?;
        if let Some(story) = self.story {
            let refs = Subject::load(call, story.into()).await?.refs();
            let naming = call.space.commits_naming(&refs).await?.into_values();
            let refs = BTreeSet::from_iter(refs);
            let mut own = Vec::from_iter(naming.filter(|known| names_one(known, &refs)));
            let ranks = BTreeMap::from_iter(oldest_first.iter().map(|commit| &commit.id).zip(0..));
            own.sort_by_key(|known| ranks.get(&known.commit.id));
            oldest_first = own.iter().map(|known| shown(&known.commit)).collect();
        }
        let ids = Vec::from_iter(oldest_first.iter().map(|commit| commit.id.clone()));
        let abandoned = BTreeSet::from_iter(call.space.abandoned_commits(&ids).await?);
        let newest = oldest_first.into_iter().rev().filter(|c| !abandoned.contains(&c.id));
        Ok(Page { items: newest.take(MOST_COMMITS).collect(), next_cursor: None })
    }
}

/// Oldest first.
async fn last_commits(call: &mut Call) -> Result<Vec<KnownCommit>> {
    let first = call.space.last(Counter::Commit).await?.saturating_sub(LAST_ARRIVALS);
    let commits = call.space.commits_placed(first..=u32::MAX).await?;
    let recent =
        call.space.run_digests(&RunFilter { limit: Some(100), ..RunFilter::default() }).await?;
    let tested = recent.into_iter().rev().filter(|run| run.head.kind.gives_passes());
    let tested: BTreeMap<TreeId, RunId> =
        tested.filter_map(|run| Some((run.head.tree?, run.head.id))).collect();

    // Without trusting their dates: by the last run of a commit or its ancestors, then by the
    // length of its history.
    let mut ranks = BTreeMap::<&CommitId, (Option<RunId>, usize)>::new();
    for Known { commit, .. } in &commits {
        let own = (tested.get(&commit.tree).copied(), 0);
        let above = commit.parents.iter().filter_map(|id| ranks.get(id));
        let rank = above.fold(own, |rank, parent| (rank.0.max(parent.0), rank.1.max(parent.1 + 1)));
        ranks.insert(&commit.id, rank);
    }
    let mut ranked = Vec::from_iter(commits.iter().map(|known| &known.commit));
    ranked.sort_by_key(|commit| ranks.get(&commit.id));
    Ok(ranked.into_iter().map(shown).collect())
}

fn shown(Commit { id, tree, subject, .. }: &Commit) -> KnownCommit {
    KnownCommit { id: id.clone(), tree: tree.clone(), subject: subject.clone() }
}
