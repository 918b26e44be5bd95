//! What commits change. Each question is one git process, however many commits it is about.

use std::collections::{BTreeMap, BTreeSet};

use greenproof_api::{Error, Result};
use greenproof_core::git::CommitId;

use super::{Repository, fields};

impl Repository {
    /// The paths that each commit changes. For a merge, those that differ from every parent.
    pub(crate) fn changed_files(
        &self,
        ids: &BTreeSet<CommitId>,
    ) -> Result<BTreeMap<CommitId, Vec<String>>> {
        let output = self.for_each(["diff-tree", "--stdin", "--root", "-r", "-c", "-z"], ids)?;
        let (mut fields, mut commits) = (fields(&output).map(String::from_utf8_lossy), Vec::new());
        // A commit's id, then for each file a field that begins with a colon and one with its path.
        while let Some(field) = fields.next() {
            if !field.starts_with(':') {
                commits.push((field.parse()?, Vec::new()));
            } else if let Some((_, paths)) = commits.last_mut() {
                paths.extend(fields.next().map(String::from));
            }
        }
        Ok(commits.into_iter().collect())
    }

    /// Those of the merges that add nothing of their own.
    pub(crate) fn clean_merges<'a>(
        &self,
        merges: impl Iterator<Item = &'a CommitId>,
    ) -> Result<BTreeSet<CommitId>> {
        let output = self.for_each(["diff-tree", "--stdin", "--always", "--cc"], merges)?;
        let clean = patches(&output).into_iter().filter(|(_, lines)| lines.is_empty());
        Ok(clean.map(|(id, _)| id).collect())
    }

    /// The patch of each step from one commit to another, without the line numbers and blob ids
    /// that other commits in between would shift.
    pub(crate) fn changed_lines(&self, steps: &[(&CommitId, &CommitId)]) -> Result<Vec<Vec<u8>>> {
        // A second commit on a line stands in for the first one's parent.
        let lines = steps.iter().map(|(from, to)| format!("{to} {from}"));
        let output =
            self.for_each(["diff-tree", "--stdin", "--always", "-U0", "--binary"], lines)?;
        let steady = |(_, mut lines): (CommitId, Vec<&[u8]>)| {
            lines.retain(|line| !line.starts_with(b"@@") && !line.starts_with(b"index "));
            lines.join(&b'\n')
        };
        let patches: Vec<_> = patches(&output).into_iter().map(steady).collect();
        if patches.len() != steps.len() {
            return Err(Error::internal("`git diff-tree` left out a commit"));
        }
        Ok(patches)
    }

    /// The commit of each name, where there is one.
    pub(crate) fn find_commits(
        &self,
        names: impl Iterator<Item = String>,
    ) -> Result<Vec<Option<CommitId>>> {
        let names = names.map(|name| format!("{name}^{{commit}}"));
        let output = self.for_each(["cat-file", "--batch-check=%(objectname)"], names)?;
        Ok(String::from_utf8_lossy(&output).lines().map(|line| line.parse().ok()).collect())
    }

    /// Gives a command one item a line. Without items it is not run.
    pub(crate) fn for_each<const N: usize>(
        &self,
        command: [&str; N],
        items: impl IntoIterator<Item = impl ToString>,
    ) -> Result<Vec<u8>> {
        let input: String = items.into_iter().map(|item| item.to_string() + "\n").collect();
        if input.is_empty() {
            return Ok(Vec::new());
        }
        // Into a pipe, git would otherwise write once a commit.
        self.git(command).env("GIT_FLUSH", "0").input(input).run()
    }
}

/// Splits at the lines that are a commit's id. No line of a patch is: content has a prefix, and a
/// binary line is one character longer than a multiple of five.
fn patches(output: &[u8]) -> Vec<(CommitId, Vec<&[u8]>)> {
    let mut patches = Vec::new();
    for line in output.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()) {
        let is_id = matches!(line.len(), 40 | 64) && line.iter().all(u8::is_ascii_hexdigit);
        match is_id.then(|| String::from_utf8_lossy(line).parse().ok()).flatten() {
            Some(id) => patches.push((id, Vec::new())),
            None => patches.last_mut().into_iter().for_each(|(_, lines)| lines.push(line)),
        }
    }
    patches
}
