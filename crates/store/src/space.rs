//! A transaction within one workspace.

use crate::{
    Result, WorkspaceKey,
    sql::{FromSql, Params, Row, ToSql, Transaction, Value},
};

/// In its statements `$1` is the workspace, and the given parameters begin at `$2`.
/// Dropping it rolls back.
pub struct Space {
    pub(crate) tx: Transaction,
    workspace: WorkspaceKey,
}

greenproof_core::keyword! {
    /// What a workspace numbers.
    Counter {
        Feature = "feature",
        Story = "story",
        Case = "case",
        Revision = "revision",
        Work = "work",
        Run = "run",
        Defect = "defect",
        Release = "release",
        Removal = "removal",
        Shipment = "shipment",
        Review = "review",
        Question = "question",
        Activity = "activity",
        Media = "media",
        Plan = "plan",
        Assessment = "assessment",
        Metric = "metric",
        Exploration = "exploration",
        Gherkin = "gherkin",
        Job = "job",
        Flow = "flow",
        Commit = "commit",
    }
}

impl Space {
    pub(crate) fn new(tx: Transaction, workspace: WorkspaceKey) -> Self {
        Self { tx, workspace }
    }

    /// Waits for the workspace's other writers. On SQLite a writer is alone already.
    pub(crate) async fn lock(&mut self) -> Result<()> {
        if matches!(self.tx, Transaction::Postgres(_)) {
            self.all("SELECT id FROM workspaces WHERE id = $1 FOR UPDATE", &[], |_| Ok(())).await?;
        }
        Ok(())
    }

    pub async fn commit(self) -> Result<()> {
        self.tx.commit().await
    }

    pub async fn next(&mut self, counter: Counter) -> Result<u32> {
        self.reserve(counter, 1).await
    }

    /// Takes `count` numbers, and returns the first.
    pub async fn reserve(&mut self, counter: Counter, count: u32) -> Result<u32> {
        let sql = "INSERT INTO counters VALUES ($1, $2, $3)
                   ON CONFLICT (workspace, name) DO UPDATE SET value = counters.value + $3
                   RETURNING value";
        let last: Option<u32> = self.value(sql, &[&counter.to_string(), &count]).await?;
        Ok(last.unwrap_or(count) + 1 - count)
    }

    /// The last number that was taken, or 0.
    pub async fn last(&mut self, counter: Counter) -> Result<u32> {
        let sql = "SELECT value FROM counters WHERE workspace = $1 AND name = $2";
        Ok(self.value(sql, &[&counter.to_string()]).await?.unwrap_or(0))
    }

    pub(crate) async fn execute(&mut self, sql: &str, params: Params<'_>) -> Result<()> {
        self.tx.execute(sql, &scoped(&self.workspace, sql, params)).await
    }

    /// Runs an `UPDATE` or a `DELETE`, and counts the rows that it found.
    pub(crate) async fn change(&mut self, sql: &str, params: Params<'_>) -> Result<usize> {
        Ok(self.all(&format!("{sql} RETURNING workspace"), params, |_| Ok(())).await?.len())
    }

    /// The rows of two statements that take the same parameters, in one round trip.
    pub(crate) async fn both(
        &mut self,
        sql: [&str; 2],
        params: Params<'_>,
    ) -> Result<[Vec<Row>; 2]> {
        self.tx.fetch_each(sql, &scoped(&self.workspace, sql[0], params)).await
    }

    pub(crate) async fn all<T>(
        &mut self,
        sql: &str,
        params: Params<'_>,
        read: impl Fn(&Row) -> Result<T> + Send,
    ) -> Result<Vec<T>> {
        self.tx.fetch(sql, &scoped(&self.workspace, sql, params)).await?.iter().map(read).collect()
    }

    pub(crate) async fn first<T>(
        &mut self,
        sql: &str,
        params: Params<'_>,
        read: impl Fn(&Row) -> Result<T> + Send,
    ) -> Result<Option<T>> {
        Ok(self.all(sql, params, read).await?.into_iter().next())
    }

    /// The column `value` of the first row.
    pub(crate) async fn value<T: FromSql>(
        &mut self,
        sql: &str,
        params: Params<'_>,
    ) -> Result<Option<T>> {
        self.first(sql, params, |row| row.get("value")).await
    }

    /// As [`Self::all`], with `IN (…)` standing for `keys`. `ORDER BY`, `DISTINCT` and `LIMIT` hold
    /// only among the rows of one key.
    pub(crate) async fn all_in<K: ToSql, T>(
        &mut self,
        sql: &str,
        keys: &[K],
        read: impl Fn(&Row) -> Result<T> + Send + Sync,
    ) -> Result<Vec<T>> {
        let mut found = Vec::new();
        for params in batches(keys) {
            found.extend(self.all(&self.keyed(sql, params.len()), &params, &read).await?);
        }
        Ok(found)
    }

    /// As [`Self::execute`], with `IN (…)` standing for `keys`.
    pub(crate) async fn execute_in<K: ToSql>(&mut self, sql: &str, keys: &[K]) -> Result<()> {
        for params in batches(keys) {
            self.execute(&self.keyed(sql, params.len()), &params).await?;
        }
        Ok(())
    }

    /// The statement with places for so many keys in its `IN (…)`.
    pub(crate) fn keyed(&self, sql: &str, keys: usize) -> String {
        let places = Vec::from_iter((2..keys + 2).map(|n| format!("${n}")));
        if keys == 1 || matches!(self.tx, Transaction::Sqlite(_)) || !sql.starts_with("SELECT") {
            return sql.replace('…', &places.join(","));
        }
        // PostgreSQL expects a workspace of average size, and would sooner read all of it than look
        // up each key. `OFFSET 0` keeps it from turning the lookups back into a join.
        format!(
            "SELECT found.* FROM (SELECT DISTINCT * FROM (VALUES ({})) v ORDER BY 1) given (wanted),
             LATERAL ({} OFFSET 0) found",
            places.join("),("),
            sql.replace('…', "given.wanted"),
        )
    }

    /// A table `given`, whose `id`s are the numbers of the JSON list in parameter `n`.
    pub(crate) fn given(&self, n: usize) -> String {
        let each = match self.tx {
            Transaction::Sqlite(_) => format!("json_each(${n})"),
            Transaction::Postgres(_) => format!("json_array_elements_text(CAST(${n} AS JSON))"),
        };
        format!("(SELECT CAST(value AS BIGINT) AS id FROM {each}) given")
    }

    /// Inserts rows that hold every column of `table` after `workspace`, in the table's order.
    pub(crate) async fn insert(
        &mut self,
        table: &str,
        on_conflict: &str,
        rows: impl IntoIterator<Item = Vec<Value>, IntoIter: Send>,
    ) -> Result<()> {
        let workspace = self.workspace.to_sql();
        let rows = rows.into_iter().map(move |mut row| {
            row.insert(0, workspace.clone());
            row
        });
        self.tx.insert(&format!("INSERT INTO {table}"), on_conflict, rows).await
    }
}

pub(crate) const KEYS_A_STATEMENT: usize = 200;
pub(crate) const OR_IGNORE: &str = "ON CONFLICT DO NOTHING";

/// As many keys as one statement takes.
pub(crate) fn batches<K: ToSql>(keys: &[K]) -> Vec<Vec<&dyn ToSql>> {
    let batches = keys.chunks(KEYS_A_STATEMENT);
    batches.map(|keys| keys.iter().map(|key| key as &dyn ToSql).collect()).collect()
}

fn scoped<'a>(workspace: &'a WorkspaceKey, sql: &str, params: Params<'a>) -> Vec<&'a dyn ToSql> {
    // SQLite would take a missing parameter for null, and an unused one in silence.
    let uses = |n: usize| sql.contains(&format!("${n}"));
    debug_assert!(uses(1) && uses(params.len() + 1) && !uses(params.len() + 2), "{sql}");
    std::iter::once(workspace as &dyn ToSql).chain(params.iter().copied()).collect()
}

/// Numbers as the inside of `IN (…)`, for a statement that has other parameters too.
pub(crate) fn listed<N: Into<i64>>(numbers: impl IntoIterator<Item = N>) -> String {
    let numbers: Vec<_> = numbers.into_iter().map(|number| number.into().to_string()).collect();
    if numbers.is_empty() { "NULL".to_owned() } else { numbers.join(",") }
}

/// `condition` on parameter `n` if that is given. Unlike `$n IS NULL OR …`, this can use an index.
pub(crate) fn if_given<T>(value: &Option<T>, n: usize, condition: &str) -> String {
    if value.is_some() { condition.to_owned() } else { format!("${n} IS NULL") }
}

/// The end of a query for a page by `id`, whose cursor is parameter `n` and whose limit the next.
pub(crate) fn paged<T>(cursor: &Option<T>, n: usize, newest_first: bool) -> String {
    let (beyond, order) = if newest_first { ("<", "DESC") } else { (">", "ASC") };
    let beyond = if_given(cursor, n, &format!("id {beyond} ${n}"));
    format!("{beyond} ORDER BY id {order} LIMIT ${}", n + 1)
}

pub(crate) fn in_order<K, T>(
    by_id: std::collections::BTreeMap<K, T>,
    newest_first: bool,
) -> Vec<T> {
    if newest_first { by_id.into_values().rev().collect() } else { by_id.into_values().collect() }
}
