//! Browser tests: Gherkin features, the specs generated from them, and their runs.

mod feature;
mod files;
mod generation;
mod reading;
mod run;
mod scenarios;

use std::time::Duration;

pub(crate) use self::{
    generation::settle_generation,
    reading::{artifacts, signature},
    run::{record_spec_run, spec_task},
};

/// Within what MCP clients wait for a call.
fn patience(timeout_seconds: Option<u32>) -> Duration {
    Duration::from_secs(timeout_seconds.unwrap_or(120).min(170).into())
}

const NO_RUNNER: &str = "Waiting for a runner. A team server needs `greenproof runner` or `serve --run-specs`.";
