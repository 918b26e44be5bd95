//! Compares the suites with what they were before a story or a release.

use std::collections::BTreeSet;

use super::{Code, Rules, findings::Findings, harness, matching::successors};
use crate::{
    evidence::{Evidence, Gap, Seen, Suites},
    id::{CaseId, Owner},
    report::Outcome,
    review::Item,
    run::{CONFIG_FILE, Observation, TestKey},
    text::Fingerprint,
};

pub(crate) struct Comparison<'a> {
    pub now: &'a Suites<'a>,
    pub before: Option<&'a Suites<'a>>,
    /// The cases whose failures are reported as such, and not a second time as regressions.
    pub own: BTreeSet<CaseId>,
    pub rules: &'a Rules,
}

impl Comparison<'_> {
    pub fn check_completeness(&self, base: Option<&Evidence>, findings: &mut Findings) {
        for gap in &self.now.gaps {
            findings.raise(Code::RunIncomplete.because(&gap.suite, format!("{gap}.")));
        }
        for Seen { result, .. } in self.newly_unloaded() {
            let message = format!("{} did not load{}.", result.key, result.gist());
            let reason = Code::RunIncomplete.because(&result.key, message);
            findings.raise(reason.reproduced_by(result.reproduce.as_deref()));
        }

        let (Some(base), Some(before)) = (base, self.before) else { return };
        // The base's other suites and shards run when this tree's do.
        let awaited = |suite: &str| self.now.gaps.iter().any(|gap| gap.suite == suite);
        let mut gaps = before.gaps.iter().cloned().chain(unloaded_suites(before));
        if let Some(gap) = gaps.find(|gap| !awaited(&gap.suite)) {
            let message = format!(
                "Regressions cannot be seen, since the code before the work ({}) has no whole run. {gap}.",
                base.tree.short()
            );
            let next = "Run `greenproof verify` again. If that code cannot run, a person can waive \
                        this with `greenproof review`.";
            let waiver = Item::at(Code::RunIncomplete, "base", base.code);
            findings.ask_then(waiver, message, next.to_owned());
        }
    }

    /// Returns the tests that fail now and failed before.
    pub fn check_tests(&self, findings: &mut Findings) -> Vec<String> {
        let Some(before) = self.before else { return Vec::new() };
        let old: Vec<_> = before.tests.values().map(|s| (&s.result.key, s.result.text)).collect();
        let new = successors(&old, self.now, &self.rules.ledger, |_| true);

        let mut still_failing = Vec::new();
        for (old, new) in before.tests.values().map(|seen| seen.result).zip(new) {
            let new = new.map(|seen| seen.result);
            match (old.outcome, new) {
                // A test that did not run guarded nothing.
                (Outcome::Skipped | Outcome::Blocked, _) => {}
                (Outcome::Passed, _) => self.check_test_that_passed(old, new, findings),
                (_, None) => {}
                (_, Some(new)) => {
                    if new.outcome.is_failure() && !self.is_own(new) {
                        still_failing.push(new.key.to_string());
                    }
                    self.check_text(old.text, new, None, "the base", findings);
                }
            }
        }
        still_failing
    }

    pub fn check_harness(&self, findings: &mut Findings) {
        let (Some(now), Some(before)) = (self.now.harness, self.before.and_then(|b| b.harness))
        else {
            return;
        };
        let mut before = before.clone();
        if let Some(trusted) = self.rules.trusted_config.or_else(|| now.get(CONFIG_FILE).copied()) {
            before.entry(CONFIG_FILE.to_owned()).or_insert(trusted);
        }
        // The first tests bring their runner's set-up with them, and no older test can suffer.
        let added = now.keys().filter(|_| !self.has_first_tests());
        let paths = before.keys().chain(added);
        harness::check(paths.collect(), &before, now, "the base", findings);
    }

    /// Whether the base is known to have no tests at all.
    pub(super) fn has_first_tests(&self) -> bool {
        self.before.is_some_and(|b| b.is_complete() && b.tests.is_empty() && b.unloaded.is_empty())
    }

    fn check_test_that_passed(
        &self,
        old: &Observation,
        new: Option<&Observation>,
        findings: &mut Findings,
    ) {
        let excused = |test: &Observation| {
            test.links.is_empty()
                && self.rules.quarantined.iter().any(|q| q.matches(&test.key.test))
        };
        let Some(new) = new else {
            if self.is_gone(&old.key) {
                ask_about_removal(
                    &old.key,
                    old.text,
                    None,
                    "passed at the base, and is gone",
                    findings,
                );
            }
            return;
        };
        if new.outcome == Outcome::Skipped {
            if !excused(new) {
                let what = "passed at the base, and is now skipped";
                ask_about_removal(&old.key, old.text, None, what, findings);
            }
            return;
        }
        if new.outcome.is_failure() && !self.is_own(new) && !excused(new) {
            let message = format!("{} passed at the base, and now fails{}.", new.key, new.gist());
            let reason = Code::Regression.because(&new.key, message);
            findings.raise(reason.reproduced_by(new.reproduce.as_deref()));
        }
        // Under the same name, a link ends only by a change to the case, which has its own review.
        for link in old.links.iter().filter(|l| new.key != old.key && !new.links_to(l.case)) {
            let what = format!("is now {}, and has lost its link to {}", new.key, link.case);
            ask_about_removal(&old.key, old.text, Some(link.case), &what, findings);
        }
        self.check_text(old.text, new, None, "the base", findings);
    }

    pub(super) fn check_text(
        &self,
        old: Option<Fingerprint>,
        new: &Observation,
        mover: Option<Owner>,
        since: &str,
        findings: &mut Findings,
    ) {
        if old.is_none() || (old == new.text && mover.is_none()) {
            return;
        }
        let test = new.key.definition();
        let message = || format!("{test} has changed since {since}.");
        let change =
            Item { code: Code::TestChanged, subject: test.clone(), from: old, to: new.text };
        let grew = |old, new| self.rules.ledger.test_grew(old, new);
        findings.ask_about_change(change, mover, grew, message);
    }

    /// A test without a result may only have been kept from running, which is reported as that.
    pub(super) fn is_gone(&self, test: &TestKey) -> bool {
        self.now.has_all_of(&test.suite)
            && !self.newly_unloaded().any(|seen| seen.result.key.suite == test.suite)
    }

    fn newly_unloaded(&self) -> impl Iterator<Item = &Seen<'_>> {
        let known = |key| self.before.is_some_and(|before| before.unloaded.contains_key(key));
        self.now.unloaded.values().filter(move |seen| !known(&seen.result.key))
    }

    fn is_own(&self, test: &Observation) -> bool {
        test.links.iter().any(|link| self.own.contains(&link.case))
    }
}

/// The suites of which nothing loaded, as when one error stops a compiler. What they would have
/// passed is unknown, so their tests could go unnoticed.
fn unloaded_suites<'a>(suites: &'a Suites) -> impl Iterator<Item = Gap> + 'a {
    let ran: BTreeSet<&str> = suites.tests.keys().map(|test| test.suite.as_str()).collect();
    let unloaded = suites.unloaded.values();
    unloaded.filter(move |seen| !ran.contains(seen.result.key.suite.as_str())).map(|seen| Gap {
        suite: seen.result.key.suite.clone(),
        variant: seen.run.variant.clone(),
        problem: Some(format!("none of its tests loaded{}", seen.result.gist())),
    })
}

/// Asks about a test that no longer guards anything or, with `case`, no longer guards that case.
pub(super) fn ask_about_removal(
    test: &TestKey,
    text: Option<Fingerprint>,
    case: Option<CaseId>,
    what_happened: &str,
    findings: &mut Findings,
) {
    let ledger = findings.ledger;
    let subject = case.map_or_else(|| test.to_string(), |case| format!("{test} ({case})"));
    // The removal may have been approved for a later text of the same test.
    let start = Item { code: Code::TestChanged, subject: String::new(), from: text, to: None };
    let grew = |old, new| ledger.test_grew(old, new);
    let texts = ledger.path(&start, None, &grew).stops;
    let approval = ledger.about(Code::TestRemoved, &subject).find(|decision| {
        texts.iter().any(|(text, _)| *text == decision.item.from || grew(*text, decision.item.from))
    });
    match approval {
        Some(approval) => findings.rest_on([approval]),
        None => {
            let item =
                Item { code: Code::TestRemoved, subject: subject.clone(), from: text, to: None };
            findings.ask(item, format!("{test} {what_happened}."));
        }
    }
}
