//! The rules that a story adds.

use greenproof_core::{
    findings::Findings,
    id::StoryId,
    policy::RedProofRule,
    run::{RecordedBy, RedProof},
    spec::StoryKind,
    verdict::SpecFacts,
};

use crate::scene::*;

fn of_story(scene: &Scene) -> Findings {
    scene.graded(&story(StoryKind::Feature, 1)).findings
}

#[test]
fn a_story_with_one_case() {
    let head = |tests: &str| change("a(1)=pass", &format!("a(1)=pass {tests}"));
    let proven = |tests: &str| head(tests).on_base("tc1(2)=fail");
    let unproven = || head("tc1(2)=pass").on_base("tc1(2)=pass");
    let approved = || unproven().decided(of_story(&unproven()), true);
    let rows = vec![
        ("its test fails without the change", proven("tc1(2)=pass"), ""),
        ("its test failed earlier", head("tc1(2)=pass").earlier("tc1(2)=fail"), ""),
        ("its test fails", head("tc1(2)=fail"), "failed"),
        ("its test is skipped", head("tc1(2)=skip"), "skipped"),
        ("it has no test", head(""), "not_run"),
        ("a test without a case fails", proven("tc1(2)=pass b(3)=fail"), "failed"),
        ("its test passes on the base", unproven(), "never_failed"),
        ("that is approved", approved(), ""),
        ("later work edits that test", head("tc1(3)=pass").after(approved()), ""),
        (
            "no proof is required",
            unproven().with(|scene| scene.rules.policy.require_red_proof = RedProofRule::Off),
            "",
        ),
        (
            "its test checks nothing",
            head("tc1(call)=pass").on_base("tc1(call)=fail"),
            "no_assertion",
        ),
        (
            "only an agent vouches for the run",
            proven("tc1(2)=pass").with(|scene| scene.head[0].recorded_by = RecordedBy::Agent),
            "weak_evidence",
        ),
        (
            "its locked test is tidied",
            head("tc1(3)=pass").earlier("tc1(2)=fail").old_tests("tc1(2)=pass"),
            "(test_edited)",
        ),
    ];
    assert_table(rows, of_story);
}

#[test]
fn each_row_has_its_own_red_proof() {
    let scene =
        change("", "a[tc1](2)=pass a[tc2](2)=pass").on_base("a[tc1](2)=fail a[tc2](2)=pass");
    let cases = scene.graded(&story(StoryKind::Feature, 2)).verdict.cases;
    let proofs: Vec<_> = cases.iter().map(|case| case.red_proof).collect();
    assert_eq!(proofs, [RedProof::Assertion, RedProof::None]);
}

#[test]
fn a_chore_passes_when_its_change_does() {
    let green = || change("a(1)=pass", "a(1)=pass b(2)=pass");
    let rows = vec![
        ("it adds a test", green(), ""),
        ("it breaks a test", change("a(1)=pass", "a(1)=fail"), "regression"),
        ("it deletes a locked test", green().earlier("tc1(3)=fail"), "test_removed"),
        (
            "chores are off",
            green().with(|scene| scene.rules.policy.allow_chores = false),
            "no_cases",
        ),
    ];
    assert_table(rows, |scene| scene.graded(&story(StoryKind::Chore, 0)).findings);

    let beside_a_failing_story =
        SpecFacts { failing_stories: vec![StoryId(2)], ..story(StoryKind::Chore, 0) };
    assert_eq!(codes(&green().graded(&beside_a_failing_story).findings), "failed");
}
