//! The operations: who may, one transaction, the rule, the activity log.
//!
//! It never reads a repository. What it knows of one, a clone has reported.
//!
//! This crate is internal to Greenproof: its Rust API may change in any release.

mod admin;
pub mod attestation;
mod auth;
mod call;
mod connection;
mod evidence;
mod fault;
mod grading;
mod ops;

use greenproof_api::Result;
use greenproof_store::Database;
pub use greenproof_store::Location;

use self::fault::Fault;
pub use self::{
    admin::LocalWorkspace,
    auth::{Credential, Token},
    connection::Connection,
};

#[derive(Debug, Clone)]
pub struct Service {
    database: Database,
}

impl Service {
    pub async fn open(location: &Location) -> Result<Self> {
        let database =
            Database::open(location).await.map_err(|error| fault::unopened(location, &error))?;
        Ok(Self { database })
    }

    /// The credential is checked at each call.
    pub fn connect(&self, credential: Credential) -> Connection {
        Connection::new(self.clone(), credential)
    }

    /// Waits for the connections to end, so that SQLite leaves one whole file behind.
    pub async fn close(&self) {
        self.database.close().await;
    }
}

fn now() -> greenproof_core::Timestamp {
    greenproof_core::Timestamp::from_millis(jiff::Timestamp::now().as_millisecond())
}

fn random<const N: usize>() -> Result<[u8; N], Fault> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(greenproof_api::Error::internal)?;
    Ok(bytes)
}
