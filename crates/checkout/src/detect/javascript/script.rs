//! Reads how a `package.json` script starts its test runner.
//!
//! The script itself cannot be the suite's command: it may lint first, watch, stop at the first
//! failure or update snapshots. Its other options are needed, since they load and find the tests.

use crate::detect::repository::file_name;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Runner {
    Vitest,
    Jest,
    /// Jest as Create React App configures it.
    ReactScripts,
    Mocha,
    Node,
}

/// Words keep the quoting that they have in the script.
#[derive(Debug, Clone)]
pub struct Invocation<'a> {
    pub runner: Runner,
    /// Such as `TZ=UTC`.
    pub variables: Vec<&'a str>,
    /// What `node` is given when it starts the runner's file.
    pub node_options: Vec<&'a str>,
    pub options: Vec<&'a str>,
    pub paths: Vec<&'a str>,
}

/// Options that the suite sets itself or must not have. `--coverage` also stands for
/// `--coverage.provider` and the like.
const DROPPED: &str = "-b --bail --ci --coverage --experimental-test-coverage --json \
    --outputFile -O -R --reporter --reporter-option --reporter-options --reporters --run \
    --test --test-reporter --test-reporter-destination --test-update-snapshots --ui -u --update \
    --updateSnapshot -w --watch --watchAll";

/// Options whose value may be the next word, which is then no path.
const WITH_VALUE: &str = "-c --conditions --config --dir --env --env-file --environment --exclude \
    --experimental-loader --extension -f --fgrep --file -g --globals --grep --ignore --import -j \
    --jobs --loader --maxWorkers --mode -n --node-option -O --outputFile --pool --project \
    --projects -r -R --reporter --reporter-option --reporter-options --reporters --require \
    --retries --root --rootDir -s --selectProjects --slow -t --test-concurrency \
    --test-name-pattern --test-reporter --test-reporter-destination --testEnvironment \
    --testPathIgnorePatterns --testPathPattern --testPathPatterns --testTimeout --timeout \
    --tsconfig";

impl<'a> Invocation<'a> {
    pub fn plain(runner: Runner) -> Self {
        Self { runner, variables: vec![], node_options: vec![], options: vec![], paths: vec![] }
    }

    /// The first command of the script that starts a runner.
    pub fn find(script: &'a str) -> Option<Self> {
        words(script).split(|word| matches!(*word, "&&" | "||" | "|" | ";")).find_map(Self::read)
    }

    fn read(command: &[&'a str]) -> Option<Self> {
        let has_test_flag = command.contains(&"--test");
        let (at, runner) = command.iter().enumerate().find_map(|(at, word)| {
            let runner = match file_name(word).trim_end_matches(".js") {
                "vitest" | "vitest.mjs" => Runner::Vitest,
                "jest" => Runner::Jest,
                "react-scripts" if command.get(at + 1) == Some(&"test") => Runner::ReactScripts,
                "mocha" | "_mocha" => Runner::Mocha,
                "node" | "tsx" if has_test_flag => Runner::Node,
                _ => return None,
            };
            Some((at, runner))
        })?;

        let mut found = Self::plain(runner);
        let before = &command[..at];
        found.variables.extend(before.iter().filter(|w| w.contains('=') && !w.starts_with('-')));
        let after_node = before.iter().skip_while(|word| **word != "node");
        found.node_options.extend(after_node.filter(|word| word.starts_with("--experimental-")));
        if command[at] == "tsx" {
            found.options.push("--import=tsx");
        }

        let mut rest = command[at + 1..].iter().copied().peekable();
        rest.next_if(|word| match runner {
            Runner::Vitest => matches!(*word, "run" | "watch" | "dev"),
            _ => runner == Runner::ReactScripts,
        });
        while let Some(word) = rest.next() {
            if !word.starts_with('-') {
                found.paths.push(word);
                continue;
            }
            let name = word.split(['=', '.']).next().unwrap_or(word);
            // To mocha alone, `-u` and `--ui` choose the style in which tests are written.
            let is_style = runner == Runner::Mocha && matches!(name, "-u" | "--ui");
            let takes_value = !word.contains('=') && (is_style || is_listed(WITH_VALUE, name));
            let value = rest.next_if(|next| {
                let is_literal = next.parse::<u32>().is_ok() || next.parse::<bool>().is_ok();
                !next.starts_with('-') && (takes_value || is_literal)
            });
            if is_style || !is_listed(DROPPED, name) {
                found.options.push(word);
                found.options.extend(value);
            }
        }
        Some(found)
    }
}

fn is_listed(list: &str, option: &str) -> bool {
    list.split_whitespace().any(|listed| listed == option)
}

/// Splits at spaces and semicolons outside quotes. A shell lexer would drop the quotes, and with
/// them whether the shell or the runner expands a glob.
fn words(script: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let (mut start, mut quote) = (0, None);
    for (at, c) in script.char_indices() {
        match (quote, c) {
            (None, '"' | '\'') => quote = Some(c),
            (None, ' ' | '\t' | '\n' | ';') => {
                words.push(&script[start..at]);
                words.extend(matches!(c, '\n' | ';').then_some(";"));
                start = at + 1;
            }
            (Some(open), _) if open == c => quote = None,
            _ => {}
        }
    }
    words.push(&script[start..]);
    words.retain(|word| !word.is_empty());
    words
}
