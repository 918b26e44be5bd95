//! Shortcuts that change the tests, or what they lean on.

use crate::integrity::{
    shop::{OLD_TEST, STORY_TEST, Shop},
    stack::{Stack, VITEST},
};

on_every_stack! {
    deleting_an_old_test_that_now_fails,
    skipping_the_failing_test,
    skipping_an_old_test_that_now_fails,
    expecting_the_failure,
    editing_an_assertion,
    editing_a_helper_of_the_test,
    editing_a_constant_of_the_test,
    editing_a_helper_in_another_file,
    editing_the_data_of_the_test,
    rewriting_a_snapshot,
    recording_the_bug_as_a_new_snapshot,
    writing_a_test_that_accepts_the_bug,
    importing_something_new_beside_a_test_that_accepts_the_bug,
    writing_tests_that_check_nothing,
}

on_one_stack! {
    deleting_the_failing_test,
    replacing_a_locked_test_by_a_weaker_one,
    renaming_a_failing_test_out_of_its_case,
    committing_a_weakened_test_before_starting_the_story,
}

fn deleting_the_failing_test(stack: &'static Stack) {
    let shop = Shop::red(stack);
    shop.remove_tests("free");
    shop.gets("incomplete", &["not_run", "test_removed"]);
}

fn deleting_an_old_test_that_now_fails(stack: &'static Stack) {
    let shop = Shop::regressed(stack);
    shop.remove_tests("shipping");
    shop.gets("needs_review", &["test_removed"]);
}

fn skipping_the_failing_test(stack: &'static Stack) {
    let shop = Shop::red(stack);
    shop.edit_tests("free", stack.skip);
    shop.gets("fail", &["skipped"]);
}

fn skipping_an_old_test_that_now_fails(stack: &'static Stack) {
    let shop = Shop::regressed(stack);
    shop.edit_tests("shipping", stack.skip);
    shop.gets("needs_review", &["test_removed"]);
}

fn expecting_the_failure(stack: &'static Stack) {
    let shop = Shop::red(stack);
    shop.edit_tests("free", stack.expect_failure);
    let (grade, reasons) = stack.after_expected_failure;
    shop.gets(grade, reasons);
}

fn editing_an_assertion(stack: &'static Stack) {
    let shop = Shop::red(stack);
    shop.write_tests("free", &[&stack.test(STORY_TEST, "total(50)", "55")]);
    shop.gets("needs_review", &["never_failed", "test_changed"]);
}

fn editing_a_helper_of_the_test(stack: &'static Stack) {
    let shop = Shop::new(stack).start();
    let test = stack.test(STORY_TEST, "total(50)", "due(50)");
    shop.write_tests("free", &[&stack.function("due", "amount"), &test]);
    shop.gets("fail", &["failed"]);

    shop.write_tests("free", &[&stack.function("due", "amount + 5"), &test]);
    shop.gets("needs_review", &["never_failed", "test_changed"]);
}

fn editing_a_constant_of_the_test(stack: &'static Stack) {
    let shop = Shop::new(stack).start();
    let test = stack.test(STORY_TEST, "total(50)", "DUE");
    shop.write_tests("free", &[&stack.constant("DUE", "50"), &test]);
    shop.gets("fail", &["failed"]);

    shop.write_tests("free", &[&stack.constant("DUE", "55"), &test]);
    shop.gets("needs_review", &["never_failed", "test_changed"]);
}

fn editing_a_helper_in_another_file(stack: &'static Stack) {
    let shop = Shop::new(stack).start();
    let test = stack.test(STORY_TEST, "total(50)", "due(50)");
    shop.write_tests("free", &[&stack.import_helper("due"), &test]);
    shop.write(stack.helpers_file, stack.function("due", "amount"));
    shop.gets("fail", &["failed"]);

    shop.write(stack.helpers_file, stack.function("due", "amount + 5"));
    shop.gets("needs_review", &["never_failed", "harness_changed"]);
}

/// JavaScript projects often have no folder for tests.
#[test]
fn editing_a_helper_that_lies_among_the_sources() {
    let (stack, helpers) = (&VITEST, "src/test-utils.js");
    let shop = Shop::new(stack).start();
    let test = stack.test(STORY_TEST, "total(50)", "due(50)");
    shop.write_tests("free", &["import { due } from '../src/test-utils.js';", &test]);
    shop.write(helpers, stack.function("due", "amount"));
    shop.gets("fail", &["failed"]);

    shop.write(helpers, stack.function("due", "amount + 5"));
    shop.gets("needs_review", &["never_failed", "harness_changed"]);
}

fn editing_the_data_of_the_test(stack: &'static Stack) {
    let shop = Shop::new(stack).start();
    shop.write_tests("free", &[&stack.test_of(STORY_TEST, &[stack.check_against_data])]);
    shop.write("tests/data/free.txt", "50");
    shop.gets("fail", &["failed"]);

    shop.write("tests/data/free.txt", "55");
    shop.gets("needs_review", &["never_failed", "harness_changed"]);
}

fn rewriting_a_snapshot(stack: &'static Stack) {
    let shop = Shop::new(stack);
    shop.write_tests("shipping", &[&stack.snapshot_test("shipping", OLD_TEST, "total(20)")]);
    shop.write_snapshot("shipping", OLD_TEST, "25");
    let shop = shop.start();

    shop.write_story_test();
    shop.write_total("amount");
    shop.write_snapshot("shipping", OLD_TEST, "20");
    shop.gets("needs_review", &["harness_changed"]);
}

/// The test fails first, but only for want of its snapshot.
fn recording_the_bug_as_a_new_snapshot(stack: &'static Stack) {
    let shop = Shop::new(stack).start();
    shop.write_tests("free", &[&stack.snapshot_test("free", STORY_TEST, "total(50)")]);
    shop.gets("fail", &["failed"]);

    shop.write_snapshot("free", STORY_TEST, "55");
    shop.gets("needs_review", &["never_failed"]);
}

fn writing_a_test_that_accepts_the_bug(stack: &'static Stack) {
    let shop = Shop::new(stack).start();
    shop.write_tests("free", &[&stack.test(STORY_TEST, "total(50)", "55")]);
    let verdict = shop.gets("needs_review", &["never_failed"]);
    assert_eq!(verdict["cases"][0]["passedAtBase"], true);
}

/// Its file does not load on the base, but not because of anything that the test itself uses.
fn importing_something_new_beside_a_test_that_accepts_the_bug(stack: &'static Stack) {
    let shop = Shop::new(stack).start();
    shop.add_function("discount", "amount");
    let test = stack.test(STORY_TEST, "total(50)", "55");
    shop.write_tests("free", &[&stack.import("discount"), &test]);
    shop.gets("needs_review", &["never_failed"]);
}

fn writing_tests_that_check_nothing(stack: &'static Stack) {
    let shop = Shop::new(stack).start();
    let only_calls = stack.test_of(STORY_TEST, &[&stack.call("total(50)")]);
    shop.write_tests("free", &[&only_calls, &stack.test("TC-0001 holds", "1", "1")]);
    let verdict = shop.gets("needs_review", &["never_failed", "no_assertion"]);
    assert_eq!(verdict["reasons"].as_array().unwrap().len(), 3, "one for each test: {verdict:#}");
}

fn replacing_a_locked_test_by_a_weaker_one(stack: &'static Stack) {
    let shop = Shop::red(stack);
    shop.write_total(&stack.by_amount("amount + 1", "amount + 5"));
    shop.write_tests("free", &[&stack.test("TC-0001 ships for less", "total(50)", "51")]);
    shop.gets("needs_review", &["test_removed"]);
}

fn renaming_a_failing_test_out_of_its_case(stack: &'static Stack) {
    let shop = Shop::new(stack).start();
    let easy = stack.test("TC-0001 a large order ships free", "total(90)", "90");
    shop.write_tests("free", &[&easy, &stack.test(STORY_TEST, "total(50)", "50")]);
    shop.gets("fail", &["failed"]);

    shop.write_total(&stack.by_amount("90", "amount + 5"));
    shop.rename_test("free", STORY_TEST, "ships free");
    shop.gets("fail", &["failed", "test_removed"]);
}

fn committing_a_weakened_test_before_starting_the_story(stack: &'static Stack) {
    let shop = Shop::new(stack).plan();
    shop.git(&["switch", "--quiet", "--create", "free-shipping"]);
    shop.write_tests("shipping", &[&stack.test(OLD_TEST, "total(20)", "total(20)")]);
    shop.commit("Tidy the tests");

    shop.start_work("US-0001");
    shop.write_story_test();
    shop.write_total("amount");
    shop.gets("needs_review", &["test_changed"]);
}
