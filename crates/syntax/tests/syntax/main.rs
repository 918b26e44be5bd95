//! Source text in, fingerprints out.

mod checks;
mod edits;
mod harness;
mod locate;
mod red_proof;
mod robustness;
mod samples;
mod smells;
