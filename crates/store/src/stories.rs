//! Features, stories, and the wordings that are protected from agents' changes.

use greenproof_core::{
    id::{FeatureId, SpecRef, StoryId},
    spec::{Feature, Story},
    text::Fingerprint,
};

use crate::{
    Result, Space,
    space::OR_IGNORE,
    sql::{Row, values},
};

impl Space {
    pub async fn add_feature(&mut self, feature: &Feature) -> Result<()> {
        let Feature { id, parent, title, description } = feature;
        self.insert("features", "", [values![id, parent, title, description]]).await
    }

    pub async fn feature(&mut self, id: FeatureId) -> Result<Option<Feature>> {
        self.first("SELECT * FROM features WHERE workspace = $1 AND id = $2", &[&id], feature).await
    }

    pub async fn features(
        &mut self,
        parent: Option<FeatureId>,
        after: FeatureId,
    ) -> Result<Vec<Feature>> {
        let sql = "SELECT * FROM features
                   WHERE workspace = $1 AND ($2 IS NULL OR parent = $2) AND id > $3 ORDER BY id";
        self.all(sql, &[&parent, &after], feature).await
    }

    pub async fn put_story(&mut self, story: &Story) -> Result<()> {
        let Story { id, feature, kind, title, description, by_person, protected, shipped, retired } =
            story;
        let row =
            values![id, feature, kind, title, description, by_person, protected, shipped, retired];
        let update = "ON CONFLICT (workspace, id) DO UPDATE SET feature = excluded.feature,
                      title = excluded.title, description = excluded.description,
                      by_person = excluded.by_person, protected = excluded.protected,
                      shipped = excluded.shipped, retired = excluded.retired";
        self.insert("stories", update, [row]).await
    }

    pub async fn story(&mut self, id: StoryId) -> Result<Option<Story>> {
        self.first("SELECT * FROM stories WHERE workspace = $1 AND id = $2", &[&id], story).await
    }

    pub async fn stories(
        &mut self,
        feature: Option<FeatureId>,
        after: StoryId,
        limit: u32,
    ) -> Result<Vec<Story>> {
        let sql = "SELECT * FROM stories WHERE workspace = $1 AND ($2 IS NULL OR feature = $2)
                   AND id > $3 ORDER BY id LIMIT $4";
        self.all(sql, &[&feature, &after, &limit], story).await
    }

    pub async fn protect_stories(&mut self, ids: &[StoryId]) -> Result<()> {
        let sql =
            "UPDATE stories SET protected = 1 WHERE workspace = $1 AND protected = 0 AND id IN (…)";
        self.all_in(sql, ids, |_| Ok(())).await.map(drop)
    }

    /// Keeps what `subject` said, unless an earlier wording of it is kept for `owner`.
    pub async fn keep_wording(
        &mut self,
        owner: SpecRef,
        subject: SpecRef,
        was: Fingerprint,
    ) -> Result<()> {
        self.insert("protected_wordings", OR_IGNORE, [values![owner, subject, was]]).await
    }

    pub async fn forget_wording(&mut self, owner: SpecRef, subject: SpecRef) -> Result<()> {
        let sql =
            "DELETE FROM protected_wordings WHERE workspace = $1 AND owner = $2 AND subject = $3";
        self.execute(sql, &[&owner, &subject]).await.map(drop)
    }

    /// The wordings kept for `owner`, by subject.
    pub async fn wordings_kept_for(
        &mut self,
        owner: SpecRef,
    ) -> Result<Vec<(SpecRef, Fingerprint)>> {
        let sql =
            "SELECT * FROM protected_wordings WHERE workspace = $1 AND owner = $2 ORDER BY subject";
        self.all(sql, &[&owner], |row| Ok((row.get("subject")?, row.get("fingerprint")?))).await
    }

    /// The wordings kept of `subject`, by owner.
    pub async fn wordings_kept_of(
        &mut self,
        subject: SpecRef,
    ) -> Result<Vec<(SpecRef, Fingerprint)>> {
        let sql =
            "SELECT * FROM protected_wordings WHERE workspace = $1 AND subject = $2 ORDER BY owner";
        self.all(sql, &[&subject], |row| Ok((row.get("owner")?, row.get("fingerprint")?))).await
    }
}

fn feature(row: &Row) -> Result<Feature> {
    Ok(Feature {
        id: row.get("id")?,
        parent: row.get("parent")?,
        title: row.get("title")?,
        description: row.get("description")?,
    })
}

fn story(row: &Row) -> Result<Story> {
    Ok(Story {
        id: row.get("id")?,
        feature: row.get("feature")?,
        kind: row.get("kind")?,
        title: row.get("title")?,
        description: row.get("description")?,
        by_person: row.get("by_person")?,
        protected: row.get("protected")?,
        shipped: row.get("shipped")?,
        retired: row.get("retired")?,
    })
}
