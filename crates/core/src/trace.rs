//! Which commits are traced to the spec, and which lie between two others.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    git::{Commit, CommitId},
    id::SpecRef,
    text::Fingerprint,
};

/// The commits that a workspace has heard of.
#[derive(Debug, Default)]
pub struct History {
    pub commits: BTreeMap<CommitId, Known>,
    /// The stories, cases and defects that exist, of those that the commits name.
    pub existing: BTreeSet<SpecRef>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Known {
    pub commit: Commit,
    pub diff: DiffFacts,
    /// What a person traced it to afterwards.
    pub traced_to: Option<SpecRef>,
}

/// What a clone saw in a commit's changes, which the commit object does not hold.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DiffFacts {
    /// It changes only paths that are exempt under this [`exemption`](crate::policy::Policy::exemption).
    pub exempt_under: Option<Fingerprint>,
    /// It is a merge that adds nothing of its own.
    pub clean_merge: bool,
    /// It undoes this commit exactly.
    pub reverts: Option<CommitId>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Untraced {
    pub sha: CommitId,
    pub subject: String,
    pub reason: String,
}

/// The commits that lead to one and not to another.
#[derive(Debug, Default)]
pub struct Range<'a> {
    pub commits: Vec<&'a Known>,
    /// Commits of the range that were never sent, beyond which nothing can be checked.
    pub missing: Vec<CommitId>,
}

impl History {
    /// As git's `since..head`.
    pub fn range(&self, since: Option<&CommitId>, head: &CommitId) -> Range<'_> {
        let excluded = self.reach(since, &BTreeSet::new());
        let mut range = Range::default();
        for id in self.reach(Some(head), &excluded) {
            match self.commits.get(id) {
                Some(known) => range.commits.push(known),
                None => range.missing.push(id.clone()),
            }
        }
        range
    }

    fn reach<'a>(
        &'a self,
        start: Option<&'a CommitId>,
        excluded: &BTreeSet<&CommitId>,
    ) -> BTreeSet<&'a CommitId> {
        let mut seen = BTreeSet::new();
        let mut waiting = Vec::from_iter(start);
        while let Some(id) = waiting.pop() {
            if !excluded.contains(id) && seen.insert(id) {
                waiting.extend(self.commits.get(id).iter().flat_map(|known| &known.commit.parents));
            }
        }
        seen
    }

    /// What the commit itself is work on.
    pub fn refs(&self, known: &Known) -> Vec<SpecRef> {
        let named = known.commit.refs.iter().chain(&known.traced_to);
        named.filter(|subject| self.existing.contains(subject)).copied().collect()
    }

    pub fn untraced(&self, known: &Known, exemption: Fingerprint) -> Option<Untraced> {
        // A revert inherits from the commit that it undoes, which may be a revert itself.
        let undone = |known: &&Known| self.commits.get(known.diff.reverts.as_ref()?);
        let mut chain = std::iter::successors(Some(known), undone).take(self.commits.len() + 1);
        let clean_merge = known.diff.clean_merge && known.commit.parents.len() > 1;
        if clean_merge
            || known.diff.exempt_under == Some(exemption)
            || chain.any(|known| !self.refs(known).is_empty())
        {
            return None;
        }
        let reason = match (known.commit.refs.first(), &known.diff.reverts) {
            (Some(unknown), _) => format!("It names {unknown}, which does not exist."),
            (None, Some(undone)) => format!("It reverts {}, which is not traced.", undone.short()),
            (None, None) if known.commit.parents.len() > 1 => {
                "It is a merge with changes of its own, and has no `Spec-Ref:` line.".to_owned()
            }
            (None, None) => "It has no `Spec-Ref:` line with a story, case or defect.".to_owned(),
        };
        Some(Untraced {
            sha: known.commit.id.clone(),
            subject: known.commit.subject.clone(),
            reason,
        })
    }
}
