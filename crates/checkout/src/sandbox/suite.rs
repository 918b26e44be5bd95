//! Runs one suite in the checkout.

use std::{
    fs,
    io::{self, Read, Seek},
    path::Path,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use greenproof_api::Result;
use greenproof_core::{
    report::{Outcome, Report, TestName, TestResult},
    run::Shard,
};
use greenproof_platform::process::Family;
use tokio::process::Command;

use super::{Sandbox, reports::Unread};
use crate::{config::Suite, file_error, git::Listing};

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub suite: &'a Suite,
    /// Its command, or its `select` filled in.
    pub script: &'a str,
    pub shard: Shard,
    /// For the script. The setup has the suite's own limit.
    pub timeout: Duration,
    /// The tree that is checked out.
    pub listing: &'a Listing,
    /// The user's working tree.
    pub current: &'a Listing,
}

#[derive(Debug, Default)]
pub(crate) struct SuiteOutcome {
    pub report: Report,
    pub end: SuiteEnd,
    /// The end of what it printed.
    pub output: String,
}

/// How a run of a suite ended. Each cause is a clause.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum SuiteEnd {
    /// Its results are all that there are, passes or not.
    #[default]
    Complete,
    /// It said that there are no tests, and had no other problem.
    NoTests,
    /// Its command was never started.
    SetupFailed(String),
    /// It failed before it had any results.
    BuildFailed(String),
    TimedOut(Duration),
    /// It has results, but broke off, or failed for a cause that they do not show.
    Crashed(String),
    BadReport(String),
}

impl SuiteEnd {
    /// Why the results are not the whole suite's, as a clause.
    pub fn problem(&self) -> Option<String> {
        match self {
            Self::Complete => None,
            Self::NoTests => Some(NO_TESTS.to_owned()),
            Self::TimedOut(limit) => Some(format!("it {}", timed_out(*limit))),
            Self::SetupFailed(cause)
            | Self::BuildFailed(cause)
            | Self::Crashed(cause)
            | Self::BadReport(cause) => Some(cause.clone()),
        }
    }

    /// Whether the command ran to its end, so that the same code would end in the same way again.
    pub fn is_repeatable(&self) -> bool {
        !matches!(self, Self::SetupFailed(_) | Self::TimedOut(_))
    }
}

const NO_TESTS: &str = "its report holds no tests";

impl Sandbox {
    pub async fn execute(&self, job: Job<'_>) -> Result<SuiteOutcome> {
        let Job { suite, script, shard, timeout, listing, current } = job;
        let log = self.beside("output.log");
        let not_started = |cause: String, output| {
            Ok(SuiteOutcome { end: SuiteEnd::SetupFailed(cause), output, ..Default::default() })
        };
        if let Err(leak) = self.link_and_check(suite, listing, current) {
            return not_started(leak, String::new());
        }
        if !self.root.join(&suite.dir.0).is_dir() {
            return not_started(format!("there is no folder {}", suite.dir.0), String::new());
        }
        let limit = suite.timeout.0;
        self.clear_reports(suite).map_err(file_error(&self.root))?;
        if let Some(setup) = self.begin_setup(suite, listing)? {
            let running = run(self.shell(suite, setup.script, shard), &log, limit);
            match running.await.map_err(file_error(&log))? {
                Some(status) if status.success() => self.finish_setup(setup)?,
                Some(status) => {
                    return not_started(format!("its setup ended with {status}"), tail(&log));
                }
                None => return not_started(format!("its setup {}", timed_out(limit)), tail(&log)),
            }
            self.clear_reports(suite).map_err(file_error(&self.root))?;
        }

        let status =
            run(self.shell(suite, script, shard), &log, timeout).await.map_err(file_error(&log))?;
        if suite.exit_code
            && let Some(status) = status
        {
            return Ok(judge_by_exit_code(suite, status, tail(&log)));
        }
        let (read, output) = (self.read_reports(suite, &log), tail(&log));
        let end = match status {
            Some(status) => end_of(status, &read, &output),
            None => SuiteEnd::TimedOut(timeout),
        };
        Ok(SuiteOutcome { report: read.unwrap_or_default(), end, output })
    }
}

/// The whole command is one test, named after its suite.
fn judge_by_exit_code(suite: &Suite, status: ExitStatus, output: String) -> SuiteOutcome {
    // With 126 and 127 the shell says that it could not start a program, so nothing was checked.
    if matches!(status.code(), None | Some(126 | 127)) {
        let end = SuiteEnd::BuildFailed(format!("it could not be run ({status})"));
        return SuiteOutcome { end, output, ..SuiteOutcome::default() };
    }
    let test = TestName { name: suite.name.clone(), ..TestName::default() };
    let mut result = TestResult::new(test, Outcome::Passed);
    if !status.success() {
        result.outcome = Outcome::Failed;
        result.message = Some(format!("`{}` ended with {status}\n{output}", suite.command));
    }
    let report = Report { results: vec![result], ..Report::default() };
    SuiteOutcome { report, end: SuiteEnd::Complete, output }
}

fn end_of(status: ExitStatus, read: &Result<Report, Unread>, output: &str) -> SuiteEnd {
    let report = match read {
        Ok(report) => report,
        // Finding no tests, nextest exits with 4 and pytest with 5.
        Err(Unread::NoTests) if matches!(status.code(), Some(0 | 4 | 5)) => {
            return SuiteEnd::NoTests;
        }
        Err(Unread::NoTests) => return SuiteEnd::BuildFailed(NO_TESTS.to_owned()),
        Err(Unread::Other(cause)) if status.success() => return SuiteEnd::BadReport(cause.clone()),
        Err(Unread::Other(cause)) => return SuiteEnd::BuildFailed(format!("{cause} ({status})")),
    };
    if !report.problems.is_empty() {
        return SuiteEnd::Crashed(report.problems.join("; "));
    }
    let has_failure = report.results.iter().any(|result| result.outcome.is_failure());
    if status.success() || (status.code().is_some() && has_failure) {
        return SuiteEnd::Complete;
    }
    let mut cause = format!("it ended with {status}, and no failed test accounts for that");
    if let Some(line) = output.lines().rfind(|line| is_coverage_shortfall(line)) {
        cause += &format!(". Its coverage is too low: {}", line.trim());
    }
    SuiteEnd::Crashed(cause)
}

/// As coverage.py, pytest-cov, jest, vitest, c8 and nyc word it.
fn is_coverage_shortfall(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    let is_short = ["not reached", "less than", "not met", "not meet"];
    line.contains("coverage") && is_short.iter().any(|words| line.contains(words))
}

fn timed_out(limit: Duration) -> String {
    format!("timed out after {}", humantime::format_duration(limit))
}

/// Runs `command` with its output and errors in `log`. None if it ran out of time.
/// Nothing of it outlives the future.
async fn run(mut command: Command, log: &Path, limit: Duration) -> io::Result<Option<ExitStatus>> {
    // A file and not a pipe, which a leftover process would hold open.
    let output = fs::File::create(log)?;
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
    let mut family = Family::spawn(&mut command)?;
    tokio::time::timeout(limit, family.wait()).await.ok().transpose()
}

/// The last lines of a log.
fn tail(log: &Path) -> String {
    let read = || {
        let (mut file, mut bytes) = (fs::File::open(log)?, Vec::new());
        file.seek(io::SeekFrom::Start(file.metadata()?.len().saturating_sub(4096)))?;
        file.read_to_end(&mut bytes).map(|_| bytes)
    };
    let text = String::from_utf8_lossy(&read().unwrap_or_default()).into_owned();
    let text = console::strip_ansi_codes(&text);
    let lines: Vec<_> = text.trim_end().lines().collect();
    lines[lines.len().saturating_sub(25)..].join("\n")
}
