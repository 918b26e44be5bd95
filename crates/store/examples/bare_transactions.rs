//! The peer of `scripts/bench record`: durable one-row transactions over one sqlx connection.
//!
//! Usage: bare_transactions (SQLITE_FILE | POSTGRES_URL) SECONDS. It prints how many it made a second.

use std::{
    error::Error,
    time::{Duration, Instant},
};

use sqlx::{
    Connection, Database, Executor, IntoArguments, PgConnection, SqliteConnection,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous},
};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [database, seconds] = arguments.as_slice() else {
        return Err("give a database and a number of seconds".into());
    };
    let span = Duration::from_secs(seconds.parse()?);
    let rate = if database.starts_with("postgres://") {
        rate::<sqlx::Postgres>(PgConnection::connect(database).await?, span).await?
    } else {
        let options = SqliteConnectOptions::new()
            .filename(database)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full);
        rate::<sqlx::Sqlite>(SqliteConnection::connect_with(&options).await?, span).await?
    };
    println!("{rate}");
    Ok(())
}

async fn rate<D>(mut connection: D::Connection, span: Duration) -> sqlx::Result<f64>
where
    D: Database<Arguments: IntoArguments<D>>,
    for<'c> &'c mut D::Connection: Executor<'c, Database = D>,
{
    sqlx::query("CREATE TABLE IF NOT EXISTS bare (outcome TEXT)").execute(&mut connection).await?;
    let (started, mut count) = (Instant::now(), 0u32);
    while started.elapsed() < span {
        let mut transaction = connection.begin().await?;
        sqlx::query("INSERT INTO bare VALUES ('passed')").execute(&mut *transaction).await?;
        transaction.commit().await?;
        count += 1;
    }
    Ok(f64::from(count) / started.elapsed().as_secs_f64())
}
