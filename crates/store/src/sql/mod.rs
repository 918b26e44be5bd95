//! The thin layer that runs one SQL text on either database.

mod value;

use sqlx::{
    Arguments, AssertSqlSafe, Postgres, Row as _, Sqlite, postgres::PgRow, sqlite::SqliteRow,
};

pub(crate) use self::value::{FromSql, Joined, ToSql, Value};
use crate::{Error, Result};

pub(crate) type Params<'a> = &'a [&'a dyn ToSql];

/// Rolls back when it is dropped.
pub(crate) enum Transaction {
    Sqlite(sqlx::Transaction<'static, Sqlite>),
    Postgres(sqlx::Transaction<'static, Postgres>),
}

pub(crate) enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

/// Evaluates the same code for either variant.
macro_rules! on_either {
    ($type:ident, $value:expr, $inner:ident => $code:expr) => {
        match $value {
            $type::Sqlite($inner) => $code,
            $type::Postgres($inner) => $code,
        }
    };
}

macro_rules! query {
    ($database:ty, $sql:expr, $values:expr) => {
        // Statements are put together from this crate's literals and placeholders alone.
        sqlx::query_with(AssertSqlSafe($sql), arguments::<$database>($values)?)
    };
}

impl Transaction {
    pub async fn execute(&mut self, sql: &str, params: Params<'_>) -> Result<u64> {
        self.execute_values(sql, params.iter().map(|param| param.to_sql()).collect()).await
    }

    pub async fn fetch(&mut self, sql: &str, params: Params<'_>) -> Result<Vec<Row>> {
        let values = params.iter().map(|param| param.to_sql()).collect();
        Ok(match self {
            Self::Sqlite(tx) => {
                let rows = query!(Sqlite, sql, values).fetch_all(&mut **tx).await?;
                rows.into_iter().map(Row::Sqlite).collect()
            }
            Self::Postgres(tx) => {
                let rows = query!(Postgres, sql, values).fetch_all(&mut **tx).await?;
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
        Ok(match self {
            Self::Sqlite(tx) => {
                query!(Sqlite, sql, values).execute(&mut **tx).await?.rows_affected()
            }
            Self::Postgres(tx) => {
                query!(Postgres, sql, values).execute(&mut **tx).await?.rows_affected()
            }
        })
    }

    pub async fn script(&mut self, sql: &'static str) -> Result<()> {
        Ok(on_either!(Self, self, tx => sqlx::raw_sql(sql).execute(&mut **tx).await.map(drop))?)
    }

    pub async fn commit(self) -> Result<()> {
        Ok(on_either!(Self, self, tx => tx.commit().await)?)
    }

    pub async fn rollback(self) -> Result<()> {
        Ok(on_either!(Self, self, tx => tx.rollback().await)?)
    }
}

fn arguments<D: sqlx::Database>(values: Vec<Value>) -> Result<D::Arguments>
where
    for<'a> Option<i64>: sqlx::Encode<'a, D> + sqlx::Type<D>,
    for<'a> Option<String>: sqlx::Encode<'a, D> + sqlx::Type<D>,
{
    let mut arguments = D::Arguments::default();
    arguments.reserve(values.len(), 0);
    for value in values {
        match value {
            Value::Integer(number) => arguments.add(number),
            Value::Text(text) => arguments.add(text),
        }
        .map_err(sqlx::Error::Encode)?;
    }
    Ok(arguments)
}

impl Row {
    pub fn get<T: FromSql>(&self, column: &'static str) -> Result<T> {
        let value = match T::NULL {
            Value::Integer(_) => {
                Value::Integer(on_either!(Self, self, row => row.try_get(column)?))
            }
            Value::Text(_) => Value::Text(on_either!(Self, self, row => row.try_get(column)?)),
        };
        T::from_sql(value).map_err(|cause| Error::Unreadable { column, cause })
    }
}

impl From<sqlx::Transaction<'static, Sqlite>> for Transaction {
    fn from(tx: sqlx::Transaction<'static, Sqlite>) -> Self {
        Self::Sqlite(tx)
    }
}

impl From<sqlx::Transaction<'static, Postgres>> for Transaction {
    fn from(tx: sqlx::Transaction<'static, Postgres>) -> Self {
        Self::Postgres(tx)
    }
}

/// The values of one row for [`Transaction::insert`].
macro_rules! values {
    ($($value:expr),+ $(,)?) => { vec![$($crate::sql::ToSql::to_sql(&$value)),+] };
}

pub(crate) use values;
