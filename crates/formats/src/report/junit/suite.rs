//! A `<testsuite>` or `<testsuites>`: what its cases inherit, and the check of its totals.

use std::{borrow::Cow, fmt};

use greenproof_core::report::Outcome;
use quick_xml::events::BytesStart;

use super::xml;
use crate::report::{ReadError, node, text};

pub(super) struct Suite {
    /// Empty for `<testsuites>`, whose name is the run's.
    pub name: String,
    pub file: String,
    /// For node:test, whose suites are `describe` blocks: their path down to this one.
    pub describe: Option<String>,
    claimed_tests: Option<u64>,
    claimed_failures: Option<u64>,
    /// Cases and suites directly inside.
    children: u64,
    /// Cases at any depth.
    cases: u64,
    failures: u64,
}

impl Suite {
    pub fn open(tag: &BytesStart, is_list: bool, outer: Option<&Self>) -> Result<Self, ReadError> {
        let [name, file, tests, failures, errors] =
            xml::attributes(tag, ["name", "file", "tests", "failures", "errors"])?;
        let [disabled, hostname, timestamp] =
            xml::attributes(tag, ["disabled", "hostname", "timestamp"])?;
        let name = text::holder(name.as_deref().filter(|_| !is_list).unwrap_or_default());
        // node:test does not sign its reports, but no other runner has this set of attributes.
        let is_node = disabled.is_some() && hostname.is_some() && timestamp.is_none();
        let describe = is_node.then(|| {
            let outer = outer.and_then(|outer| outer.describe.as_deref());
            text::nested(outer.unwrap_or_default(), &name.replace("&quot;", "\""))
        });
        let file = match file {
            Some(file) => text::path(&file),
            // vitest, jest-junit and Playwright name a suite after its file.
            None if !is_node && node::is_script(&name) => text::path(&name),
            None => String::new(),
        };
        let number = |value: Option<Cow<str>>| value?.trim().parse::<u64>().ok();
        let errors = number(errors).unwrap_or(0);
        Ok(Self {
            name,
            file,
            describe,
            claimed_tests: number(tests),
            claimed_failures: number(failures).map(|failures| failures.saturating_add(errors)),
            children: 0,
            cases: 0,
            failures: 0,
        })
    }

    /// node:test gives its totals in comments. They are the only trace of a test that failed
    /// after its subtests had passed.
    pub fn comment(&mut self, comment: &str) {
        if let Some(count) = comment.trim().strip_prefix("fail ") {
            self.claimed_failures = self.claimed_failures.or(count.parse().ok());
        }
    }

    pub fn count(&mut self, outcome: Outcome) {
        self.children += 1;
        self.cases += 1;
        self.failures += u64::from(outcome.is_failure());
    }

    /// Gives a warning when the suite's totals are not those of its cases.
    pub fn close(self, outer: Option<&mut Self>) -> Option<String> {
        if let Some(outer) = outer {
            outer.children += 1;
            outer.cases += self.cases;
            outer.failures += self.failures;
        }
        // node:test counts a suite's children, whether they are cases or suites.
        let is_node = self.describe.is_some();
        let tests = if is_node { self.children } else { self.cases };
        if let Some(claimed) = self.claimed_tests.filter(|&claimed| claimed != tests) {
            return Some(format!("{self} claims {claimed} tests but holds {tests}"));
        }
        let failures = self.failures;
        let claimed = self.claimed_failures.filter(|&claimed| !is_node && claimed != failures)?;
        Some(format!("{self} claims {claimed} failures but holds {failures}"))
    }
}

impl fmt::Display for Suite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name.as_str() {
            "" => f.write_str("the report"),
            name => write!(f, "suite \"{name}\""),
        }
    }
}
