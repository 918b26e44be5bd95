//! The web app: pages over the same operations that agents call.
//!
//! This crate is internal to Greenproof: its Rust API may change in any release.
