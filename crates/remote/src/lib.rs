//! The client that reaches a team server over HTTP.
//!
//! This crate is internal to Greenproof: its Rust API may change in any release.
