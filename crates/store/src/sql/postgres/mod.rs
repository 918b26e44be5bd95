//! PostgreSQL, with as few round trips as a transaction allows: a statement whose answer nobody
//! reads waits for the next one whose answer is read, and they travel together.

mod address;
mod pool;

use futures_util::{FutureExt, future::join_all};
use tokio_postgres::{Statement, types::ToSql};

use self::pool::Lent;
pub(crate) use self::pool::Pool;
use super::Value;
use crate::{Access, Error, Result};

/// More would save nothing, and their values take memory.
const MOST_WAITING: usize = 16;
const MOST_BYTES_WAITING: usize = 1 << 20;

pub(crate) struct Transaction {
    /// Gone only while this is dropped.
    connection: Option<Lent>,
    access: Access,
    waiting: Vec<(Statement, Vec<Value>)>,
    /// The call was dropped if this is still set between two statements.
    awaits_answer: bool,
    /// PostgreSQL would answer its `COMMIT` with a rollback, and no error.
    has_failed: bool,
}

pub(crate) struct Row(tokio_postgres::Row);

impl Transaction {
    async fn begin(connection: Lent, access: Access) -> Result<Self> {
        let mut tx = Self {
            connection: Some(connection),
            access,
            waiting: Vec::new(),
            awaits_answer: false,
            has_failed: false,
        };
        let sql = match access {
            Access::Read => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
            Access::Write | Access::Aside => "BEGIN ISOLATION LEVEL READ COMMITTED",
        };
        tx.queue(sql, Vec::new()).await?;
        Ok(tx)
    }

    pub async fn execute(&mut self, sql: &str, values: Vec<Value>) -> Result<()> {
        self.queue(sql, values).await?;
        let bytes = self.waiting.iter().flat_map(|(_, values)| values).map(|value| match value {
            Value::Text(Some(text)) => text.len(),
            _ => 0,
        });
        let is_full =
            self.waiting.len() >= MOST_WAITING || bytes.sum::<usize>() >= MOST_BYTES_WAITING;
        // A reader sends no `COMMIT`, with which PostgreSQL's refusal of a write could come.
        if is_full || self.access == Access::Read {
            self.send().await?;
        }
        Ok(())
    }

    pub async fn fetch_each(&mut self, all: &[&str], values: Vec<Value>) -> Result<Vec<Vec<Row>>> {
        for (sql, values) in all.iter().zip(std::iter::repeat_n(values, all.len())) {
            self.queue(sql, values).await?;
        }
        let mut answers = self.send().await?;
        Ok(answers.split_off(answers.len() - all.len()))
    }

    pub async fn script(&mut self, sql: &str) -> Result<()> {
        self.send().await?;
        Ok(self.connection()?.client.batch_execute(sql).await?)
    }

    pub async fn commit(mut self) -> Result<()> {
        if self.access != Access::Read {
            if self.has_failed {
                return Err(std::io::Error::other("a statement before the commit failed").into());
            }
            self.fetch_each(&["COMMIT"], Vec::new()).await?;
            self.connection()?.in_transaction = false;
        }
        Ok(())
    }

    async fn queue(&mut self, sql: &str, values: Vec<Value>) -> Result<()> {
        self.awaits_answer = true;
        let statement = self.connection()?.statement(sql, &values).await;
        self.awaits_answer = false;
        self.has_failed |= statement.is_err();
        self.waiting.push((statement?, values));
        Ok(())
    }

    /// Sends all that waits. Of several errors it gives the first, which caused the others.
    async fn send(&mut self) -> Result<Vec<Vec<Row>>> {
        let waiting = std::mem::take(&mut self.waiting);
        self.awaits_answer = true;
        let connection = self.connection()?;
        connection.in_transaction = true;
        let client = &connection.client;
        // A request leaves when it is first polled, which `join_all` does in order.
        let answers = join_all(waiting.iter().map(|(statement, values)| async move {
            let rows = client.query(statement, &Vec::from_iter(values.iter().map(param))).await?;
            Ok(rows.into_iter().map(Row).collect())
        }));
        let answers = answers.await;
        self.awaits_answer = false;
        self.has_failed |= answers.iter().any(Result::is_err);
        answers.into_iter().collect()
    }

    fn connection(&mut self) -> Result<&mut Lent> {
        self.connection.as_mut().ok_or(Error::NoConnection)
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        let Some(mut connection) = self.connection.take().filter(|lent| lent.in_transaction) else {
            return;
        };
        if !self.awaits_answer {
            // Whoever gets the connection next is behind this in line, and nobody need wait for it.
            let _ = connection.client.batch_execute("ROLLBACK").now_or_never();
            connection.in_transaction = false;
        } else if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            // Its statement may be waiting for a lock, and the next call must not wait with it.
            runtime.spawn(async move {
                connection.in_transaction =
                    connection.client.batch_execute("ROLLBACK").await.is_err();
            });
        }
    }
}

fn param(value: &Value) -> &(dyn ToSql + Sync) {
    match value {
        Value::Integer(number) => number,
        Value::Text(text) => text,
    }
}

impl Row {
    /// `null` says which type is wanted. Of columns with one name it takes the last.
    pub fn get(&self, column: &str, null: Value) -> Result<Value> {
        let index = self.0.columns().iter().rposition(|known| known.name() == column);
        let index = index.ok_or_else(|| Error::unreadable(column, "it is missing"))?;
        Ok(match null {
            Value::Integer(_) => Value::Integer(self.0.try_get(index)?),
            Value::Text(_) => Value::Text(self.0.try_get(index)?),
        })
    }
}
