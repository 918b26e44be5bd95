//! The browser engine. This commit fixes its API; the bodies follow.
#![allow(unused)]
use greenproof_core::report::Outcome;
use std::{collections::BTreeMap, path::PathBuf};

#[derive(Debug, Clone)]
pub struct Toolchain;
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Missing(String);
impl Toolchain {
    pub async fn provide(progress: &(dyn Fn(&str) + Sync)) -> Result<Self, Missing> {
        unimplemented!()
    }
    /// For tests: `cache` takes the place of the user's cache folder.
    pub async fn provide_in(
        cache: &std::path::Path,
        progress: &(dyn Fn(&str) + Sync),
    ) -> Result<Self, Missing> {
        unimplemented!()
    }
}
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The user can mend it: the Gherkin, the URL, a file's path, the configuration.
    #[error("{0}")]
    Invalid(String),
    /// Node or the browser failed.
    #[error("{0}")]
    Engine(String),
}
#[derive(Clone, Default)]
pub struct Site {
    pub url: String,
    pub allowed_origins: Vec<String>,
    pub secrets: BTreeMap<String, String>,
    pub files: BTreeMap<String, String>,
}
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ModelKind {
    OpenAi,
    Anthropic,
}
#[derive(Clone)]
pub struct Model {
    pub kind: ModelKind,
    pub url: String,
    pub name: String,
    pub key: Option<String>,
}
pub struct Generation {
    pub name: String,
    pub gherkin: String,
    pub site: Site,
    pub model: Option<Model>,
}
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SectionState {
    Queued,
    InProgress,
    Completed,
}
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conclusion {
    Success,
    Failure,
}
#[derive(Debug, Clone)]
pub struct Section {
    pub slug: String,
    pub title: String,
    pub state: SectionState,
    pub conclusion: Option<Conclusion>,
    pub reason: Option<String>,
    pub log: Vec<String>,
}
#[derive(Debug)]
pub struct Generated {
    pub spec: Option<String>,
    pub sections: Vec<Section>,
}
pub async fn generate(
    toolchain: &Toolchain,
    generation: Generation,
    on_section: impl FnMut(&Section) + Send,
) -> Result<Generated, Error> {
    unimplemented!()
}

pub struct Run {
    pub spec_path: String,
    pub spec: String,
    pub config: String,
    pub site: Site,
}
#[derive(Debug)]
pub struct Ran {
    pub tests: Vec<Test>,
    pub artifacts: Vec<Artifact>,
    pub log: String,
    pub problem: Option<String>,
    folder: tempfile::TempDir,
}
#[derive(Debug, Clone)]
pub struct Test {
    pub title: String,
    pub scenario: Option<String>,
    pub outcome: Outcome,
    pub flaky: bool,
    pub duration_ms: u64,
    pub error: Option<String>,
    pub failing_step: Option<String>,
}
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ArtifactKind {
    Trace,
    Screenshot,
    Console,
    Network,
    Video,
}
#[derive(Debug, Clone)]
pub struct Artifact {
    pub kind: ArtifactKind,
    pub path: String,
    pub file: PathBuf,
}
pub async fn run(toolchain: &Toolchain, run: Run) -> Result<Ran, Error> {
    unimplemented!()
}

pub struct Session;
#[derive(Debug, Clone, Default)]
pub struct SessionOptions {
    pub proxy: Option<String>,
}
#[derive(Debug, thiserror::Error)]
pub enum StepError {
    #[error(transparent)]
    Unknown(#[from] steps::Error),
    #[error("{0}")]
    Unresolved(String),
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Engine(#[from] Error),
}
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Problem {
    ConsoleError { text: String, url: String },
    Exception { message: String, stack: String },
    FailedRequest { method: String, url: String, status: Option<u16>, cause: String },
    BrokenImage { url: String },
}
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Violation {
    pub rule: String,
    pub impact: String,
    pub help: String,
    pub help_url: String,
    pub selector: String,
    pub html: String,
    pub fix: String,
}
impl Session {
    pub async fn open(
        toolchain: &Toolchain,
        site: &Site,
        options: SessionOptions,
    ) -> Result<Self, Error> {
        unimplemented!()
    }
    pub async fn perform(&mut self, sentence: &str) -> Result<(), StepError> {
        unimplemented!()
    }
    pub async fn goto(&mut self, path: &str) -> Result<(), StepError> {
        unimplemented!()
    }
    pub async fn screenshot(&mut self) -> Result<Vec<u8>, Error> {
        unimplemented!()
    }
    pub async fn take_problems(&mut self) -> Result<Vec<Problem>, Error> {
        unimplemented!()
    }
    pub async fn axe(&mut self, tags: &[&str]) -> Result<Vec<Violation>, Error> {
        unimplemented!()
    }
}
pub mod steps {
    #[derive(Debug, Clone, PartialEq, Eq)]
    pub struct Instruction;
    #[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
    #[error("{0}")]
    pub struct Error(String);
    pub fn parse(sentence: &str) -> Result<Vec<Instruction>, Error> {
        unimplemented!()
    }
}
