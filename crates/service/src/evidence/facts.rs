//! Trees and commits.

use std::collections::BTreeMap;

use greenproof_api::{
    Error,
    exchange::{Briefing, CloneFacts, CommitUpload, RangeCheck, RangeUpload, TreeFacts},
};
use greenproof_core::{git::Commit, trace::Known};

use crate::{
    call::{Call, Handle},
    fault::Result,
    grading::{baseline, history},
};

pub(crate) struct Brief;

impl Handle for Brief {
    type Answer = Briefing;

    async fn handle(self, call: &mut Call) -> Result<Briefing> {
        Ok(Briefing { policy: call.space.policy().await?, baseline: baseline(call).await? })
    }
}

/// Trees and commits are facts of the repository and nobody's decision, so they are not logged.
impl Handle for CloneFacts {
    type Answer = ();

    async fn handle(self, call: &mut Call) -> Result<()> {
        for TreeFacts { tree, exemption, code } in &self.trees {
            call.space.add_tree(tree, *exemption, *code).await?;
        }
        call.space.put_commits(&read_commits(self.commits)?).await?;
        call.space.add_commit_details(&self.details).await?;
        call.space.abandon_commits(&self.abandoned).await?;

        let mut policy = call.space.policy().await?;
        if let (None, Some(branch)) = (&policy.default_branch, self.default_branch) {
            call.log("policy", format!("defaultBranch={branch}")).await?;
            policy.default_branch = Some(branch);
            call.space.set_policy(&policy).await?;
        }
        Ok(())
    }
}

impl Handle for RangeUpload {
    type Answer = RangeCheck;

    async fn handle(self, call: &mut Call) -> Result<RangeCheck> {
        let exemption = call.space.policy().await?.exemption();
        let history = history(call, read_commits(self.commits)?).await?;
        let mut untraced = Vec::new();
        for id in &self.range {
            let unsent =
                || Error::invalid(format!("Commit {id} is in the range, but was not sent."));
            untraced
                .extend(history.untraced(history.commits.get(id).ok_or_else(unsent)?, exemption));
        }
        Ok(RangeCheck { checked: self.range.len(), untraced })
    }
}

/// Each commit once.
fn read_commits(uploads: Vec<CommitUpload>) -> Result<Vec<Known>> {
    let mut commits = BTreeMap::new();
    for CommitUpload { raw, diff } in uploads {
        let commit = Commit::parse(&raw)?;
        commits.insert(commit.id.clone(), Known { commit, diff, traced_to: None });
    }
    Ok(commits.into_values().collect())
}
