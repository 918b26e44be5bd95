//! Readers of the files that other tools write: bytes in, core types out. No I/O.

pub mod cases;
pub mod report;
mod xml;
