use rusqlite::ErrorCode::{DatabaseBusy, DatabaseLocked, DiskFull, SystemIoFailure};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error("{}", match .0 {
        sqlx::Error::PoolTimedOut => "PostgreSQL is down, or all connections to it are busy".into(),
        other => other.to_string(),
    })]
    Postgres(#[from] sqlx::Error),
    #[error(transparent)]
    Blobs(#[from] object_store::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("its schema is version {found}, and this Greenproof knows only up to {known}")]
    NewerSchema { found: u32, known: u32 },
    #[error("column {column} holds a value that cannot be read: {cause}")]
    Unreadable { column: String, cause: String },
    #[error("the stored file {0} does not have the content that its name promises")]
    DamagedBlob(greenproof_core::blob::BlobId),
}

impl Error {
    pub(crate) fn unreadable(column: &str, cause: impl Into<String>) -> Self {
        Self::Unreadable { column: column.to_owned(), cause: cause.into() }
    }

    /// Whether the same call may succeed later.
    pub fn is_passing(&self) -> bool {
        // The starts of SQLSTATE codes: a broken connection, a standby that takes no writes, a
        // deadlock, no disk, memory or connections left, and a server that is stopping or starting.
        const POSTGRES_BUSY: [&str; 7] = ["08", "25006", "40", "53", "57P01", "57P02", "57P03"];
        match self {
            Self::Sqlite(error) => {
                matches!(
                    error.sqlite_error_code(),
                    Some(DatabaseBusy | DatabaseLocked | DiskFull | SystemIoFailure)
                )
            }
            Self::Io(error) => error.kind() == std::io::ErrorKind::StorageFull,
            Self::Blobs(object_store::Error::Generic { .. }) => true,
            Self::Postgres(sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut) => true,
            Self::Postgres(sqlx::Error::Database(error)) => error
                .code()
                .is_some_and(|code| POSTGRES_BUSY.iter().any(|start| code.starts_with(start))),
            _ => false,
        }
    }
}
