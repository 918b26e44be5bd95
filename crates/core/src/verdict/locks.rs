//! Holds a story's tests to the text and links with which they first gave an answer.

use std::collections::BTreeMap;

use super::{
    Facts,
    compare::{Comparison, ask_about_removal},
    findings::Findings,
    harness,
    matching::successors,
};
use crate::{
    id::{CaseId, RunId},
    report::Outcome,
    run::{CONFIG_FILE, TestKey},
    text::Fingerprint,
};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lock {
    pub case: CaseId,
    /// The run in which the test first passed or failed an assertion.
    pub run: RunId,
    pub key: TestKey,
    pub text: Fingerprint,
}

pub(super) fn check(facts: &Facts, comparison: &Comparison, findings: &mut Findings) {
    // A renamed test is locked again under its new name, and must then answer to both locks. Tests
    // that were locked in one run were distinct, so only they need distinct successors.
    let mut groups = BTreeMap::<_, Vec<&Lock>>::new();
    let mut locks: Vec<&Lock> = facts.locks.iter().collect();
    locks.sort();
    locks.into_iter().for_each(|lock| groups.entry((lock.case, lock.run)).or_default().push(lock));

    for ((case, _), locks) in groups {
        let old: Vec<_> = locks.iter().map(|lock| (&lock.key, Some(lock.text))).collect();
        let ledger = &comparison.rules.ledger;
        let new = successors(&old, comparison.now, ledger, |seen| seen.result.links_to(case));
        for (Lock { key, text, .. }, new) in locks.into_iter().zip(new) {
            let text = Some(*text);
            match new.map(|seen| seen.result) {
                None if comparison.is_gone(key) => {
                    let what = format!("was locked for {case}, and is gone");
                    ask_about_removal(key, text, None, &what, findings);
                }
                None => {}
                Some(new) if !new.links_to(case) => {
                    let what = format!("has lost its link to {case}");
                    ask_about_removal(key, text, Some(case), &what, findings);
                }
                // A skipped test fails its case, which says more.
                Some(new) if new.outcome == Outcome::Skipped => {}
                Some(new) => {
                    comparison.check_text(text, new, facts.owner, "it was locked", findings);
                }
            }
        }
    }
    check_harness(facts, comparison, findings);
}

/// A helper or snapshot that the story itself added is an addition to the base however often it is
/// rewritten. So it is also held to what it was when the story's tests failed.
fn check_harness(facts: &Facts, comparison: &Comparison, findings: &mut Findings) {
    let base = comparison.before.and_then(|before| before.harness);
    let (Some(red), Some(now), Some(base)) =
        (&facts.harness_when_red, comparison.now.harness, base)
    else {
        return;
    };
    // What comes with a project's first tests is trusted, but only until they have failed.
    let added = now.keys().filter(|path| comparison.has_first_tests() && !base.contains_key(*path));
    let own = red.keys().chain(added).filter(|path| {
        *path != CONFIG_FILE
            && (red.get(*path) != base.get(*path) || !red.contains_key(*path))
            && now.get(*path) != base.get(*path)
    });
    harness::check(own.collect(), red, now, "the story's tests failed", findings);
}
