//! Runs: what one execution observed, and who says so.

mod failure;
mod key;

use std::{collections::BTreeMap, fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::{
    failure::{RedProof, locks, red_proof},
    key::TestKey,
};
use crate::{
    ParseError,
    id::{CaseId, RunId},
    report::Outcome,
    spec::Execution,
    text::Fingerprint,
};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Run {
    pub id: RunId,
    pub kind: RunKind,
    pub recorded_by: RecordedBy,
    /// The system or browser. Empty unless one was named.
    pub variant: String,
    pub shard: Shard,
    /// Every suite of the configuration, those that were left out too.
    pub suites: Vec<SuiteRun>,
    pub harness: Harness,
    pub results: Vec<Observation>,
}

/// The fingerprint of each harness file, by path.
pub type Harness = BTreeMap<String, Fingerprint>;

/// The one harness file that every repository has.
pub const CONFIG_FILE: &str = ".greenproof.toml";

crate::keyword! {
    RunKind {
        /// `greenproof verify` ran the suites.
        Verify = "verify",
        /// It ran only a story's tests.
        Quick = "quick",
        /// It ran the suites on the code before a story.
        Base = "base",
        /// It ran a story's tests on the code before the story.
        RedProof = "red_proof",
        /// Someone handed in a report.
        Import = "import",
        /// Someone said how cases went.
        Stated = "stated",
        /// A runner ran a generated spec against a site.
        Browser = "browser",
        /// A saved flow was carried out. Its results belong to no case.
        Flow = "flow",
    }
}

impl RunKind {
    /// The other kinds supply failures, locks and red proofs only.
    pub fn gives_passes(self) -> bool {
        matches!(self, Self::Verify | Self::Import | Self::Stated | Self::Browser)
    }
}

crate::keyword! {
    /// Who vouches for a run, weakest first. It comes from the credential and the route.
    RecordedBy {
        Agent = "agent",
        Verifier = "verifier",
        Ci = "ci",
        Person = "person",
    }
}

impl RecordedBy {
    /// Whether a run of this kind that `self` recorded decides a case, under the policy's `minimum`.
    pub fn counts(self, kind: RunKind, execution: Execution, minimum: Self) -> bool {
        match execution {
            Execution::Manual => self >= minimum,
            Execution::Automated if minimum == Self::Agent => true,
            // A person runs no tests, so for those nothing ranks above CI.
            Execution::Automated => {
                kind != RunKind::Stated && self != Self::Person && self >= minimum.min(Self::Ci)
            }
        }
    }

    /// Whether such a run can decide any case at all: a stated one can decide only manual cases.
    pub fn is_heard(self, kind: RunKind, minimum: Self) -> bool {
        let stated = kind == RunKind::Stated;
        self.counts(kind, if stated { Execution::Manual } else { Execution::Automated }, minimum)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SuiteRun {
    pub name: String,
    pub ran: bool,
    /// Why its results are not the whole suite's, as a clause: "it timed out after 15m".
    pub problem: Option<String>,
}

/// One test's result in one run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Observation {
    pub key: TestKey,
    pub outcome: Outcome,
    pub flaky: bool,
    /// It stands for a file or package that failed to load, or for a test in one.
    pub load_failure: bool,
    pub message: Option<String>,
    /// The command that runs a failed test again.
    pub reproduce: Option<String>,
    pub text: Option<Fingerprint>,
    pub links: Vec<Link>,
}

impl Observation {
    /// What a red proof is a proof of: the test's text or, where that is unknown, its name.
    pub fn proof_key(&self) -> Fingerprint {
        self.text.unwrap_or_else(|| self.key.digest())
    }

    pub fn links_to(&self, case: CaseId) -> bool {
        self.links.iter().any(|link| link.case == case)
    }

    /// The first line of the message, after a colon; nothing if there is no message.
    pub fn gist(&self) -> String {
        let line = self.message.iter().flat_map(|text| text.lines()).find(|l| !l.trim().is_empty());
        line.map_or_else(String::new, |line| {
            format!(": {}", line.trim().trim_end_matches('.').chars().take(300).collect::<String>())
        })
    }
}

/// A case, at the version that was current when the run began.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub case: CaseId,
    pub version: u32,
}

/// Part `index` of `count`, from 1. An unsharded run is `1/1`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };
    const MAX_COUNT: u32 = 1000;
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let read = |(index, count): (&str, &str)| {
            Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
        };
        text.split_once('/')
            .and_then(read)
            .filter(|s| (1..=s.count).contains(&s.index) && s.count <= Self::MAX_COUNT)
            .ok_or_else(|| {
                ParseError::not(text, "a shard like 2/4, counted from 1, of at most 1000")
            })
    }
}

crate::as_json_string!(Shard);
