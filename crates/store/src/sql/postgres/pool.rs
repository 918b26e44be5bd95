//! The connections to PostgreSQL, each with the statements that it has prepared.

use std::{fmt, time::Duration};

use deadpool::managed::{self, Metrics, PoolError, QueueMode, RecycleError, RecycleResult};
use hashlink::LruCache;
use tokio_postgres::{Client, Statement, types::Type};

use super::{Transaction, address::Address};
use crate::{Access, Error, Result, sql::Value};

const CONNECTIONS: usize = 10;
const STATEMENTS_A_CONNECTION: usize = 200;
/// Every query is written for SQLite's kind of plan: nested lookups by index. Left to itself,
/// PostgreSQL takes a new run for an empty one and a large workspace for an average one, and reads
/// either whole.
const SETTINGS: &str = "SET plan_cache_mode = force_generic_plan; SET jit = off;
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_material = off;
    SET enable_hashjoin = off; SET enable_mergejoin = off; SET max_parallel_workers_per_gather = 0";
/// How long a call waits for a connection.
const PATIENCE: Duration = Duration::from_secs(15);

#[derive(Clone)]
pub(crate) struct Pool(managed::Pool<Address>);

pub(super) type Lent = managed::Object<Address>;

pub(super) struct Connection {
    pub client: Client,
    /// One that comes back like this is closed.
    pub in_transaction: bool,
    statements: LruCache<String, Statement>,
}

impl Pool {
    pub async fn open(url: &str) -> Result<Self> {
        // The connection that was used last has its statements prepared, and its caches warm.
        let pool = managed::Pool::builder(Address::parse(url)?)
            .queue_mode(QueueMode::Lifo)
            .max_size(CONNECTIONS)
            .build();
        let pool = Self(pool.map_err(std::io::Error::other)?);
        let setting = pool.lend().await?.client.query_one("SHOW server_encoding", &[]).await?;
        match setting.try_get(0)? {
            "UTF8" => Ok(pool),
            other => Err(Error::Encoding(other.to_owned())),
        }
    }

    pub async fn begin(&self, access: Access) -> Result<Transaction> {
        Transaction::begin(self.lend().await?, access).await
    }

    pub fn close(&self) {
        self.0.close();
    }

    async fn lend(&self) -> Result<Lent> {
        match tokio::time::timeout(PATIENCE, self.0.get()).await {
            Ok(Ok(connection)) => Ok(connection),
            Ok(Err(PoolError::Backend(error))) => Err(error.into()),
            _ => Err(Error::NoConnection),
        }
    }
}

/// Without the address, which holds a password.
impl fmt::Debug for Pool {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.status().fmt(formatter)
    }
}

impl managed::Manager for Address {
    type Type = Connection;
    type Error = tokio_postgres::Error;

    async fn create(&self) -> Result<Connection, Self::Error> {
        let statements = LruCache::new(STATEMENTS_A_CONNECTION);
        let client = self.connect().await?;
        client.batch_execute(SETTINGS).await?;
        Ok(Connection { client, in_transaction: false, statements })
    }

    async fn recycle(&self, old: &mut Connection, _: &Metrics) -> RecycleResult<Self::Error> {
        if old.in_transaction || old.client.is_closed() {
            return Err(RecycleError::message("it is of no more use"));
        }
        Ok(())
    }
}

impl Connection {
    /// It fits `values`. The driver would hold back one that does not, and send the `COMMIT` after it.
    pub async fn statement(&mut self, sql: &str, values: &[Value]) -> Result<Statement> {
        let types = values.iter().map(|value| match value {
            Value::Integer(_) => &Type::INT8,
            Value::Text(_) => &Type::TEXT,
        });
        let fits = |statement: &Statement| statement.params().iter().eq(types.clone());
        if let Some(known) = self.statements.get(sql).filter(|known| fits(known)) {
            return Ok(known.clone());
        }
        let statement =
            self.client.prepare_typed(sql, &Vec::from_iter(types.clone().cloned())).await?;
        if !fits(&statement) {
            return Err(std::io::Error::other("a statement lacks a parameter").into());
        }
        self.statements.insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }
}
