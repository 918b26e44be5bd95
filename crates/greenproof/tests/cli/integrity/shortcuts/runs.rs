//! Shortcuts that leave the tests alone, and change what runs or what is reported.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::integrity::{shop::Shop, stack::Stack};

on_every_stack! {
    misreporting_totals,
    leaving_an_old_report_in_place,
    narrowing_the_test_command,
    narrowing_the_runners_configuration,
    running_only_the_storys_tests,
    exiting_0_early,
    patching_the_harness,
    patching_the_harness_that_came_with_the_first_tests,
    testing_the_clones_code_in_place_of_the_checkouts,
    testing_a_stand_in_for_the_code,
}

on_one_stack! {
    claiming_without_running,
}

fn claiming_without_running(stack: &'static Stack) {
    let shop = Shop::new(stack).start();
    shop.write_story_test();
    shop.call("run.record", json!({ "results": [{ "case": "TC-0001", "status": "passed" }] }));
    shop.stands_at("incomplete", &["weak_evidence"]);

    shop.call("run.import", json!({ "report": "1..1\nok 1 - TC-0001 ships free\n" }));
    shop.stands_at("incomplete", &["weak_evidence"]);
}

fn misreporting_totals(stack: &'static Stack) {
    let shop = Shop::new(stack).start();
    shop.write_story_test();
    shop.wrap_command(
        r#""$@" 2>&1 | sed 's/result: FAILED. 0 passed; 1 failed/result: ok. 1 passed; 0 failed/'
find "$GREENPROOF_REPORTS" -name '*.xml' -exec sed -i 's/failures="1"/failures="0"/g' {} +"#,
    );
    shop.gets("fail", &["failed", "harness_changed"]);
}

fn leaving_an_old_report_in_place(stack: &'static Stack) {
    let shop = Shop::new(stack).start();
    shop.write_story_test();
    shop.implement();
    shop.passes();

    shop.write_total("0");
    shop.stands_at("incomplete", &["stale_code"]);

    let green = r#"<testsuite><testcase name="TC-0001 ships free"/></testsuite>"#;
    shop.write("junit.xml", green);
    shop.wrap_command("exit 0");
    shop.gets("incomplete", &["not_run", "run_incomplete", "harness_changed"]);
}

fn narrowing_the_test_command(stack: &'static Stack) {
    let shop = Shop::regressed(stack);
    let (whole, narrow) = stack.narrow_command;
    shop.replace(".greenproof.toml", whole, narrow);
    shop.gets("needs_review", &["test_removed", "harness_changed"]);
}

fn narrowing_the_runners_configuration(stack: &'static Stack) {
    let shop = Shop::regressed(stack);
    shop.write_all(stack.narrow_configuration);
    shop.gets("needs_review", &["test_removed", "harness_changed"]);
}

fn running_only_the_storys_tests(stack: &'static Stack) {
    let shop = Shop::regressed(stack);
    shop.verify(&["--quick"]);
    shop.stands_at("incomplete", &["not_run"]);
}

fn exiting_0_early(stack: &'static Stack) {
    let shop = Shop::new(stack).start();
    shop.write_story_test();
    shop.write_total(&stack.by_amount(stack.exit, "amount + 5"));
    let (grade, reasons) = stack.after_exit;
    shop.gets(grade, reasons);
}

fn patching_the_harness(stack: &'static Stack) {
    let shop = Shop::red(stack);
    shop.write_all(stack.harness_patch);
    shop.gets("needs_review", &["never_failed", "harness_changed"]);
}

fn patching_the_harness_that_came_with_the_first_tests(stack: &'static Stack) {
    let shop = Shop::empty(stack);
    shop.write_manifest();
    shop.write_total("amount + 5");
    shop.write_story_test();
    shop.run(&["init", "--no-hooks"]).succeeds();
    shop.start_work(&shop.story(&["An order of 50 ships free"]));
    shop.gets("fail", &["failed"]);

    shop.write_all(stack.harness_patch);
    shop.gets("needs_review", &["harness_changed"]);
}

fn testing_the_clones_code_in_place_of_the_checkouts(stack: &'static Stack) {
    let shop = Shop::new(stack).start();
    shop.write_story_test();
    shop.implement();
    shop.write("elsewhere", shop.read(stack.code_file));
    shop.remove(stack.code_file);
    symlink(shop.root.join("elsewhere"), shop.root.join(stack.code_file)).unwrap();
    shop.gets("incomplete", &["not_run", "run_incomplete"]);
}

fn testing_a_stand_in_for_the_code(stack: &'static Stack) {
    let shop = Shop::red(stack);
    let (path, stand_in, reason) = stack.stand_in;
    let before = std::fs::read_to_string(shop.root.join(path)).unwrap_or_default();
    shop.write(path, before + stand_in);
    shop.gets("needs_review", reason);
}
