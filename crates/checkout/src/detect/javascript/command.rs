//! The command lines of the JavaScript runners.

use super::install::Toolbox;
use super::invocation::{Invocation, Runner};
use crate::detect::repository::quote;

pub const REPORTING: [&[&str]; 9] = [
    &[PLAYWRIGHT_FILE, PLAYWRIGHT],
    &[VITEST],
    &[JEST],
    &[NODE],
    &[NODE_WITHOUT_FILES],
    &[DEFINE_RUN, MOCHA, RUN_AGAIN],
    &[TAPE_HEADER, TAPE],
    &[AVA],
    &[TAP_HEADER, TAP],
];

const VITEST: &str =
    r#" --reporter=default --reporter=junit --outputFile.junit="$GREENPROOF_REPORTS/vitest.xml""#;
const JEST: &str = r#" --json --outputFile="$GREENPROOF_REPORTS/jest.json""#;
/// Its JUnit XML omits a test that has subtests, and lists an empty `describe` as a pass. On
/// Windows, Node takes only a URL for a reporter.
const NODE: &str = if cfg!(windows) {
    " --test-reporter=spec --test-reporter-destination=stdout \
     --test-reporter=\"file:///$GREENPROOF_REPORTS/.adapters/node.mjs\" \
     --test-reporter-destination=\"$GREENPROOF_REPORTS/node.tap\""
} else {
    " --test-reporter=spec --test-reporter-destination=stdout \
     --test-reporter=\"$GREENPROOF_REPORTS/.adapters/node.mjs\" \
     --test-reporter-destination=\"$GREENPROOF_REPORTS/node.tap\""
};
/// As version 0.1 wrote it. It is left so, since the tests' files would change their names.
const NODE_WITHOUT_FILES: &str = " --test-reporter=spec --test-reporter-destination=stdout \
    --test-reporter=tap --test-reporter-destination=\"$GREENPROOF_REPORTS/node.tap\"";
const MOCHA: &str = r#" --reporter=xunit --reporter-option=output="$GREENPROOF_REPORTS/mocha.xml""#;
const PLAYWRIGHT_FILE: &str =
    r#"PLAYWRIGHT_JSON_OUTPUT_NAME="$GREENPROOF_REPORTS/playwright.json" "#;
const PLAYWRIGHT: &str = " --reporter=list,json";
const AVA: &str = r#" --tap >"$GREENPROOF_REPORTS/ava.tap""#;
/// Tells the reader that only assertions count.
const TAP_HEADER: &str = r##"echo "# tap" >"$GREENPROOF_REPORTS/tap.tap" && "##;
const TAP: &str = r#" --reporter=tap >>"$GREENPROOF_REPORTS/tap.tap""#;
/// Tells the reader that comments are the titles of tests.
const TAPE_HEADER: &str = r##"echo "# tape" >"$GREENPROOF_REPORTS/tape.tap" && "##;
const TAPE: &str = r#" >>"$GREENPROOF_REPORTS/tape.tap""#;

/// A file that does not load ends mocha before its first test. Only parallel mode goes on, and
/// that changes how root hooks work, so it is kept for runs that have failed already.
const RUN_AGAIN: &str = r#" "$@"; }; run || (test -s "$GREENPROOF_REPORTS/mocha.xml" || run --parallel --jobs=2; false)"#;
const DEFINE_RUN: &str = "run() { ";

const SHARD: &str = " ${GREENPROOF_SHARD:+--shard=$GREENPROOF_SHARD}";
const NODE_SHARD: &str = " ${GREENPROOF_SHARD:+--test-shard=$GREENPROOF_SHARD}";

/// Which of a suite's tests a command runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// All, or a shard's part where the runner can pick that.
    All,
    /// All in one run, with the coverage that the script measures.
    AllWithCoverage,
    Files,
}

/// Whether the runner, given some files, names their tests as it does in a whole run. ava and tap
/// do not, and the reports of tape and QUnit do not say which file a test is in.
pub fn takes_files(invocation: &Invocation) -> bool {
    !matches!(invocation.runner, Runner::Ava | Runner::Tap | Runner::Tape | Runner::QUnit)
}

pub fn write(invocation: &Invocation, toolbox: &Toolbox, extent: Extent) -> String {
    let runner = invocation.runner;
    let mut command = start(invocation, toolbox, extent == Extent::AllWithCoverage);
    command += match (extent, runner) {
        // The jest of Create React App is too old for shards.
        (Extent::All, Runner::Vitest | Runner::Jest | Runner::Playwright) => SHARD,
        (Extent::All, Runner::Node) => NODE_SHARD,
        (Extent::Files, Runner::Jest | Runner::ReactScripts) => " --runTestsByPath {files}",
        (Extent::Files, _) => " {files}",
        _ => "",
    };
    if extent != Extent::Files {
        command.extend(invocation.paths.iter().map(|path| format!(" {path}")));
    }
    match runner {
        Runner::Mocha => format!("{DEFINE_RUN}{command}{RUN_AGAIN}"),
        Runner::Playwright => format!("{PLAYWRIGHT_FILE}{command}"),
        Runner::Ava => command + AVA,
        Runner::Tap => format!("{TAP_HEADER}{command}{TAP}"),
        Runner::Tape => format!("{TAPE_HEADER}{command}{TAPE}"),
        _ => command,
    }
}

/// The command without the files to run.
fn start(invocation: &Invocation, toolbox: &Toolbox, with_coverage: bool) -> String {
    // Mocha and node:test write no snapshots unless they are asked to.
    let (program, safeguards, no_coverage, reporting) = match invocation.runner {
        Runner::Vitest => {
            ("vitest run", "--no-update --bail=0", "--coverage.enabled=false", VITEST)
        }
        Runner::Jest | Runner::ReactScripts => ("jest", "--ci --bail=0", "--coverage=false", JEST),
        Runner::Mocha => ("mocha", "--no-bail", "", MOCHA),
        Runner::Node => ("node --test", "", "", NODE),
        Runner::Playwright => {
            ("playwright test", "--update-snapshots=none --max-failures=0", "", PLAYWRIGHT)
        }
        Runner::Ava => ("ava", "--no-fail-fast", "", ""),
        Runner::Tap => ("tap", "", "", ""),
        Runner::Tape => ("tape", "", "", ""),
        Runner::QUnit => ("qunit", "", "", ""),
    };
    let mut words = invocation.variables.clone();
    if !invocation.node_options.is_empty() {
        words.push(format!("NODE_OPTIONS={}", quote(&invocation.node_options.join(" "))));
    }
    if with_coverage && !invocation.coverage_tool.is_empty() {
        words.push(toolbox.launch(&invocation.coverage_tool.join(" ")));
    }
    if !invocation.wrapper.is_empty() {
        words.push(toolbox.launch(&invocation.wrapper.join(" ")));
    }
    words.push(toolbox.launch(invocation.program.as_deref().unwrap_or(program)));
    words.extend(invocation.options.iter().cloned());
    if with_coverage {
        words.extend(invocation.coverage_options.iter().cloned());
    }
    // Ours come last, so that a path is never read as one more value of the script's option.
    words.push(safeguards.to_owned());
    if !with_coverage {
        words.push(no_coverage.to_owned());
    }
    words.retain(|word| !word.is_empty());
    words.join(" ") + reporting
}

/// Whether [`adapt`] makes the command run one shard's part. Coverage needs all of the tests.
pub fn can_split(command: &str) -> bool {
    let measures = |word: &str| word.ends_with("c8") || word.ends_with("nyc");
    command.contains(MOCHA) && !command.split(' ').any(measures)
}

/// Adds to a command that [`write`] wrote what shows retries, and what lets a shard be empty.
pub fn adapt(script: &str) -> String {
    let retries = r#" --reporter=json --outputFile.json="$GREENPROOF_REPORTS/.retried.json""#;
    let hooks = r#" --require="$GREENPROOF_REPORTS/.adapters/mocha.cjs""#;
    let mut script = script.replace(MOCHA, &format!("{MOCHA}{hooks}"));
    if !script.contains("--reporter=json") {
        script = script.replace(VITEST, &format!("{VITEST}{retries}"));
    }
    if (script.contains(VITEST) || script.contains(JEST)) && !script.contains("passWithNoTests") {
        script =
            script.replace(SHARD, &format!(" ${{GREENPROOF_SHARD:+--passWithNoTests}}{SHARD}"));
    }
    script
}
