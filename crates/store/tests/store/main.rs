//! Tests of the store, each on SQLite and on PostgreSQL. They link as one binary.

#![allow(clippy::unwrap_used)]

mod databases;
mod migrations;
mod transactions;

use greenproof_core::Timestamp;
use greenproof_store::{Access, Database, WorkspaceKey};

async fn add_workspace(database: &Database, space_id: &str) -> WorkspaceKey {
    let mut accounts = database.accounts(Access::Write).await.unwrap();
    let now = Timestamp::from_millis(0);
    let workspace = accounts.add_workspace(space_id, "Shop", None, now).await.unwrap();
    accounts.finish().await.unwrap();
    workspace.key
}
