//! What clones have reported about trees and commits.

use greenproof_core::{
    git::{Commit, CommitId, TreeId},
    id::SpecRef,
    text::Fingerprint,
    trace::{DiffFacts, Known},
};

use crate::{
    Result, Space,
    sql::{Joined, Row, values},
};

impl Space {
    /// The first report of a tree stands.
    pub async fn add_tree(
        &mut self,
        tree: &TreeId,
        exemption: Fingerprint,
        code: Fingerprint,
    ) -> Result<()> {
        self.insert("trees", crate::space::OR_IGNORE, [values![tree, exemption, code]]).await
    }

    /// The digest of a reported tree without its exempt paths.
    pub async fn code_of(
        &mut self,
        tree: &TreeId,
        exemption: Fingerprint,
    ) -> Result<Option<Fingerprint>> {
        let sql =
            "SELECT code AS value FROM trees WHERE workspace = $1 AND tree = $2 AND exemption = $3";
        self.value(sql, &[tree, &exemption]).await
    }

    pub async fn trees_with(&mut self, code: Fingerprint) -> Result<Vec<TreeId>> {
        let sql = "SELECT DISTINCT tree FROM trees WHERE workspace = $1 AND code = $2";
        self.all(sql, &[&code], |row| row.get("tree")).await
    }

    /// Stores distinct commits. What a person traced stays.
    pub async fn put_commits(&mut self, commits: &[Known]) -> Result<()> {
        let row = |Known { commit, diff, traced_to }: &Known| {
            let (parents, refs) = (Joined(commit.parents.clone()), Joined(commit.refs.clone()));
            let DiffFacts { exempt_under, clean_merge, reverts } = diff;
            values![
                commit.id,
                commit.tree,
                parents,
                commit.subject,
                refs,
                exempt_under,
                clean_merge,
                reverts,
                traced_to
            ]
        };
        let update =
            "ON CONFLICT (workspace, id) DO UPDATE SET exempt_under = excluded.exempt_under,
                      clean_merge = excluded.clean_merge, reverts = excluded.reverts";
        self.insert("commits", update, commits.iter().map(row).collect::<Vec<_>>()).await
    }

    pub async fn commits(&mut self, ids: &[CommitId]) -> Result<Vec<Known>> {
        self.all_in("SELECT * FROM commits WHERE workspace = $1 AND id IN (…)", ids, known).await
    }

    pub async fn all_commits(&mut self) -> Result<Vec<Known>> {
        self.all("SELECT * FROM commits WHERE workspace = $1", &[], known).await
    }

    pub async fn trace_commit(&mut self, id: &CommitId, to: SpecRef) -> Result<()> {
        let sql = "UPDATE commits SET traced_to = $3 WHERE workspace = $1 AND id = $2";
        self.execute(sql, &[id, &to]).await.map(drop)
    }
}

fn known(row: &Row) -> Result<Known> {
    Ok(Known {
        commit: Commit {
            id: row.get("id")?,
            tree: row.get("tree")?,
            parents: row.get::<Joined<_>>("parents")?.0,
            subject: row.get("subject")?,
            refs: row.get::<Joined<_>>("refs")?.0,
        },
        diff: DiffFacts {
            exempt_under: row.get("exempt_under")?,
            clean_merge: row.get("clean_merge")?,
            reverts: row.get("reverts")?,
        },
        traced_to: row.get("traced_to")?,
    })
}
