//! git's `commit-msg` and `post-commit`.

use std::{collections::BTreeSet, env, fs, path::PathBuf};

use greenproof_api::{Client, Result, exchange::RangeUpload, ops::WorkStatus};
use greenproof_core::git::CommitId;

pub use super::message::Message;
use super::{amend::is_amending, way_forward};
use crate::{Repository, history, trace};

#[derive(Debug, PartialEq, Eq)]
pub enum Ruling {
    Pass,
    AddTrailer(String),
    Refuse(String),
}

/// Rules on the commit in progress.
pub async fn rule(
    repository: &Repository,
    client: &dyn Client,
    status: &WorkStatus,
    message: &Message,
) -> Result<Ruling> {
    let trailer = status.trailer_line.as_ref().filter(|_| message.wants_trailer());
    let names_the_work = status.work_item.iter().any(|work| message.refs().contains(&work.r#ref));
    let may_refuse = status.policy.spec_enforcement && message.has_words && !names_the_work;
    // A merge or a revert may be traced as it is, and is then no part of the work at hand.
    let may_inherit = || {
        !merged(repository).is_empty()
            || history::said_to_revert(&String::from_utf8_lossy(&message.text)).is_some()
    };
    match trailer {
        Some(line) if !may_inherit() => return Ok(Ruling::AddTrailer(line.clone())),
        None if !may_refuse => return Ok(Ruling::Pass),
        _ => {}
    }

    // The range check judges a likeness of the commit, so the two cannot disagree.
    let likeness = likeness(repository, message)?;
    let commits =
        history::uploads(repository, [likeness.clone()].into(), &likeness, &status.policy)?;
    let mut check = client.check_range(RangeUpload { range: vec![likeness], commits }).await?;
    Ok(match (check.untraced.pop(), trailer) {
        (None, _) => Ruling::Pass,
        (Some(_), Some(line)) => Ruling::AddTrailer(line.clone()),
        (Some(untraced), None) => {
            let next = match &status.trailer_line {
                Some(line) => format!("The line for your work on this branch is `{line}`."),
                None => format!(
                    "Add a line such as `Spec-Ref: US-0001`, or declare your work and it is added \
                     for you.\n{}",
                    way_forward(status.branch.as_deref().unwrap_or("HEAD"))
                ),
            };
            Ruling::Refuse(format!("This commit is not traced. {} {next}", untraced.reason))
        }
    })
}

/// An unreferenced commit with the tree, parents and message that git is about to commit.
fn likeness(repository: &Repository, message: &Message) -> Result<CommitId> {
    let tree = repository.staged(env::var_os("GIT_INDEX_FILE").map(PathBuf::from))?;
    let parents = match repository.head()? {
        Some(_) if is_amending(repository) => {
            repository.git(["rev-parse", "HEAD^@"]).line()?.lines().map(String::from).collect()
        }
        head => Vec::from_iter(head.iter().map(CommitId::to_string).chain(merged(repository))),
    };
    let identity = ["-c", "user.name=Greenproof", "-c", "user.email=greenproof@localhost"];
    let git = repository.git(identity).args(["commit-tree", "--no-gpg-sign", tree.as_str()]);
    let git = git.args(parents.iter().flat_map(|parent| ["-p", parent]));
    Ok(git.input(message.text.clone()).line()?.parse()?)
}

/// The commits that are being merged.
fn merged(repository: &Repository) -> Vec<String> {
    let heads = fs::read_to_string(repository.worktree().git_dir.join("MERGE_HEAD"));
    heads.unwrap_or_default().lines().map(String::from).collect()
}

/// Tells the workspace of the commit that was just made, and of the one that it replaced.
pub async fn report(repository: &Repository, client: &dyn Client) -> Result<()> {
    let before = BTreeSet::from_iter(repository.find_commit("HEAD@{1}")?);
    let gone = trace::unreachable(repository, before)?;
    trace::report(repository, client, BTreeSet::from_iter(repository.head()?), gone).await
}
