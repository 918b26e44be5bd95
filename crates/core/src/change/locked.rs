//! Holds locked tests to their locked text and links, by the same rules as the base's tests.

use std::collections::{BTreeMap, HashSet};

use super::{
    Comparison, Since,
    definitions::{Definition, Pairing},
    edits::EditJudge,
    harness,
};
use crate::{
    findings::Findings,
    lock::Lock,
    report::Outcome,
    run::{CaseLink, Observation},
};

pub(super) fn check(comparison: &Comparison, pairing: &Pairing, findings: &mut Findings) {
    let mut locks: Vec<&Lock> = comparison.runs.locks.tests.iter().collect();
    if locks.is_empty() {
        return;
    }
    locks.sort();
    // A renamed test is locked again under its new name, and must then answer to both locks. Tests
    // that were locked in one run were distinct, so only they need distinct successors.
    let mut by_run = BTreeMap::<_, Vec<Observation>>::new();
    for lock in locks {
        by_run.entry((lock.case, lock.run)).or_default().push(as_result(comparison, lock));
    }

    let head_tests = &comparison.head_tests;
    let mut judge = EditJudge::new(comparison, pairing, Since::Lock);
    for ((case, _), results) in &by_run {
        let locked = definitions(comparison, results);
        let is_linked = |test: &Definition| case.is_some_and(|case| test.links_to(case));
        let successors = head_tests.successors(&locked, comparison.sources, is_linked);
        for (old, place) in locked.iter().zip(successors) {
            let new =
                place.map(|place| &head_tests.list[place]).or_else(|| by_title(comparison, old));
            judge.compare(old, new, findings);
        }
    }
    judge.finish(findings);
    harness::check_against_lock(comparison, findings);
}

/// The result that gave the lock.
fn as_result(comparison: &Comparison, lock: &Lock) -> Observation {
    let outcome = if lock.failed { Outcome::Failed } else { Outcome::Passed };
    let on_new_code = comparison.old_tests.results_of(lock.text, None);
    Observation {
        text: Some(lock.text),
        links: Vec::from_iter(lock.case.map(|case| CaseLink { case, version: 0 })),
        location: on_new_code.first().and_then(|result| result.location.clone()),
        ..Observation::new(lock.key.clone(), outcome)
    }
}

/// A lock does not say where its test stood, so locks with one text are taken as rows of one test,
/// unless they are different tests at the head.
fn definitions<'a>(comparison: &Comparison, results: &'a [Observation]) -> Vec<Definition<'a>> {
    let mut groups = BTreeMap::<_, Vec<&Observation>>::new();
    for result in results {
        let place = comparison.head_tests.place_of(&result.key);
        let name = if place.is_some() { String::new() } else { result.key.definition() };
        groups.entry((result.text, place, name)).or_default().push(result);
    }
    let mut definitions: Vec<_> = groups.into_values().map(|rows| Definition { rows }).collect();
    // A row whose title is gone belongs with the rows of its text that are still there.
    let present: HashSet<_> = definitions
        .iter()
        .filter(|test| comparison.head_tests.place_of(&test.first().key).is_some())
        .map(Definition::text)
        .collect();
    let is_stray = |test: &mut Definition| {
        present.contains(&test.text())
            && comparison.head_tests.place_of(&test.first().key).is_none()
    };
    for stray in definitions.extract_if(.., is_stray).collect::<Vec<_>>() {
        if let Some(table) = definitions.iter_mut().find(|test| test.text() == stray.text()) {
            table.rows.extend(stray.rows);
        }
    }
    definitions
}

/// A test that was locked while its file did not load has the name that its source gives it. The
/// runner may put the titles of the blocks around it before that.
fn by_title<'c, 'a>(
    comparison: &'c Comparison<'a>,
    locked: &Definition,
) -> Option<&'c Definition<'a>> {
    let key = &locked.first().key;
    comparison.head_tests.list.iter().find(|test| {
        let Observation { key: now, location, .. } = test.first();
        let before_title = now.test.name.strip_suffix(&key.test.name);
        now.suite == key.suite
            && !key.test.file.is_empty()
            && location.as_ref().is_some_and(|location| location.file.has_ending(&key.test.file))
            && before_title.is_some_and(|before| before.is_empty() || before.ends_with(" > "))
    })
}
