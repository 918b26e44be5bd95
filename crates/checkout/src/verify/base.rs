//! Which commit is the code before a story.

use std::collections::BTreeSet;

use greenproof_api::{
    Context, Error, Result,
    exchange::{Base, Plan, PlannedSubject},
};
use greenproof_core::{
    git::{CommitId, spec_refs},
    id::SpecRef,
};

use crate::git::{FETCH_HISTORY, Repository, fields, no_default_branch};

/// Each subject's base, in the plan's order. One that has shipped has none.
pub(super) fn bases(
    repository: &Repository,
    plan: &Plan,
    context: &Context,
) -> Result<Vec<(SpecRef, Option<Base>)>> {
    let mut commits = vec![None; plan.subjects.len()];
    if let Some(head) = &context.commit {
        match fork_point(repository, plan, context, head)? {
            Some(fork) => commits.fill(Some(fork)),
            None => {
                let traced = traced_commits(repository, head)?;
                for (commit, subject) in commits.iter_mut().zip(&plan.subjects) {
                    *commit = oldest_beginning(repository, subject, head, &traced)?;
                }
            }
        }
    }

    let mut bases = Vec::<(SpecRef, Option<Base>)>::new();
    for (subject, commit) in plan.subjects.iter().zip(commits) {
        let known =
            bases.iter().filter_map(|(_, base)| base.as_ref()).find(|base| base.commit == commit);
        let base = match known {
            _ if subject.shipped => None,
            Some(base) => Some(base.clone()),
            None => Some(Base { tree: repository.tree_of(commit.as_ref())?, commit }),
        };
        bases.push((subject.subject, base));
    }
    Ok(bases)
}

/// Where this branch left the default one. None on the default branch itself.
fn fork_point(
    repository: &Repository,
    plan: &Plan,
    context: &Context,
    head: &CommitId,
) -> Result<Option<CommitId>> {
    // A repository without a remote hides no branch, so one that it lacks does not exist.
    let has_remote = || Ok::<_, Error>(!repository.git(["remote"]).line()?.is_empty());
    let Some(default) = plan.briefing.policy.default_branch.as_deref() else {
        return if repository.hides_branches()? {
            Err(no_default_branch("main"))
        } else {
            Ok(None)
        };
    };
    if context.branch.as_deref() == Some(default) {
        return Ok(None);
    }
    let fork = match repository.branch_tip(default)? {
        Some(tip) => repository.merge_base(head, &tip)?,
        None if !repository.is_shallow() && has_remote()? => {
            return Err(no_default_branch(default));
        }
        None => None,
    };
    if fork.is_none() && repository.is_shallow() {
        let message =
            format!("This clone is shallow, and does not reach back to where it left {default}.");
        return Err(Error::invalid(message).hint(FETCH_HISTORY));
    }
    // CI checks out the default branch's commits with HEAD detached.
    Ok(fork.filter(|fork| fork != head || context.branch.as_deref() != Some("HEAD")))
}

/// A commit that names something, by its first parent.
struct Traced {
    parent: Option<CommitId>,
    refs: Vec<SpecRef>,
}

/// Oldest first.
fn traced_commits(repository: &Repository, head: &CommitId) -> Result<Vec<Traced>> {
    let log = [
        "log",
        "-z",
        "--reverse",
        "--topo-order",
        "--no-show-signature",
        "-i",
        "--grep=Spec-Ref",
        "--format=.%P%n%B",
    ];
    let output = repository.git(log).args([head.as_str(), "--"]).run()?;
    let traced = |entry: &[u8]| {
        let entry = String::from_utf8_lossy(&entry[1..]);
        let (parents, message) = entry.split_once('\n').unwrap_or((&entry, ""));
        Traced {
            parent: parents.split(' ').next().and_then(|id| id.parse().ok()),
            refs: spec_refs(message),
        }
    };
    Ok(fields(&output).map(traced).collect())
}

/// On the default branch, committing must not move the base: so it is the oldest point at which the
/// story is known to have been under way. None for the time before the first commit.
fn oldest_beginning(
    repository: &Repository,
    subject: &PlannedSubject,
    head: &CommitId,
    traced: &[Traced],
) -> Result<Option<CommitId>> {
    let first = traced.iter().find(|commit| commit.refs.iter().any(|id| subject.refs.contains(id)));
    let beginnings: BTreeSet<_> =
        subject.beginnings.iter().chain(first.map(|commit| &commit.parent)).collect();
    let mut oldest = head.clone();
    for beginning in beginnings {
        let Some(commit) = beginning else { return Ok(None) };
        // A commit that was amended or rebased away stands for what it still shares with HEAD.
        if *commit != oldest {
            oldest = repository.merge_base(&oldest, commit)?.unwrap_or(oldest);
        }
    }
    Ok(Some(oldest))
}
