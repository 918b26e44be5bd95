//! Why a story does not pass or a gate holds, and what to do about it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Reason {
    pub code: Code,
    /// The case, test, file, suite, defect or commit that it is about.
    pub subject: String,
    pub message: String,
    /// The next step.
    pub next: String,
}

crate::keyword! {
    /// Ordered as the table of reasons is. Later releases add codes.
    Code {
        Failed = "failed",
        Skipped = "skipped",
        Regression = "regression",
        OpenDefect = "open_defect",
        Rejected = "rejected",
        NoCases = "no_cases",
        NotRun = "not_run",
        StaleCode = "stale_code",
        StaleSpec = "stale_spec",
        WeakEvidence = "weak_evidence",
        RunIncomplete = "run_incomplete",
        EmptyRelease = "empty_release",
        HistoryGap = "history_gap",
        Untraced = "untraced",
        Unreviewed = "unreviewed",
        SpecChanged = "spec_changed",
        NeverFailed = "never_failed",
        NoAssertion = "no_assertion",
        TestChanged = "test_changed",
        TestRemoved = "test_removed",
        HarnessChanged = "harness_changed",
        Flaky = "flaky",
        OpenQuestion = "open_question",
        DefectChanged = "defect_changed",
        ReleaseChanged = "release_changed",
    }
}

crate::keyword! {
    /// Ordered from worst to best.
    Grade {
        Fail = "fail",
        Incomplete = "incomplete",
        NeedsReview = "needs_review",
        Pass = "pass",
    }
}

impl Code {
    pub fn grade(self) -> Grade {
        if self <= Self::Rejected {
            Grade::Fail
        } else if self <= Self::Untraced {
            Grade::Incomplete
        } else {
            Grade::NeedsReview
        }
    }

    /// The next step that fits every reason with this code.
    pub fn next(self) -> String {
        const ASK: &str = "If the spec and the test disagree, ask a person with review.ask.";
        const REVIEW: &str = "a person can approve it with `greenproof review`";
        match self {
            Self::Failed | Self::Regression => {
                format!("Fix the code, then run `greenproof verify`. {ASK}")
            }
            Self::Skipped => format!("Let the test run, then run `greenproof verify`. {ASK}"),
            Self::OpenDefect => {
                format!("Fix it: a defect closes itself when its cases go from red to green. {ASK}")
            }
            Self::Rejected => {
                "Undo the change, or put it to a person again with review.ask.".to_owned()
            }
            Self::NoCases => "Add acceptance cases with case.create_batch.".to_owned(),
            Self::NotRun | Self::StaleCode | Self::StaleSpec => {
                "Run `greenproof verify`.".to_owned()
            }
            Self::WeakEvidence => {
                "Run `greenproof verify`, in CI where the policy asks for that.".to_owned()
            }
            Self::RunIncomplete => {
                "Mend the cause, then run `greenproof verify` on every suite and shard.".to_owned()
            }
            Self::EmptyRelease => "Add stories with release.update.".to_owned(),
            Self::HistoryGap => "Run `greenproof release gate` in a clone with the whole history \
                                 (`git fetch --unshallow`)."
                .to_owned(),
            Self::Untraced => "Add a `Spec-Ref:` line to its message, or have a person trace it \
                               with commit.trace."
                .to_owned(),
            Self::NeverFailed => format!(
                "Write a test that fails without the change, and run `greenproof verify`. \
                 Otherwise {REVIEW}."
            ),
            Self::NoAssertion => {
                format!("Make it check what the case expects. Otherwise {REVIEW}.")
            }
            Self::Flaky => format!("Remove the cause of the flakiness. Otherwise {REVIEW}."),
            Self::Unreviewed | Self::OpenQuestion | Self::DefectChanged => {
                "Tell the user, and wait: a person decides with `greenproof review`.".to_owned()
            }
            Self::SpecChanged
            | Self::TestChanged
            | Self::TestRemoved
            | Self::HarnessChanged
            | Self::ReleaseChanged => {
                format!("Undo the change. If it is meant, tell the user: {REVIEW}.")
            }
        }
    }

    pub fn because(self, subject: impl ToString, message: impl Into<String>) -> Reason {
        Reason {
            code: self,
            subject: subject.to_string(),
            message: message.into(),
            next: self.next(),
        }
    }
}

impl Reason {
    /// The next step for a manual case without a result that counts.
    pub const CHECK_BY_HAND: &str = "Have a person check it on this code, with Run by hand in the web app. \
        The verifier agent can record what it observes with run.record.";

    /// Replaces the usual next step.
    pub fn then(self, next: impl Into<String>) -> Self {
        Self { next: next.into(), ..self }
    }

    /// Adds the command that shows the failure again, if there is one.
    pub fn reproduced_by(mut self, command: Option<&str>) -> Self {
        if let Some(command) = command {
            self.next = format!("Reproduce it with `{command}`. {}", self.next);
        }
        self
    }
}
