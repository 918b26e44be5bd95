//! Old tests that no longer guard anything: they are gone or skipped, or have lost rows or a link.

use std::collections::HashSet;

use super::{
    Comparison, Since,
    definitions::Definition,
    edits::{EditJudge, OldTextOutcome},
    list_names,
};
use crate::{
    findings::{Code, Finding, Findings, NextStep, Subject},
    id::CaseId,
    review::ReviewItem,
    run::Observation,
};

pub(super) fn report_gone(
    judge: &EditJudge,
    old: &Definition,
    outcome: &OldTextOutcome,
    findings: &mut Findings,
) {
    let was = match (judge.since, old.first().links.first()) {
        (Since::Lock, Some(link)) => format!("was locked for {}", link.case),
        (Since::Lock, None) => "was locked when it failed".to_owned(),
        (Since::Base, _) => format!("{} at the base", how_it_went(judge, old)),
    };
    let mut finding =
        removal(old.name(), format!("{} {was}, and is gone or no longer run.", old.name()));
    finding.location = old.first().place();
    finding.diff = judge.comparison.sources.diff(old.text(), None);
    add_failure(&mut finding, outcome);
    findings.has_untried_edits |= matches!(outcome, OldTextOutcome::NotTried);
    findings.tests.removed += u32::from(judge.since == Since::Base);
    ask(judge.comparison, old.rows_run(), None, finding, findings);
}

/// `new` has only skipped rows.
pub(super) fn check_skipped(
    judge: &EditJudge,
    old: &Definition,
    new: &Definition,
    findings: &mut Findings,
) {
    let Comparison { rules, runs, sources, .. } = judge.comparison;
    // A skipped test fails its case, which says more.
    let is_reported = judge.since == Since::Lock && runs.reported_tests.contains(&new.first().key);
    if is_reported || new.rows.iter().all(|row| rules.is_quarantined(row)) {
        return;
    }
    let was = match judge.since {
        Since::Lock => "was locked".to_owned(),
        Since::Base => format!("{} at the base", how_it_went(judge, old)),
    };
    let mut finding = removal(old.name(), format!("{} {was}, and is now skipped.", old.name()));
    finding.location = new.first().place();
    finding.diff = sources.diff(old.text(), new.text());
    add_failure(&mut finding, &judge.run_of_old_text(old, old.text()));
    findings.tests.removed += u32::from(judge.since == Since::Base);
    ask(judge.comparison, old.rows_run(), None, finding, findings);
}

/// Rows can go while the test's own text stays: they are deselected, skipped, or gone from its data.
pub(super) fn check_rows(
    judge: &EditJudge,
    old: &Definition,
    new: &Definition,
    findings: &mut Findings,
) {
    let mut lost = lost_rows(judge.comparison, old, new);
    let head = &judge.comparison.head.tests;
    // While rows are added, one that is still there and skipped would go unseen in the count.
    if lost.is_empty() && new.skipped_rows() > old.skipped_rows() && old.text() == new.text() {
        let is_skipped =
            |row: &&Observation| head.get(&row.key).is_some_and(|now| !now.result.was_run());
        lost = old.rows_run().filter(is_skipped).collect();
    }
    lost.retain(|row| {
        !judge.comparison.rules.is_quarantined(row)
            && !judge.comparison.runs.reported_tests.contains(&row.key)
    });
    if lost.is_empty() || !judge.comparison.is_gone(&old.first().key) {
        return;
    }
    let names: Vec<String> = lost.iter().map(|row| row.key.to_string()).collect();
    let are = if names.len() == 1 { "is" } else { "are" };
    let message = format!("{} ran before, and {are} now gone or skipped.", list_names(&names));
    let mut finding = removal(names[0].clone(), message).at(new.first().place());
    if names.len() > 1 {
        finding.tests = names;
    }
    findings.tests.removed += u32::from(judge.since == Since::Base);
    ask(judge.comparison, lost.into_iter(), None, finding, findings);
}

/// The old rows that no longer run, if fewer run than before. Generated ids such as `args5` shift
/// when a row is put in the middle, so a name that is gone shows nothing by itself.
pub(super) fn lost_rows<'a>(
    comparison: &Comparison,
    old: &Definition<'a>,
    new: &Definition,
) -> Vec<&'a Observation> {
    let still_runs = |row: &&Observation| {
        comparison.head.tests.get(&row.key).is_some_and(|now| now.result.was_run())
    };
    let missing: Vec<_> = old.rows_run().filter(|row| !still_runs(row)).collect();
    if missing.is_empty() {
        return missing;
    }
    let old_keys: HashSet<_> = old.rows_run().map(|row| &row.key).collect();
    let fresh = new.rows_run().filter(|row| !old_keys.contains(&row.key)).count();
    if missing.len() > fresh { missing } else { Vec::new() }
}

pub(super) fn check_links(
    judge: &EditJudge,
    old: &Definition,
    new: &Definition,
    findings: &mut Findings,
) {
    for row in old.rows_run() {
        // Under the same name, a link to the base's test ends only by a change to the case, which
        // has its own review.
        if judge.since == Since::Base && judge.comparison.head.tests.contains_key(&row.key) {
            continue;
        }
        for link in row.links.iter().filter(|link| !new.links_to(link.case)) {
            let message = format!("{} has lost its link to {}.", row.key, link.case);
            let finding =
                removal(format!("{} ({})", row.key, link.case), message).at(new.first().place());
            ask(judge.comparison, [row].into_iter(), Some(link.case), finding, findings);
        }
    }
}

/// A file of tests that did not load at the base has no results to compare. If its old text does
/// not load on the new code either, it was the file that changed, and not the product.
pub(super) fn check_unloaded_files(comparison: &Comparison, findings: &mut Findings) {
    let Some(base) = &comparison.base else { return };
    for (key, seen) in &base.unloaded {
        let on_new_code = comparison.old_tests.result(key, base.harness);
        let Some(failure) = on_new_code.filter(|result| result.load_failure) else { continue };
        if comparison.head.unloaded.contains_key(key) || !comparison.is_gone(key) {
            continue;
        }
        let file = seen.result.location.as_ref().map(|location| &location.file);
        let is_in_file =
            |test: &Definition| test.first().location.as_ref().map(|at| &at.file) == file;
        let (code, what) = if file.is_none() || comparison.head_tests.list.iter().any(is_in_file) {
            (Code::TestChanged, "has changed")
        } else {
            (Code::TestRemoved, "is gone")
        };
        let gist = failure.gist();
        let message = format!("{key} {what}, and its old text does not load on this code{gist}.");
        let mut finding =
            Finding::new(code, Subject::Test(key.to_string()), message, NextStep::UndoOrApprove);
        (finding.location, finding.failure) = (seen.result.place(), failure.failure_text());
        let state = crate::text::Fingerprint::of([comparison.runs.head.code, key.digest()]);
        findings.ask(&comparison.rules.ledger, vec![ReviewItem::at(code, key, state)], finding);
    }
}

fn how_it_went(judge: &EditJudge, old: &Definition) -> &'static str {
    let base = judge.comparison.base.as_ref();
    let passed = |row: &Observation| {
        base.and_then(|base| base.tests.get(&row.key))
            .is_some_and(|seen| !seen.result.outcome.is_failure())
    };
    if old.rows_run().all(passed) { "passed" } else { "failed" }
}

fn removal(subject: String, message: String) -> Finding {
    Finding::new(Code::TestRemoved, Subject::Test(subject), message, NextStep::UndoOrApprove)
}

fn add_failure(finding: &mut Finding, outcome: &OldTextOutcome) {
    if let OldTextOutcome::NotPassed(results) = outcome
        && let Some(failed) = results.iter().find(|result| result.outcome.is_failure())
    {
        let mut row = String::new();
        // The rows of a loop have titles of their own, and the subject is only the first.
        if finding.subject != Subject::Test(failed.key.definition()) {
            row = format!(" in {}", failed.key);
            let failures = results.iter().filter(|result| result.outcome.is_failure());
            finding.tests = failures.map(|result| result.key.to_string()).collect();
        }
        finding.message += &format!(" Its old text fails on this code{row}{}.", failed.gist());
        finding.failure = failed.failure_text();
    }
}

/// Asks about rows that no longer guard anything or, with `case`, no longer guard that case.
fn ask<'a>(
    comparison: &Comparison,
    rows: impl Iterator<Item = &'a Observation>,
    case: Option<CaseId>,
    finding: Finding,
    findings: &mut Findings,
) {
    let ledger = &comparison.rules.ledger;
    let grew = |old, new| comparison.sources.test_grew(old, new);
    let mut items = Vec::new();
    for row in rows {
        let subject =
            case.map_or_else(|| row.key.to_string(), |case| format!("{} ({case})", row.key));
        // The removal may have been approved for a later text of the same test.
        let start = ReviewItem {
            code: Code::TestChanged,
            subject: String::new(),
            from: row.text,
            to: None,
        };
        let versions = ledger.approved_versions(&start, None, &grew);
        let approval = ledger.approvals_of(Code::TestRemoved, &subject).find(|decision| {
            let removed = decision.item.from;
            versions.iter().any(|version| {
                version.text == removed
                    || grew(version.text, removed)
                    || ledger.was_cleared(version.text, removed)
            })
        });
        match approval {
            Some(approval) => findings.cite_approvals([approval]),
            None => items.push(ReviewItem {
                code: Code::TestRemoved,
                subject: subject.clone(),
                from: row.text,
                to: None,
            }),
        }
    }
    findings.ask(ledger, items, finding);
}
