//! Runs one suite in the checkout.

use std::{
    fs,
    io::{self, Read, Seek},
    path::Path,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use greenproof_api::Result;
use greenproof_core::{report::Report, run::Shard};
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
    /// The tree that is checked out.
    pub listing: &'a Listing,
    /// The user's working tree.
    pub current: &'a Listing,
}

#[derive(Debug, Default)]
pub(crate) struct Execution {
    pub report: Report,
    /// Why the results are not the whole suite's, as a clause.
    pub problem: Option<String>,
    /// The command ran to its end, so the same code would give the same results again.
    pub finished: bool,
    /// It said that there are no tests, and had no other problem.
    pub found_no_tests: bool,
    /// The end of what it printed, if there is a problem.
    pub output: String,
}

impl Sandbox {
    pub async fn execute(&self, job: Job<'_>) -> Result<Execution> {
        let Job { suite, script, shard, listing, current } = job;
        let log = self.beside("output.log");
        let stopped = |problem: String, output| {
            Ok(Execution { problem: Some(problem), output, ..Execution::default() })
        };
        if let Err(leak) = self.link_and_check(suite, listing, current) {
            return stopped(leak, String::new());
        }
        if !self.root.join(&suite.dir.0).is_dir() {
            return stopped(format!("there is no folder {}", suite.dir.0), String::new());
        }
        let limit = suite.timeout.0;
        let out_of_time = format!("timed out after {}", humantime::format_duration(limit));

        self.clear_reports(suite).map_err(file_error(&self.root))?;
        if let Some(setup) = self.begin_setup(suite, listing)? {
            let running = run(self.shell(suite, setup.script, shard), &log, limit);
            match running.await.map_err(file_error(&log))? {
                Some(status) if status.success() => self.finish_setup(setup)?,
                Some(status) => {
                    return stopped(format!("its setup ended with {status}"), tail(&log));
                }
                None => return stopped(format!("its setup {out_of_time}"), tail(&log)),
            }
            self.clear_reports(suite).map_err(file_error(&self.root))?;
        }

        let status =
            run(self.shell(suite, script, shard), &log, limit).await.map_err(file_error(&log))?;
        let read = self.read_reports(suite, &log);
        // Finding no tests, nextest exits with 4 and pytest with 5.
        let found_no_tests = matches!(read, Err(Unread::NoTests))
            && status.is_some_and(|s| matches!(s.code(), Some(0 | 4 | 5)));
        let problem = match (status, &read) {
            (None, _) => Some(format!("it {out_of_time}")),
            (Some(status), Err(Unread::Other(cause))) if !status.success() => {
                Some(format!("{cause} ({status})"))
            }
            (_, Err(Unread::Other(cause))) => Some(cause.clone()),
            (_, Err(Unread::NoTests)) => Some("its report holds no tests".to_owned()),
            (_, Ok(report)) if !report.problems.is_empty() => Some(report.problems.join("; ")),
            (Some(status), Ok(report)) => {
                let explained = status.code().is_some()
                    && report.results.iter().any(|result| result.outcome.is_failure());
                (!status.success() && !explained).then(|| {
                    format!("it ended with {status}, and no failed test accounts for that")
                })
            }
        };
        let output = tail(&log);
        Ok(Execution {
            report: read.unwrap_or_default(),
            problem,
            finished: status.is_some(),
            found_no_tests,
            output,
        })
    }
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
    let lines: Vec<_> = text.trim_end().lines().collect();
    lines[lines.len().saturating_sub(25)..].join("\n")
}
