//! The command lines of the JavaScript runners.

use super::install::Manager;
use super::script::{Invocation, Runner};
use crate::detect::repository::quote;

pub const REPORTING: [&[&str]; 5] =
    [super::playwright::REPORTING, &[VITEST], &[JEST], &[NODE], &[DEFINE_RUN, MOCHA, RUN_AGAIN]];

const VITEST: &str =
    r#" --reporter=default --reporter=junit --outputFile.junit="$GREENPROOF_REPORTS/vitest.xml""#;
const JEST: &str = r#" --json --outputFile="$GREENPROOF_REPORTS/jest.json""#;
/// Its JUnit XML omits a test that has subtests, and lists an empty `describe` as a pass.
const NODE: &str = " --test-reporter=spec --test-reporter-destination=stdout --test-reporter=tap \
                    --test-reporter-destination=\"$GREENPROOF_REPORTS/node.tap\"";
const MOCHA: &str = r#" --reporter=xunit --reporter-option=output="$GREENPROOF_REPORTS/mocha.xml""#;

/// A file that does not load ends mocha before its first test. Only parallel mode goes on, and
/// that changes how root hooks work, so it is kept for runs that have failed already.
const RUN_AGAIN: &str = r#" "$@"; }; run || (test -s "$GREENPROOF_REPORTS/mocha.xml" || run --parallel --jobs=2; false)"#;
const DEFINE_RUN: &str = "run() { ";

/// `command` and `select`. `launcher` goes before the name of a package's program.
pub fn commands(invocation: &Invocation, launcher: &str) -> (String, String) {
    let start = start(invocation, launcher);
    let paths: String = invocation.paths.iter().map(|path| format!(" {path}")).collect();
    let sharded =
        |option| format!("{start} ${{GREENPROOF_SHARD:+{option}=$GREENPROOF_SHARD}}{paths}");
    let select = format!("{start} {{files}}");
    match invocation.runner {
        Runner::Vitest => (sharded("--shard"), select),
        Runner::Node => (sharded("--test-shard"), select),
        Runner::Jest => (sharded("--shard"), format!("{start} --runTestsByPath {{files}}")),
        // Its jest is too old for shards.
        Runner::ReactScripts => {
            (format!("{start}{paths}"), format!("{start} --runTestsByPath {{files}}"))
        }
        Runner::Mocha => (despite_load_failure(&(start + &paths)), despite_load_failure(&select)),
    }
}

fn despite_load_failure(mocha: &str) -> String {
    format!("{DEFINE_RUN}{mocha}{RUN_AGAIN}")
}

/// The command without the files to run.
fn start(invocation: &Invocation, launcher: &str) -> String {
    // Mocha and node:test write no snapshots unless they are asked to.
    let (program, safeguards, reporting) = match invocation.runner {
        Runner::Vitest => ("vitest run", "--no-update --bail=0 --coverage.enabled=false", VITEST),
        Runner::Jest => ("jest", "--ci --bail=0 --coverage=false", JEST),
        Runner::ReactScripts => ("react-scripts test", "--ci --bail=0 --coverage=false", JEST),
        Runner::Mocha => ("mocha", "--no-bail", MOCHA),
        Runner::Node => ("node --test", "", NODE),
    };
    // Only Yarn has to start Node itself, for Plug'n'Play.
    let is_launched = invocation.runner != Runner::Node || launcher == Manager::Yarn.launcher();
    let program = format!("{}{program}", if is_launched { launcher } else { "" });
    let node_options = format!("NODE_OPTIONS={}", quote(&invocation.node_options.join(" ")));

    let mut words = invocation.variables.clone();
    words.extend((!invocation.node_options.is_empty()).then_some(node_options.as_str()));
    words.push(&program);
    words.extend(&invocation.options);
    // Ours come last, so that a path is never read as one more value of the script's option.
    words.extend((!safeguards.is_empty()).then_some(safeguards));
    words.join(" ") + reporting
}
