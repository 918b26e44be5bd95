use greenproof_core::Timestamp;

use crate::{Result, Space, sql::values};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ActivityRecord {
    pub id: u32,
    pub at: Timestamp,
    pub actor: String,
    pub role: String,
    pub agent: Option<String>,
    pub process: Option<String>,
    pub operation: String,
    pub subject: String,
    pub summary: String,
}

impl Space {
    pub async fn add_activity(&mut self, entry: ActivityRecord) -> Result<()> {
        let ActivityRecord { id, at, actor, role, agent, process, operation, subject, summary } =
            entry;
        let row = values![id, at, actor, role, agent, process, operation, subject, summary];
        self.insert("activity", "", [row]).await
    }

    /// Newest first.
    pub async fn activity(
        &mut self,
        subject: Option<String>,
        before: u32,
        limit: u32,
    ) -> Result<Vec<ActivityRecord>> {
        let sql = "SELECT * FROM activity
                   WHERE workspace = $1 AND ($2 IS NULL OR subject = $2) AND id < $3
                   ORDER BY id DESC LIMIT $4";
        self.all(sql, &[&subject, &before, &limit], |row| {
            Ok(ActivityRecord {
                id: row.get("id")?,
                at: row.get("at")?,
                actor: row.get("actor")?,
                role: row.get("role")?,
                agent: row.get("agent")?,
                process: row.get("process")?,
                operation: row.get("operation")?,
                subject: row.get("subject")?,
                summary: row.get("summary")?,
            })
        })
        .await
    }
}
