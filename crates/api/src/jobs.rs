//! The jobs route's messages: how a runner gets work and hands in what it found. They are for
//! Greenproof's own runners, and are versioned with the binary.

use std::collections::BTreeMap;

use greenproof_core::{
    blob::BlobId,
    browser::{FilePath, Model, Section},
    flow::{Definition, Findings},
    id::JobId,
    job::JobKind,
    report::Outcome,
};
use serde::{Deserialize, Serialize};

use crate::{
    Secret,
    exchange::{Exchange, messages},
};

messages! {
    pub enum JobMessage {
        Take(Take),
        Beat(Beat),
        Finish(Finish),
    }

    /// Asks for the oldest job of these kinds that no living runner has.
    pub struct Take {
        pub kinds: Vec<JobKind>,
        /// Without a beat for so long, the job goes to another runner.
        pub lease_seconds: u32,
    }

    /// Only the runner whose attempt is the job's last can hand it in.
    #[derive(Copy)]
    pub struct Lease {
        pub job: JobId,
        pub attempt: u32,
    }

    pub struct Order {
        pub lease: Lease,
        pub site_url: String,
        pub allowed_origins: Vec<String>,
        pub secrets: BTreeMap<String, Secret>,
        pub files: BTreeMap<FilePath, String>,
        pub task: Task,
    }

    pub enum Task {
        Generate { name: String, gherkin: String, model: Option<Model>, model_key: Option<Secret> },
        Spec { path: FilePath, spec: String, config: String },
        Flow(Definition),
    }

    /// Keeps the lease. The answer is false if the job was cancelled or went to another runner.
    pub struct Beat {
        pub lease: Lease,
        /// Zero gives the job back.
        pub lease_seconds: u32,
        /// A generation's, if they have changed.
        pub sections: Option<Vec<Section>>,
    }

    /// The answer is false, and nothing is stored, unless the lease still holds.
    pub struct Finish {
        pub lease: Lease,
        pub work: Work,
    }

    pub enum Work {
        /// The spec, if it passed.
        Generated { spec: Option<String>, sections: Vec<Section> },
        Ran { tests: Vec<SpecTest>, files: Vec<Kept>, log: String, problem: Option<String> },
        Flowed { findings: Box<Findings>, files: Vec<Kept> },
        /// Why it could not be carried out, as a sentence.
        Failed(String),
    }

    pub struct SpecTest {
        pub title: String,
        /// Its scenario's place in the feature, from 0.
        pub scenario: Option<usize>,
        pub outcome: Outcome,
        pub flaky: bool,
        pub duration_ms: u32,
        pub step: Option<String>,
        pub error: Option<String>,
    }

    /// A file that was sent to the blobs route.
    pub struct Kept {
        pub path: String,
        pub blob: BlobId,
    }
}

impl From<JobMessage> for Exchange {
    fn from(message: JobMessage) -> Self {
        Self::Job(Box::new(message))
    }
}
