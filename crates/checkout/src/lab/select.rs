//! Commands that run only some of a suite's tests.

use std::{borrow::Cow, collections::BTreeSet, path::Path};

use greenproof_core::{
    report::{TestName, TestResult},
    run::Shard,
};

use crate::{config::Suite, detect::without_reporting, inventory::Tests};

/// Past this, the command might not fit in one argument of `sh -c`, or in the line of a `.cmd` file.
const MAX_LENGTH: usize = if cfg!(windows) { 7_000 } else { 100_000 };

/// Some tests, as a suite's `select` takes them.
#[derive(Debug, Default)]
pub(crate) struct Selection {
    selectors: BTreeSet<String>,
    files: BTreeSet<String>,
    /// One of them is not known well enough to be picked out.
    vague: bool,
}

impl Selection {
    pub fn all() -> Self {
        Self { vague: true, ..Self::default() }
    }

    pub fn of<'a>(
        results: impl IntoIterator<Item = &'a TestResult>,
        tests: Option<&Tests>,
    ) -> Self {
        let mut selection = Self::default();
        for TestResult { test, load_failure, .. } in results {
            selection.add_test(test, *load_failure, tests);
        }
        selection
    }

    /// This shard's part of the suite that is at `position` in the configuration, if it has one.
    ///
    /// A command that reads `GREENPROOF_SHARD` picks its own part. Otherwise the files are dealt out
    /// if `select` takes files. Otherwise one shard runs it all.
    pub fn of_shard(
        Shard { index, count }: Shard,
        suite: &Suite,
        position: usize,
        tests: Option<&Tests>,
    ) -> Option<Self> {
        if count == 1 || suite.command.contains("GREENPROOF_SHARD") {
            return Some(Self::all());
        }
        let is_mine = |place: usize| place % count as usize + 1 == index as usize;
        let takes_files = suite.select.as_ref().is_some_and(|select| select.contains("{files}"));
        let Some(tests) = tests.filter(|_| takes_files) else {
            return if is_mine(position) { Some(Self::all()) } else { None };
        };
        let mut selection = Self::default();
        let files = tests.index.files().iter();
        let with_tests = files.filter(|file| file.may_hold_tests());
        for (place, file) in with_tests.enumerate() {
            if is_mine(place) {
                selection.add(file.path(), file.path());
            }
        }
        if selection.is_empty() { None } else { Some(selection) }
    }

    pub fn add_test(&mut self, test: &TestName, load_failure: bool, tests: Option<&Tests>) {
        match tests.and_then(|tests| tests.index.locate(test)) {
            // Rust's runners pick tests by name alone, also those that a macro or a comment holds.
            Some(found) if found.selector.ends_with(".rs") => {
                self.add(found.file, &test.name);
                self.vague |= load_failure;
            }
            Some(found) => self.add(found.file, found.selector),
            None => self.vague = true,
        }
    }

    /// Whether it takes the suite's whole command to run these tests.
    pub fn is_whole(&self, suite: &Suite) -> bool {
        matches!(self.script(suite), Cow::Borrowed(_))
    }

    pub fn add(&mut self, file: &str, selector: &str) {
        self.files.insert(file.to_owned());
        self.selectors.insert(selector.to_owned());
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && !self.vague
    }

    /// The suite's `select`, filled in. Where that cannot do, its command, which runs these tests too.
    pub fn script<'a>(&self, suite: &'a Suite) -> Cow<'a, str> {
        let filled = suite
            .select
            .as_ref()
            .filter(|_| !self.vague && !self.is_empty())
            .map(|select| self.fill(select));
        filled
            .filter(|script| script.len() <= MAX_LENGTH)
            .map_or(Cow::Borrowed(&*suite.command), Cow::Owned)
    }

    /// In one pass, so that a placeholder in a test's name stays text.
    fn fill(&self, template: &str) -> String {
        let words = |all: &BTreeSet<String>| {
            all.iter().map(|word| quote(&not_an_option(word))).collect::<Vec<_>>().join(" ")
        };
        let selectors = || self.selectors.iter().map(String::as_str);
        let values = [
            ("{tests}", words(&self.selectors)),
            ("{files}", words(&self.files)),
            ("{tests,}", quote(&selectors().collect::<Vec<_>>().join(","))),
            ("{tests|}", quote(&selectors().map(regex::escape).collect::<Vec<_>>().join("|"))),
        ];
        let (mut script, mut rest) = (String::new(), template);
        while let Some(start) = rest.find('{') {
            script += &rest[..start];
            let found = values.iter().find(|(name, _)| rest[start..].starts_with(name));
            let (name, value) = found.map_or(("{", "{"), |(name, value)| (*name, value.as_str()));
            script += value;
            rest = &rest[start + name.len()..];
        }
        script + rest
    }

    /// A command that a user can paste into a shell at the top of the clone.
    pub fn reproduction(&self, suite: &Suite) -> String {
        let script = without_reporting(&self.script(suite));
        let mut steps = Vec::new();
        let mut variables: Vec<_> =
            suite.env.iter().map(|(name, value)| assignment(name, value)).collect();
        for (name, value) in
            [("GREENPROOF_REPORTS", "$(mktemp -d)"), ("GREENPROOF_CHECKOUT", "\"$PWD\"")]
        {
            if script.contains(name) {
                variables.push(format!("{name}={value}"));
            }
        }
        if !variables.is_empty() {
            steps.push(format!("export {}", variables.join(" ")));
        }
        if !suite.dir.0.is_empty() {
            steps.push(format!("cd {}", quote(&suite.dir.0)));
        }
        if steps.is_empty() { script } else { format!("({}; {script})", steps.join("; ")) }
    }
}

fn assignment(name: &str, value: &str) -> String {
    let from_root = |folder: &str| {
        if Path::new(folder).is_absolute() {
            quote(folder)
        } else {
            format!("\"$PWD\"/{}", quote(folder))
        }
    };
    match name {
        "PYTHONPATH" | "NODE_PATH" => {
            format!("{name}={}", value.split(':').map(from_root).collect::<Vec<_>>().join(":"))
        }
        _ => format!("{name}={}", quote(value)),
    }
}

fn not_an_option(word: &str) -> String {
    if word.starts_with('-') { format!("./{word}") } else { word.to_owned() }
}

fn quote(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', "")).map(Cow::into_owned).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text_in_a_command() {
        let mut selection = Selection::default();
        selection.add("-x.py", "a; rm {files} $(b)");
        selection.add("t.py", "c.d");
        let script = selection.fill("run ${HOME} {tests} {files} {tests,} {tests|}");
        let words = shlex::split(&script).unwrap();
        assert_eq!(words[2..6], ["a; rm {files} $(b)", "c.d", "./-x.py", "t.py"]);
        assert_eq!(words[6..], ["a; rm {files} $(b),c.d", r"a; rm \{files\} \$\(b\)|c\.d"]);
    }
}
