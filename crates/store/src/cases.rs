//! Cases and their immutable versions.

use std::collections::BTreeMap;

use greenproof_core::{
    id::{CaseId, StoryId},
    run::Link,
    spec::{Case, Step},
};

use crate::{
    Counter, Result, Space,
    sql::{Row, ToSql, values},
};

/// Which of the cases that are not archived.
#[derive(Debug, Clone, Default)]
pub struct CaseFilter {
    pub story: Option<StoryId>,
    pub tag: Option<String>,
    /// All must occur, in any letter case.
    pub words: Vec<String>,
    pub after: Option<CaseId>,
    pub limit: Option<u32>,
}

impl Space {
    /// Stores each as a new version, and makes it the current one.
    pub async fn add_case_versions(&mut self, cases: &[Case]) -> Result<()> {
        let revision = self.next(Counter::Revision).await?;
        let (mut heads, mut versions, mut steps, mut tags, mut globs) =
            (vec![], vec![], vec![], vec![], vec![]);
        for case in cases {
            let Case {
                id,
                version,
                story,
                title,
                preconditions,
                execution,
                priority,
                archived,
                ..
            } = case;
            heads.push(values![id, version, story, archived, case.by_person, search_text(case)]);
            versions.push(values![
                id,
                version,
                revision,
                story,
                title,
                preconditions,
                execution,
                priority,
                archived,
                case.by_person
            ]);
            let each_step = case.steps.iter().enumerate();
            steps.extend(
                each_step.map(|(i, step)| values![id, version, i, step.action, step.expected]),
            );
            let each_tag = case.tags.iter().enumerate();
            tags.extend(each_tag.map(|(i, tag)| values![id, version, i, tag, tag.to_lowercase()]));
            globs.extend(
                case.test_ids.iter().enumerate().map(|(i, glob)| values![id, version, i, glob]),
            );
        }
        let update = "ON CONFLICT (workspace, id) DO UPDATE SET version = excluded.version,
                      story = excluded.story, archived = excluded.archived,
                      protected = cases.protected | excluded.protected, search_text = excluded.search_text";
        self.insert("cases", update, heads).await?;
        self.insert("case_versions", "", versions).await?;
        self.insert("case_steps", "", steps).await?;
        self.insert("case_tags", "", tags).await?;
        self.insert("case_test_ids", "", globs).await
    }

    /// The current versions of those that exist, by id.
    pub async fn cases(&mut self, ids: &[CaseId]) -> Result<Vec<Case>> {
        let current = |table: &str, order: &str| {
            format!(
                "SELECT t.* FROM cases JOIN {table} t ON t.workspace = cases.workspace
                 AND t.case_id = cases.id AND t.version = cases.version
                 WHERE cases.workspace = $1 AND cases.id IN (…) ORDER BY t.{order}"
            )
        };
        let found = self.all_in(&current("case_versions", "case_id"), ids, case).await?;
        let mut cases: BTreeMap<CaseId, Case> =
            found.into_iter().map(|case| (case.id, case)).collect();

        let step = |row: &Row| {
            Ok((
                row.get("case_id")?,
                Step { action: row.get("action")?, expected: row.get("expected")? },
            ))
        };
        for (id, step) in self.all_in(&current("case_steps", "position"), ids, step).await? {
            cases.entry(id).and_modify(|case| case.steps.push(step));
        }
        let word = |column| move |row: &Row| Ok((row.get("case_id")?, row.get(column)?));
        for (id, tag) in self.all_in(&current("case_tags", "position"), ids, word("tag")).await? {
            cases.entry(id).and_modify(|case| case.tags.push(tag));
        }
        for (id, glob) in
            self.all_in(&current("case_test_ids", "position"), ids, word("pattern")).await?
        {
            cases.entry(id).and_modify(|case| case.test_ids.push(glob));
        }
        Ok(cases.into_values().collect())
    }

    pub async fn cases_of(&mut self, story: StoryId) -> Result<Vec<Case>> {
        self.find_cases(&CaseFilter { story: Some(story), ..CaseFilter::default() }).await
    }

    pub async fn find_cases(&mut self, filter: &CaseFilter) -> Result<Vec<Case>> {
        let tag = filter.tag.as_ref().map(|tag| tag.to_lowercase());
        let (after, limit) = (filter.after.unwrap_or(CaseId(0)), filter.limit.unwrap_or(u32::MAX));
        let escape = |word: &str| word.replace('!', "!!").replace('%', "!%").replace('_', "!_");
        let patterns: Vec<_> =
            filter.words.iter().map(|word| format!("%{}%", escape(&word.to_lowercase()))).collect();

        let mut params: Vec<&dyn ToSql> = vec![&filter.story, &tag, &after, &limit];
        // Spelt out, so that the index on the story is used when there is one.
        let mut conditions =
            if filter.story.is_some() { "story = $2" } else { "$2 IS NULL" }.to_owned();
        for pattern in &patterns {
            params.push(pattern);
            conditions += &format!(" AND search_text LIKE ${} ESCAPE '!'", params.len() + 1);
        }
        let sql = format!(
            "SELECT id FROM cases WHERE workspace = $1 AND archived = 0 AND id > $4 AND {conditions}
             AND ($3 IS NULL OR EXISTS (
                 SELECT 1 FROM case_tags t WHERE t.workspace = $1 AND t.case_id = cases.id
                 AND t.version = cases.version AND t.folded = $3))
             ORDER BY id LIMIT $5"
        );
        let ids: Vec<CaseId> = self.all(&sql, &params, |row| row.get("id")).await?;
        self.cases(&ids).await
    }

    /// Each of these cases' version and story, and whether it was archived, as of `revision`.
    pub async fn cases_at(
        &mut self,
        ids: &[CaseId],
        revision: u32,
    ) -> Result<Vec<(Link, Option<StoryId>, bool)>> {
        let sql = format!(
            "SELECT case_id, version, story, archived FROM case_versions v
             WHERE workspace = $1 AND case_id IN (…) AND {}",
            is_version_at(revision)
        );
        self.all_in(&sql, ids, |row| {
            let link = Link { case: row.get("case_id")?, version: row.get("version")? };
            Ok((link, row.get("story")?, row.get("archived")?))
        })
        .await
    }

    /// Every case's `testIds` as of `revision`.
    pub async fn test_ids_at(&mut self, revision: u32) -> Result<Vec<(CaseId, String)>> {
        let sql = format!(
            "SELECT case_id, pattern FROM case_test_ids v WHERE workspace = $1 AND {}",
            is_version_at(revision)
        );
        self.all(&sql, &[], |row| Ok((row.get("case_id")?, row.get("pattern")?))).await
    }

    pub async fn protect_cases(&mut self, ids: &[CaseId]) -> Result<()> {
        let sql =
            "UPDATE cases SET protected = 1 WHERE workspace = $1 AND protected = 0 AND id IN (…)";
        self.all_in(sql, ids, |_| Ok(())).await.map(drop)
    }

    /// Whether it or its story has been run, or was written or approved by a person.
    pub async fn case_is_protected(&mut self, id: CaseId) -> Result<bool> {
        let sql = "SELECT cases.protected | COALESCE(stories.protected, 0) AS value FROM cases
                   LEFT JOIN stories ON stories.workspace = $1 AND stories.id = cases.story
                   WHERE cases.workspace = $1 AND cases.id = $2";
        Ok(self.value(sql, &[&id]).await?.unwrap_or(false))
    }
}

fn is_version_at(revision: u32) -> String {
    format!(
        "v.version = (SELECT MAX(version) FROM case_versions
                      WHERE workspace = $1 AND case_id = v.case_id AND revision <= {revision})"
    )
}

/// Lower case is made here, since the two databases disagree about what it is.
fn search_text(case: &Case) -> String {
    let steps = case.steps.iter().flat_map(|step| [&step.action, &step.expected]);
    let texts = [&case.title, &case.preconditions].into_iter().chain(steps).chain(&case.tags);
    texts
        .fold(format!("{} tc-{}", case.id, case.id.0), |all, text| all + "\n" + text)
        .to_lowercase()
}

fn case(row: &Row) -> Result<Case> {
    Ok(Case {
        id: row.get("case_id")?,
        version: row.get("version")?,
        story: row.get("story")?,
        title: row.get("title")?,
        preconditions: row.get("preconditions")?,
        steps: Vec::new(),
        execution: row.get("execution")?,
        priority: row.get("priority")?,
        tags: Vec::new(),
        test_ids: Vec::new(),
        archived: row.get("archived")?,
        by_person: row.get("by_person")?,
    })
}
