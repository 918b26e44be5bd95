//! The results of runs, and their links to cases.

use greenproof_core::{
    id::{CaseId, RunId},
    report::{Outcome, Summary, TestName},
    run::{Link, Observation, RecordedBy, RunKind, TestKey},
};

use crate::{
    Result, Space,
    sql::{Params, Row, Value, values},
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ResultRecord {
    /// Its place in the run, from 1.
    pub position: u32,
    pub duration_ms: Option<u32>,
    pub observation: Observation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PastOutcome {
    pub run: RunId,
    pub kind: RunKind,
    pub recorded_by: RecordedBy,
    pub outcome: Outcome,
}

impl Space {
    pub async fn add_results(&mut self, run: RunId, results: &[ResultRecord]) -> Result<()> {
        let row = move |index: usize| -> Vec<Value> {
            let ResultRecord { position, duration_ms, observation: seen } = &results[index];
            let TestName { file, class, name } = &seen.key.test;
            values![
                run,
                position,
                seen.key.suite,
                file,
                class,
                name,
                seen.outcome,
                seen.flaky,
                seen.load_failure,
                duration_ms,
                seen.message,
                seen.reproduce,
                seen.text,
            ]
        };
        self.insert("results", "", (0..results.len()).map(row)).await?;
        let mut links = Vec::new();
        for ResultRecord { position, observation, .. } in results {
            links.extend(
                observation
                    .links
                    .iter()
                    .map(|link| values![run, position, link.case, link.version]),
            );
        }
        self.insert("links", "", links).await
    }

    pub async fn results(&mut self, run: RunId) -> Result<Vec<ResultRecord>> {
        self.select_results("", &[&run]).await
    }

    /// Only those that link to a case.
    pub async fn linked_results(&mut self, run: RunId) -> Result<Vec<ResultRecord>> {
        let linked =
            "AND position IN (SELECT position FROM links WHERE workspace = $1 AND run = $2)";
        self.select_results(linked, &[&run]).await
    }

    pub async fn page_of_results(
        &mut self,
        run: RunId,
        failures_only: bool,
        after: u32,
        limit: u32,
    ) -> Result<Vec<ResultRecord>> {
        let page = "AND position IN (
                        SELECT position FROM results WHERE workspace = $1 AND run = $2 AND position > $4
                        AND ($3 = 0 OR outcome IN ('failed', 'errored')) ORDER BY position LIMIT $5)";
        self.select_results(page, &[&run, &failures_only, &after, &limit]).await
    }

    async fn select_results(
        &mut self,
        condition: &str,
        params: Params<'_>,
    ) -> Result<Vec<ResultRecord>> {
        let from = |table| {
            format!(
                "SELECT * FROM {table} WHERE workspace = $1 AND run = $2 {condition} ORDER BY position"
            )
        };
        let mut results = self.all(&from("results"), params, result).await?;
        let link = |row: &Row| {
            let link = Link { case: row.get("case_id")?, version: row.get("case_version")? };
            Ok((row.get::<u32>("position")?, link))
        };
        for (position, link) in self.all(&from("links"), params, link).await? {
            if let Ok(index) = results.binary_search_by_key(&position, |result| result.position) {
                results[index].observation.links.push(link);
            }
        }
        Ok(results)
    }

    pub async fn summary(&mut self, run: RunId) -> Result<Summary> {
        let sql = "SELECT outcome, flaky, COUNT(*) AS tests FROM results
                   WHERE workspace = $1 AND run = $2 GROUP BY outcome, flaky";
        let read = |row: &Row| Ok((row.get("outcome")?, row.get("flaky")?, row.get("tests")?));
        let mut summary = Summary::default();
        for (outcome, flaky, tests) in self.all(sql, &[&run], read).await? {
            summary.add(outcome, flaky, tests);
        }
        Ok(summary)
    }

    /// Every outcome that these cases' tests have had on some tree.
    pub async fn outcomes_of(&mut self, cases: &[CaseId]) -> Result<Vec<PastOutcome>> {
        let sql = "SELECT DISTINCT runs.id, kind, recorded_by, outcome FROM links
                   JOIN runs ON runs.workspace = $1 AND runs.id = links.run
                   JOIN results ON results.workspace = $1 AND results.run = links.run
                       AND results.position = links.position
                   WHERE links.workspace = $1 AND case_id IN (…) AND tree IS NOT NULL";
        self.all_in(sql, cases, |row| {
            let (kind, recorded_by) = (row.get("kind")?, row.get("recorded_by")?);
            Ok(PastOutcome { run: row.get("id")?, kind, recorded_by, outcome: row.get("outcome")? })
        })
        .await
    }
}

pub(crate) fn test_key(row: &Row) -> Result<TestKey> {
    let test =
        TestName { file: row.get("file")?, class: row.get("class")?, name: row.get("name")? };
    Ok(TestKey { suite: row.get("suite")?, test })
}

fn result(row: &Row) -> Result<ResultRecord> {
    let observation = Observation {
        key: test_key(row)?,
        outcome: row.get("outcome")?,
        flaky: row.get("flaky")?,
        load_failure: row.get("load_failure")?,
        message: row.get("message")?,
        reproduce: row.get("reproduce")?,
        text: row.get("fingerprint")?,
        links: Vec::new(),
    };
    Ok(ResultRecord {
        position: row.get("position")?,
        duration_ms: row.get("duration_ms")?,
        observation,
    })
}
