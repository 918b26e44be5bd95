//! Tests of the operations, each on SQLite and on PostgreSQL. They link as one binary.

#![allow(clippy::unwrap_used)]

#[path = "../../../store/tests/store/databases.rs"]
mod databases;
mod support;

mod access;
mod backup;
mod cases;
mod defects;
mod gate;
mod invariant;
mod lists;
mod policy;
mod releases;
mod reviews;
mod runs;
mod stories;
mod tracing;
