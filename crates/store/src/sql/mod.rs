//! The thin layer that runs one SQL text on either database.

pub(crate) mod sqlite;
mod value;

use sqlx::{
    AssertSqlSafe, Postgres, Row as _,
    postgres::{PgArguments, PgRow},
    query::Query,
};

pub(crate) use self::value::{FromSql, Joined, Json, ToSql, Value};
use crate::{Error, Result};

pub(crate) type Params<'a> = &'a [&'a dyn ToSql];

/// Rolls back when it is dropped.
pub(crate) enum Transaction {
    Sqlite(sqlite::Transaction),
    Postgres(sqlx::Transaction<'static, Postgres>),
}

pub(crate) enum Row {
    Sqlite(sqlite::Row),
    Postgres(PgRow),
}

impl Transaction {
    pub async fn execute(&mut self, sql: &str, params: Params<'_>) -> Result<u64> {
        self.execute_values(sql, params.iter().map(|param| param.to_sql()).collect()).await
    }

    pub async fn fetch(&mut self, sql: &str, params: Params<'_>) -> Result<Vec<Row>> {
        let values = params.iter().map(|param| param.to_sql()).collect();
        Ok(match self {
            Self::Sqlite(tx) => {
                let_others_run().await;
                tx.fetch(sql, values)?.into_iter().map(Row::Sqlite).collect()
            }
            Self::Postgres(tx) => {
                let rows = query(sql, values).fetch_all(&mut **tx).await?;
                rows.into_iter().map(Row::Postgres).collect()
            }
        })
    }

    /// Runs `{head} VALUES (…), (…) {tail}` for all `rows`, many to a statement.
    pub async fn insert(
        &mut self,
        head: &str,
        tail: &str,
        mut rows: impl Iterator<Item = Vec<Value>> + Send,
    ) -> Result<()> {
        const ROWS_A_STATEMENT: usize = 250;
        let mut statement = (0, String::new());
        loop {
            let batch: Vec<_> = rows.by_ref().take(ROWS_A_STATEMENT).collect();
            let Some(width) = batch.first().map(Vec::len) else { return Ok(()) };
            if statement.0 != batch.len() {
                let places = self.placeholders(batch.len(), width);
                statement = (batch.len(), format!("{head} VALUES {places} {tail}"));
            }
            self.execute_values(&statement.1, batch.into_iter().flatten().collect()).await?;
        }
    }

    fn placeholders(&self, rows: usize, width: usize) -> String {
        // SQLite takes `$n` too, but looks each one up by name in a list of all the others.
        let place = |n| if matches!(self, Self::Sqlite(_)) { "?".into() } else { format!("${n}") };
        let row = |row: usize| (1..=width).map(|i| place(row * width + i)).collect::<Vec<_>>();
        (0..rows).map(|n| format!("({})", row(n).join(","))).collect::<Vec<_>>().join(",")
    }

    async fn execute_values(&mut self, sql: &str, values: Vec<Value>) -> Result<u64> {
        match self {
            Self::Sqlite(tx) => {
                let_others_run().await;
                tx.execute(sql, values)
            }
            Self::Postgres(tx) => Ok(query(sql, values).execute(&mut **tx).await?.rows_affected()),
        }
    }

    /// Waits for whoever holds the lock of this name. On SQLite a writer is alone already.
    ///
    /// Locks are taken in one order: `greenproof`, a workspace's, `greenproof tokens`.
    pub async fn lock(&mut self, name: &str) -> Result<()> {
        if matches!(self, Self::Postgres(_)) {
            self.execute("SELECT pg_advisory_xact_lock(hashtext($1))", &[&name]).await?;
        }
        Ok(())
    }

    pub async fn script(&mut self, sql: &'static str) -> Result<()> {
        match self {
            Self::Sqlite(tx) => tx.script(sql),
            Self::Postgres(tx) => Ok(sqlx::raw_sql(sql).execute(&mut **tx).await.map(drop)?),
        }
    }

    pub async fn commit(self) -> Result<()> {
        match self {
            Self::Sqlite(tx) => tx.commit().await,
            Self::Postgres(tx) => Ok(tx.commit().await?),
        }
    }

    pub async fn rollback(self) -> Result<()> {
        match self {
            Self::Sqlite(_) => Ok(()),
            Self::Postgres(tx) => Ok(tx.rollback().await?),
        }
    }
}

/// SQLite's statements never wait, so a call that makes thousands would keep its thread to itself.
async fn let_others_run() {
    tokio::task::coop::consume_budget().await;
}

fn query(sql: &str, values: Vec<Value>) -> Query<'static, Postgres, PgArguments> {
    // Statements are put together from this crate's literals and placeholders alone.
    values.into_iter().fold(sqlx::query(AssertSqlSafe(sql)), |query, value| match value {
        Value::Integer(number) => query.bind(number),
        Value::Text(text) => query.bind(text),
    })
}

impl Row {
    pub fn get<T: FromSql>(&self, column: &str) -> Result<T> {
        T::from_sql(self.value(column, T::NULL)?).map_err(|cause| Error::unreadable(column, cause))
    }

    /// `null` says which type is wanted.
    pub fn value(&self, column: &str, null: Value) -> Result<Value> {
        Ok(match (self, null) {
            (Self::Sqlite(row), null) => row.get(column, null)?,
            (Self::Postgres(row), Value::Integer(_)) => Value::Integer(row.try_get(column)?),
            (Self::Postgres(row), Value::Text(_)) => Value::Text(row.try_get(column)?),
        })
    }
}

/// The values of one row for [`Transaction::insert`].
macro_rules! values {
    ($($value:expr),+ $(,)?) => { vec![$($crate::sql::ToSql::to_sql(&$value)),+] };
}

pub(crate) use values;
