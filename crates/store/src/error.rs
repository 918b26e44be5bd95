pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Sql(#[from] sqlx::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("its schema is version {found}, and this Greenproof knows only up to {known}")]
    NewerSchema { found: u32, known: u32 },
    #[error("column {column} holds a value that cannot be read: {cause}")]
    Unreadable { column: &'static str, cause: String },
}

impl Error {
    /// Whether the same call may succeed later.
    pub fn is_passing(&self) -> bool {
        const SQLITE_BUSY: [&str; 4] = ["5", "261", "517", "773"];
        // A deadlock, too many connections, or a server that is stopping or starting.
        const POSTGRES_BUSY: [&str; 5] = ["40P01", "53300", "57P01", "57P02", "57P03"];
        match self {
            Self::Sql(sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut) => true,
            Self::Sql(sqlx::Error::Database(error)) => {
                let code = error.code().unwrap_or_default();
                SQLITE_BUSY.contains(&&*code) || POSTGRES_BUSY.contains(&&*code)
            }
            _ => false,
        }
    }
}
