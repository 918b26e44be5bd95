//! Releases, and what was frozen when they shipped.

use greenproof_core::{
    Timestamp,
    gate::Removal,
    git::{CommitId, TreeId},
    id::{ReleaseId, StoryId},
};

use crate::{
    Counter, Result, Space,
    space::{if_given, paged},
    sql::{Row, values},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReleaseRecord {
    pub id: ReleaseId,
    pub name: String,
    pub stories: Vec<StoryId>,
    /// The stories that an agent took out.
    pub removals: Vec<Removal>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ShipmentRecord {
    pub at: Timestamp,
    pub by: String,
    pub commit: CommitId,
    pub tree: TreeId,
    pub override_reason: Option<String>,
    /// The signed bytes.
    pub statement: String,
    pub signature: String,
    pub public_key: String,
}

#[derive(Debug, Clone, Default)]
pub struct ReleaseFilter {
    pub id: Option<ReleaseId>,
    pub shipped: Option<bool>,
    pub newest_first: bool,
    pub after: Option<ReleaseId>,
    pub limit: Option<u32>,
}

impl Space {
    pub async fn put_release(&mut self, release: &ReleaseRecord) -> Result<()> {
        let ReleaseRecord { id, name, stories, removals } = release;
        let update = "ON CONFLICT (workspace, id) DO UPDATE SET name = excluded.name";
        self.insert("releases", update, [values![id, name]]).await?;
        self.execute("DELETE FROM release_stories WHERE workspace = $1 AND release_id = $2", &[id])
            .await?;
        let mut rows: Vec<_> =
            stories.iter().map(|story| values![id, story, None::<u32>]).collect();
        rows.extend(removals.iter().map(|removal| values![id, removal.story, removal.revision]));
        self.insert("release_stories", "", rows).await
    }

    pub async fn releases(&mut self, filter: &ReleaseFilter) -> Result<Vec<ReleaseRecord>> {
        let ReleaseFilter { id, shipped, newest_first, after, limit } = filter;
        let shipments = "(SELECT COUNT(*) FROM shipments
            WHERE workspace = $1 AND release_id = releases.id) = $3";
        let conditions = [
            if_given(id, 2, "id = $2"),
            if_given(shipped, 3, shipments),
            paged(after, 4, *newest_first),
        ];
        let sql =
            format!("SELECT * FROM releases WHERE workspace = $1 AND {}", conditions.join(" AND "));
        let (limit, head) =
            (limit.unwrap_or(u32::MAX), |row: &Row| Ok((row.get("id")?, row.get("name")?)));
        let heads = self.all(&sql, &[id, shipped, after, &limit], head).await?;
        let mut releases = Vec::new();
        for (id, name) in heads {
            let mut release = ReleaseRecord { id, name, stories: Vec::new(), removals: Vec::new() };
            let sql = "SELECT * FROM release_stories WHERE workspace = $1 AND release_id = $2 ORDER BY story";
            let read = |row: &Row| Ok((row.get("story")?, row.get("removal")?));
            for (story, removal) in self.all(sql, &[&id], read).await? {
                match removal {
                    Some(revision) => release.removals.push(Removal { story, revision }),
                    None => release.stories.push(story),
                }
            }
            releases.push(release);
        }
        Ok(releases)
    }

    pub async fn add_shipment(
        &mut self,
        release: ReleaseId,
        shipment: &ShipmentRecord,
    ) -> Result<()> {
        let number = self.next(Counter::Shipment).await?;
        let ShipmentRecord {
            at,
            by,
            commit,
            tree,
            override_reason,
            statement,
            signature,
            public_key,
        } = shipment;
        let row = values![
            release,
            number,
            at,
            by,
            commit,
            tree,
            override_reason,
            statement,
            signature,
            public_key
        ];
        self.insert("shipments", "", [row]).await
    }

    pub async fn shipment(&mut self, release: ReleaseId) -> Result<Option<ShipmentRecord>> {
        let sql = "SELECT * FROM shipments WHERE workspace = $1 AND release_id = $2";
        self.first(sql, &[&release], shipment).await
    }

    pub async fn last_shipment(&mut self) -> Result<Option<ShipmentRecord>> {
        let sql = "SELECT * FROM shipments WHERE workspace = $1 ORDER BY number DESC LIMIT 1";
        self.first(sql, &[], shipment).await
    }
}

fn shipment(row: &Row) -> Result<ShipmentRecord> {
    Ok(ShipmentRecord {
        at: row.get("shipped_at")?,
        by: row.get("shipped_by")?,
        commit: row.get("commit_id")?,
        tree: row.get("tree")?,
        override_reason: row.get("override_reason")?,
        statement: row.get("statement")?,
        signature: row.get("signature")?,
        public_key: row.get("public_key")?,
    })
}
