//! Reads what reporter.ts wrote.

use std::{fs, io, path::PathBuf, sync::LazyLock};

use greenproof_core::report::Outcome;
use greenproof_platform::paths;
use regex::Regex;
use serde::Deserialize;

use super::{Artifact, ArtifactKind, Test, trace};
use crate::{
    Problem,
    folder::Folder,
    text::{Slugs, clip},
};

/// What Playwright adds to a page's tree for its own tools.
static NOISE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r" \[(?:ref|cursor)=\w+\]|\n *- /url: .*").expect("the pattern is valid")
});

type Shown<'a> = &'a dyn Fn(&str) -> String;

#[derive(Default, Deserialize)]
pub(super) struct Report {
    tests: Vec<Reported>,
    pub(super) errors: Vec<String>,
}

#[derive(Deserialize)]
struct Reported {
    project: String,
    titles: Vec<String>,
    scenario: Option<String>,
    attempts: Vec<Attempt>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attempt {
    status: Status,
    duration_ms: u64,
    errors: Vec<String>,
    stderr: String,
    failing_step: Option<String>,
    attachments: Vec<Attachment>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Status {
    Passed,
    Failed,
    TimedOut,
    Skipped,
    Interrupted,
}

#[derive(Deserialize)]
struct Attachment {
    name: String,
    path: PathBuf,
}

impl Report {
    pub(super) fn results(
        &self,
        folder: &Folder,
        shown: Shown,
    ) -> io::Result<(Vec<Test>, Vec<Artifact>)> {
        let several = self.tests.iter().any(|test| test.project != self.tests[0].project);
        let (mut tests, mut artifacts, mut slugs) = (Vec::new(), Vec::new(), Slugs::default());
        for reported in &self.tests {
            let mut title = shown(reported.titles.last().map_or("", String::as_str));
            if several {
                title = format!("{title} [{}]", shown(&reported.project));
            }
            let outcome = match reported.attempts.last().map(|attempt| attempt.status) {
                Some(Status::Passed) => Outcome::Passed,
                Some(Status::Failed | Status::TimedOut) => Outcome::Failed,
                Some(Status::Interrupted) => Outcome::Errored,
                Some(Status::Skipped) | None => Outcome::Skipped,
            };
            let went_wrong =
                |attempt: &&Attempt| !matches!(attempt.status, Status::Passed | Status::Skipped);
            let failure = reported.attempts.iter().rfind(went_wrong);
            let mut error = None;
            if let Some(attempt) = failure.or(reported.attempts.last()) {
                let problems = attempt.keep(&slugs.of(&title), folder, shown, &mut artifacts)?;
                error = failure.map(|failure| failure.error(&problems, folder, shown));
            }
            tests.push(Test {
                title,
                // It is the key to the Gherkin, which anyone who sees this may read.
                scenario: reported
                    .scenario
                    .as_ref()
                    .and_then(|n| n.parse::<usize>().ok()?.checked_sub(1)),
                outcome,
                flaky: outcome == Outcome::Passed && failure.is_some(),
                duration_ms: reported.attempts.last().map_or(0, |attempt| attempt.duration_ms),
                error,
                failing_step: failure
                    .and_then(|failure| failure.failing_step.as_deref())
                    .map(shown),
            });
        }
        Ok((tests, artifacts))
    }
}

impl Attempt {
    /// A spec can attach any file of the machine. Only those in its folder are taken.
    fn file(&self, name: &str, folder: &Folder) -> Option<PathBuf> {
        let attachment = self.attachments.iter().rfind(|attachment| attachment.name == name)?;
        paths::real(&attachment.path)
            .ok()
            .filter(|file| file.starts_with(folder.root()) && file.is_file())
    }

    /// Adds its artifacts, and gives the page's problems.
    fn keep(
        &self,
        slug: &str,
        folder: &Folder,
        shown: Shown,
        artifacts: &mut Vec<Artifact>,
    ) -> io::Result<Vec<Problem>> {
        for (kind, name, path) in [
            (ArtifactKind::Trace, "trace", format!("trace/{slug}.zip")),
            (ArtifactKind::Screenshot, "screenshot", format!("screenshots/{slug}.png")),
            (ArtifactKind::Video, "video", format!("videos/{slug}.webm")),
        ] {
            artifacts.extend(self.file(name, folder).map(|file| Artifact { kind, path, file }));
        }
        let problems =
            self.file("trace", folder).map(|file| trace::problems(&file)).unwrap_or_default();
        for (kind, name) in [(ArtifactKind::Console, "console"), (ArtifactKind::Network, "network")]
        {
            let is_request = |problem: &Problem| matches!(problem, Problem::FailedRequest { .. });
            let own = problems
                .iter()
                .filter(|problem| is_request(problem) == (kind == ArtifactKind::Network));
            let text: String = own.map(|problem| format!("{problem}\n")).collect();
            if !text.is_empty() {
                let file = folder.ours(&format!("{name}-{slug}.txt"));
                fs::write(&file, shown(&text))?;
                artifacts.push(Artifact { kind, path: format!("{name}/{slug}.txt"), file });
            }
        }
        Ok(problems)
    }

    fn error(&self, problems: &[Problem], folder: &Folder, shown: Shown) -> String {
        let ours = self.stderr.lines().filter_map(|line| line.strip_prefix("Greenproof: "));
        let errors = ours.take(1).chain(self.errors.iter().map(|error| error.trim_end()));
        let mut parts: Vec<_> = errors.take(4).map(|error| clip(&shown(error), 3000)).collect();
        let problems =
            problems.iter().take(8).map(|problem| clip(&shown(&problem.to_string()), 400));
        parts.push(problems.collect::<Vec<_>>().join("\n"));
        let context =
            self.file("error-context", folder).and_then(|file| fs::read_to_string(file).ok());
        let tree =
            context.as_ref().and_then(|text| text.split_once("```yaml\n")?.1.split_once("\n```"));
        parts.extend(tree.map(|(tree, _)| {
            format!("The page showed:\n{}", clip(&shown(&NOISE.replace_all(tree, "")), 4000))
        }));
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n")
    }
}
