//! Gathers commits, with what their changes show, for the workspace to judge.

use std::collections::{BTreeMap, BTreeSet};

use greenproof_api::{
    Client, Error, Result,
    exchange::{Briefing, CommitUpload, RangeCheck, RangeUpload},
};
use greenproof_core::{
    git::{Commit, CommitId},
    policy::Policy,
    trace::DiffFacts,
};

use crate::{
    config::Config,
    facts::Exemption,
    git::{FETCH_HISTORY, Repository, fields},
};

/// Checks that every commit of `range`, written `A..B`, is traced.
pub async fn check_range(
    repository: &Repository,
    client: &dyn Client,
    range: &str,
) -> Result<RangeCheck> {
    let Some((from, to)) = range.split_once("..").filter(|(_, to)| !to.starts_with('.')) else {
        return Err(Error::invalid(format!("`{range}` is not a range."))
            .hint("Write it as in origin/main..HEAD."));
    };
    let to = repository.commit(if to.is_empty() { "HEAD" } else { to })?;
    let mut revisions = vec![to.to_string()];
    // CI systems give zeros as the start of a push that made a new branch.
    if from.is_empty() || from.bytes().any(|digit| digit != b'0') {
        revisions
            .push(format!("^{}", repository.commit(if from.is_empty() { "HEAD" } else { from })?));
    }
    let range = rev_list(repository, &revisions)?;
    if repository.shallow_commits().iter().any(|cut| range.contains(cut)) {
        let message = "This clone is shallow, and the range reaches past the commits that it has.";
        return Err(Error::invalid(message).hint(FETCH_HISTORY));
    }
    let policy = client.briefing().await?.policy;
    let commits = uploads(repository, range.iter().cloned().collect(), &to, &policy)?;
    client.check_range(RangeUpload { range, commits }).await
}

/// The commits that a gate at `head` looks at, and those that show where its range ends.
pub(crate) fn since_last_release(
    repository: &Repository,
    head: &CommitId,
    briefing: &Briefing,
) -> Result<Vec<CommitUpload>> {
    let mut ids = BTreeSet::from([head.clone()]);
    if let Some(baseline) = &briefing.baseline {
        let since = baseline
            .commit
            .as_ref()
            .map(|id| repository.find_commit(id.as_str()))
            .transpose()?
            .flatten();
        let mut revisions = vec!["--boundary".to_owned(), head.to_string()];
        revisions.extend(since.iter().map(|since| format!("^{since}")));
        for line in repository.git(["rev-list"]).args(&revisions).line()?.lines() {
            match (line.strip_prefix('-'), &since) {
                // A branch that forked before the last release is known to end there only by this path.
                (Some(fork), Some(since)) => {
                    ids.extend(rev_list(
                        repository,
                        &["--ancestry-path".into(), format!("{fork}..{since}")],
                    )?);
                }
                _ => ids.extend(line.parse().ok()),
            }
        }
        if let Some(since) = since.filter(|since| since != head && ids.len() == 1) {
            ids.extend(rev_list(
                repository,
                &["--ancestry-path".into(), format!("{head}..{since}")],
            )?);
        }
    }
    uploads(repository, ids, head, &briefing.policy)
}

/// These commits, and those that they revert. `head`'s configuration says what is never exempt.
pub(crate) fn uploads(
    repository: &Repository,
    mut ids: BTreeSet<CommitId>,
    head: &CommitId,
    policy: &Policy,
) -> Result<Vec<CommitUpload>> {
    let listing = repository.list(&repository.tree_of(Some(head))?)?;
    let config = Config::of(repository, &listing).ok().flatten();
    let exemption = Exemption::new(policy, config.as_ref())?;
    let cut = repository.shallow_commits();

    let mut uploads = BTreeMap::new();
    while !ids.is_empty() {
        let raws = repository.read_objects(ids.iter().map(CommitId::as_str))?;
        let changes_code = changing_code(repository, &ids, &exemption)?;
        let mut reverted = BTreeSet::new();
        for raw in raws {
            let commit = Commit::parse(&raw)?;
            let mut diff = DiffFacts::default();
            // At the cut of a shallow clone, git shows a commit as if it had no parents.
            if !cut.contains(&commit.id) {
                if commit.parents.len() > 1 {
                    let own_changes = ["diff-tree", "--cc", "--no-commit-id", commit.id.as_str()];
                    diff.clean_merge = repository.git(own_changes).run()?.trim_ascii().is_empty();
                } else {
                    diff.exempt_under =
                        (!changes_code.contains(&commit.id)).then_some(exemption.id);
                    diff.reverts = exactly_reverted(repository, &commit, &raw)?;
                }
            }
            reverted.extend(diff.reverts.clone());
            uploads.insert(commit.id, CommitUpload { raw, diff });
        }
        ids = reverted.into_iter().filter(|id| !uploads.contains_key(id)).collect();
    }
    Ok(uploads.into_values().collect())
}

/// Those of the commits, merges aside, that change a path that is not exempt.
fn changing_code(
    repository: &Repository,
    ids: &BTreeSet<CommitId>,
    exemption: &Exemption,
) -> Result<BTreeSet<CommitId>> {
    let input: String = ids.iter().map(|id| format!("{id}\n")).collect();
    let output = repository
        .git(["diff-tree", "--stdin", "--root", "-r", "-z", "--no-renames"])
        .input(input)
        .run()?;
    let (mut fields, mut commit) = (fields(&output).map(String::from_utf8_lossy), None);
    let mut found = BTreeSet::new();
    // A commit's id, then for each file a field that begins with a colon and a field with its path.
    while let Some(field) = fields.next() {
        if !field.starts_with(':') {
            commit = field.parse::<CommitId>().ok();
        } else if fields.next().is_some_and(|path| !exemption.covers(&path)) {
            found.extend(commit.clone());
        }
    }
    Ok(found)
}

/// The commit that the message says it reverts, if its changes are that commit's backwards.
fn exactly_reverted(
    repository: &Repository,
    commit: &Commit,
    raw: &[u8],
) -> Result<Option<CommitId>> {
    let message = String::from_utf8_lossy(raw);
    let named = message.lines().find_map(|line| line.strip_prefix("This reverts commit "));
    let named = named.and_then(|rest| rest.split(|c: char| !c.is_ascii_hexdigit()).next());
    let (Some(name), Some(parent)) = (named.filter(|name| name.len() >= 7), commit.parents.first())
    else {
        return Ok(None);
    };
    let (Some(undone), Some(before)) =
        (repository.find_commit(name)?, repository.find_commit(&format!("{name}^"))?)
    else {
        return Ok(None);
    };
    let exact = changed_lines(repository, parent, &commit.id)?
        == changed_lines(repository, &undone, &before)?;
    Ok(exact.then_some(undone))
}

/// A patch without the line numbers and blob ids that other commits in between would shift.
fn changed_lines(repository: &Repository, from: &CommitId, to: &CommitId) -> Result<Vec<Vec<u8>>> {
    let diff = ["diff-tree", "-r", "-U0", "--binary", "--no-renames", from.as_str(), to.as_str()];
    let patch = repository.git(diff).run()?;
    let lines = patch
        .split(|&byte| byte == b'\n')
        .filter(|line| !line.starts_with(b"@@") && !line.starts_with(b"index "));
    Ok(lines.map(<[u8]>::to_vec).collect())
}

fn rev_list(repository: &Repository, revisions: &[String]) -> Result<Vec<CommitId>> {
    let listed = repository.git(["rev-list"]).args(revisions).line()?;
    Ok(listed.lines().map(str::parse).collect::<Result<_, _>>()?)
}
