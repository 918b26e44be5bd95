//! What each user works on, on each branch.

use std::collections::BTreeMap;

use greenproof_core::{Timestamp, git::CommitId, id::SpecRef};

use crate::{
    Counter, Result, Space,
    sql::{Row, values},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WorkRecord {
    pub actor: String,
    pub branch: String,
    pub subject: SpecRef,
    pub summary: String,
    /// It was started in a clone, so that no `start_commit` means that there was none.
    pub in_clone: bool,
    pub start_commit: Option<CommitId>,
    pub started_at: Timestamp,
    pub finished_at: Option<Timestamp>,
}

impl Space {
    pub async fn add_work(&mut self, work: &WorkRecord) -> Result<()> {
        let id = self.next(Counter::Work).await?;
        let WorkRecord { actor, branch, subject, summary, in_clone, start_commit, .. } = work;
        let row = values![
            id,
            actor,
            branch,
            subject,
            summary,
            in_clone,
            start_commit,
            work.started_at,
            work.finished_at
        ];
        self.insert("work_items", "", [row]).await
    }

    pub async fn active_work(&mut self, actor: &str, branch: &str) -> Result<Option<WorkRecord>> {
        let sql = "SELECT * FROM work_items
                   WHERE workspace = $1 AND actor = $2 AND branch = $3 AND finished_at IS NULL";
        self.first(sql, &[&actor, &branch], work).await
    }

    /// Returns the work that it ended.
    pub async fn finish_work(
        &mut self,
        actor: &str,
        branch: &str,
        now: Timestamp,
    ) -> Result<Option<WorkRecord>> {
        let sql = "UPDATE work_items SET finished_at = $4
                   WHERE workspace = $1 AND actor = $2 AND branch = $3 AND finished_at IS NULL
                   RETURNING *";
        self.first(sql, &[&actor, &branch, &now], work).await
    }

    /// All work there has been on any of these, oldest first.
    pub async fn work_on(&mut self, subjects: &[SpecRef]) -> Result<Vec<WorkRecord>> {
        let sql = "SELECT * FROM work_items WHERE workspace = $1 AND subject IN (…)";
        let numbered = |row: &Row| Ok((row.get::<u32>("id")?, work(row)?));
        Ok(BTreeMap::from_iter(self.all_in(sql, &[], subjects, numbered).await?)
            .into_values()
            .collect())
    }

    /// Everything that work was ever started on, on this branch.
    pub async fn subjects_of_branch(&mut self, branch: &str) -> Result<Vec<SpecRef>> {
        let sql = "SELECT DISTINCT subject FROM work_items WHERE workspace = $1 AND branch = $2";
        self.all(sql, &[&branch], |row| row.get("subject")).await
    }

    /// The work that was started in this period.
    pub async fn work_between(
        &mut self,
        since: Timestamp,
        until: Timestamp,
    ) -> Result<Vec<WorkRecord>> {
        let sql = "SELECT * FROM work_items WHERE workspace = $1 AND started_at BETWEEN $2 AND $3";
        self.all(sql, &[&since, &until], work).await
    }

    /// Everything that work was started on or that `verify` was run for.
    pub async fn started_subjects(&mut self) -> Result<Vec<SpecRef>> {
        let sql = "SELECT subject FROM work_items WHERE workspace = $1
                   UNION SELECT subject FROM run_subjects WHERE workspace = $1";
        self.all(sql, &[], |row| row.get("subject")).await
    }
}

fn work(row: &Row) -> Result<WorkRecord> {
    Ok(WorkRecord {
        actor: row.get("actor")?,
        branch: row.get("branch")?,
        subject: row.get("subject")?,
        summary: row.get("summary")?,
        in_clone: row.get("in_clone")?,
        start_commit: row.get("start_commit")?,
        started_at: row.get("started_at")?,
        finished_at: row.get("finished_at")?,
    })
}
