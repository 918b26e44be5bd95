//! Opening a database, and beginning transactions on it.

use std::{
    fs::{DirBuilder, OpenOptions},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
    time::Duration,
};

use sqlx::{
    Connection, PgConnection, PgPool, SqlitePool,
    pool::PoolOptions,
    postgres::PgConnectOptions,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous},
};

use crate::{Accounts, Result, Space, WorkspaceKey, migrate, sql::Transaction};

/// Long enough for every other process's import to finish first.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    /// A URL, which may hold a password.
    Postgres(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Sees one moment, and waits for nobody.
    Read,
    /// Waits for the workspace's other writers, so what it reads stays true until it commits.
    Write,
}

#[derive(Debug, Clone)]
pub enum Database {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

impl Database {
    /// Opens it and brings its schema up to date. A SQLite file is created if it is missing.
    pub async fn open(location: &Location) -> Result<Self> {
        match location {
            Location::Sqlite(path) => Self::open_sqlite(path).await,
            Location::Postgres(url) => {
                let options: PgConnectOptions = url.parse()?;
                // A pool would retry a refused connection until its time ran out, and hide the cause.
                PgConnection::connect_with(&options).await?.close().await?;
                let pool = PoolOptions::new().acquire_timeout(PATIENCE).connect_lazy_with(options);
                let database = Self::Postgres(pool);
                migrate::run(&database).await?;
                Ok(database)
            }
        }
    }

    async fn open_sqlite(path: &Path) -> Result<Self> {
        // It holds the signing key, so only its owner may read it.
        if let Some(folder) = path.parent() {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        }
        let private =
            |path: &Path| OpenOptions::new().append(true).create(true).mode(0o600).open(path);

        // Switching a new file to WAL fails at once, without waiting, if another process is doing so.
        let turn = private(&path.with_extension("lock"))?;
        let _turn = tokio::task::spawn_blocking(move || turn.lock().map(|()| turn))
            .await
            .map_err(std::io::Error::other)??;
        // Not if it exists: closing any descriptor of the file drops this process's locks on it.
        if !path.exists() {
            private(path)?;
        }

        let options = SqliteConnectOptions::new()
            .filename(path)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            .row_buffer_size(4096)
            .busy_timeout(PATIENCE);
        let pool = PoolOptions::new().acquire_timeout(PATIENCE).test_before_acquire(false);
        let database = Self::Sqlite(pool.connect_with(options).await?);
        migrate::run(&database).await?;
        Ok(database)
    }

    pub async fn space(&self, workspace: WorkspaceKey, access: Access) -> Result<Space> {
        let mut tx = self.begin(access).await?;
        if let (Self::Postgres(_), Access::Write) = (self, access) {
            tx.execute("SELECT id FROM workspaces WHERE id = $1 FOR UPDATE", &[&workspace]).await?;
        }
        Ok(Space::new(tx, workspace))
    }

    /// A transaction on what belongs to no one workspace.
    pub async fn accounts(&self, access: Access) -> Result<Accounts> {
        Ok(Accounts(self.begin_globally(access).await?))
    }

    pub(crate) async fn begin_globally(&self, access: Access) -> Result<Transaction> {
        let mut tx = self.begin(access).await?;
        if let (Self::Postgres(_), Access::Write) = (self, access) {
            tx.execute("SELECT pg_advisory_xact_lock(hashtext('greenproof'))", &[]).await?;
        }
        Ok(tx)
    }

    async fn begin(&self, access: Access) -> Result<Transaction> {
        const SNAPSHOT: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
        Ok(match (self, access) {
            (Self::Sqlite(pool), Access::Read) => pool.begin().await?.into(),
            (Self::Sqlite(pool), Access::Write) => pool.begin_with("BEGIN IMMEDIATE").await?.into(),
            (Self::Postgres(pool), Access::Read) => pool.begin_with(SNAPSHOT).await?.into(),
            (Self::Postgres(pool), Access::Write) => pool.begin().await?.into(),
        })
    }

    pub async fn close(&self) {
        match self {
            Self::Sqlite(pool) => pool.close().await,
            Self::Postgres(pool) => pool.close().await,
        }
    }
}
