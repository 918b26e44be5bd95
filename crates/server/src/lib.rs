//! The operations over MCP. This is the only crate that knows the protocol.
//!
//! This crate is internal to Greenproof: its Rust API may change in any release.

pub mod mcp;
