//! Releases, and what was frozen when they shipped.

use greenproof_core::{
    Timestamp,
    gate::{Part, Removal},
    git::{CommitId, TreeId},
    id::{CaseId, FlowId, PlanId, ReleaseId, StoryId},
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
    pub plans: Vec<PlanId>,
    pub flows: Vec<FlowId>,
    /// What an agent took out.
    pub removals: Vec<Removal>,
}

impl ReleaseRecord {
    pub fn parts(&self) -> impl Iterator<Item = Part> {
        let stories = self.stories.iter().copied().map(Part::Story);
        let plans = self.plans.iter().copied().map(Part::Plan);
        stories.chain(plans).chain(self.flows.iter().copied().map(Part::Flow))
    }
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
        let ReleaseRecord { id, name, removals, .. } = release;
        let update = "ON CONFLICT (workspace, id) DO UPDATE SET name = excluded.name";
        self.insert("releases", update, [values![id, name]]).await?;
        for table in ["release_stories", "release_plans", "release_flows"] {
            let sql = format!("DELETE FROM {table} WHERE workspace = $1 AND release_id = $2");
            self.execute(&sql, &[id]).await?;
        }

        let removed = removals.iter().map(|removal| (removal.what, Some(removal.revision)));
        let [mut story_rows, mut plan_rows, mut flow_rows] = [const { Vec::new() }; 3];
        for (part, removal) in release.parts().map(|part| (part, None)).chain(removed) {
            match part {
                Part::Story(story) => story_rows.push(values![id, story, removal]),
                Part::Flow(flow) => flow_rows.push(values![id, flow, removal]),
                Part::Plan(plan) => plan_rows.push(values![id, plan, WHOLE_PLAN, removal]),
                Part::Case(plan, case) => plan_rows.push(values![id, plan, case, removal]),
            }
        }
        self.insert("release_stories", "", story_rows).await?;
        self.insert("release_flows", "", flow_rows).await?;
        self.insert("release_plans", "", plan_rows).await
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
            let from = |table, order| {
                format!(
                    "SELECT * FROM {table} WHERE workspace = $1 AND release_id = $2 ORDER BY {order}"
                )
            };
            let story = |row: &Row| Ok((Part::Story(row.get("story")?), row.get("removal")?));
            let mut parts = self.all(&from("release_stories", "story"), &[&id], story).await?;
            parts.extend(
                self.all(&from("release_plans", "plan, case_id"), &[&id], plan_part).await?,
            );

            let flow = |row: &Row| Ok((Part::Flow(row.get("flow")?), row.get("removal")?));
            parts.extend(self.all(&from("release_flows", "flow"), &[&id], flow).await?);

            let (stories, plans, flows, removals) = Default::default();
            let mut release = ReleaseRecord { id, name, stories, plans, flows, removals };
            for part in parts {
                match part {
                    (what, Some(revision)) => release.removals.push(Removal { what, revision }),
                    (Part::Flow(flow), None) => release.flows.push(flow),
                    (Part::Story(story), None) => release.stories.push(story),
                    (Part::Plan(plan) | Part::Case(plan, _), None) => release.plans.push(plan),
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

    pub async fn shipments(&mut self) -> Result<Vec<ShipmentRecord>> {
        self.all("SELECT * FROM shipments WHERE workspace = $1", &[], shipment).await
    }

    pub async fn last_shipment(&mut self) -> Result<Option<ShipmentRecord>> {
        let sql = "SELECT * FROM shipments WHERE workspace = $1 ORDER BY number DESC LIMIT 1";
        self.first(sql, &[], shipment).await
    }
}

const WHOLE_PLAN: CaseId = CaseId(0);

fn plan_part(row: &Row) -> Result<(Part, Option<u32>)> {
    let part = match (row.get("plan")?, row.get("case_id")?) {
        (plan, WHOLE_PLAN) => Part::Plan(plan),
        (plan, case) => Part::Case(plan, case),
    };
    Ok((part, row.get("removal")?))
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
