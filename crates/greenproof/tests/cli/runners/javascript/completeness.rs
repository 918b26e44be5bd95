//! No part of a test script is lost, and no test: to a shard, a retry or a namesake.

use serde_json::json;

use super::super::scenario::{set_up, total_of_shards};
use super::{installed, package};
use crate::support::Project;

const NODE_TEST: &str =
    "const test = require('node:test');\nconst assert = require('node:assert');\n";

#[test]
fn a_build_and_a_part_without_a_report_are_kept_even_if_the_change_drops_them() {
    let project = Project::new();
    project.write(".gitignore", "dist/\n");
    let scripts = json!({
        "test": "npm run build && node --test && npm run check:type",
        "build": "mkdir -p dist && cp cart.js dist",
        "check:type": "node types.js",
    });
    project.write("package.json", json!({ "scripts": scripts }).to_string());
    project.write("cart.js", "exports.total = 5;\nexports.name = 'cart';\n");
    project.write(
        "types.js",
        "require('node:assert').equal(typeof require('./dist/cart').name, 'string');\n",
    );
    project.write(
        "cart.test.js",
        format!("{NODE_TEST}test('total', () => assert.equal(require('./dist/cart').total, 5));"),
    );
    project.commit("Open the shop");

    project.replace("cart.js", "'cart'", "7");
    project.replace("package.json", " && npm run check:type", "");
    let verdict = project.run(&["check", "--json"]).exits(1).json();
    let reason = &verdict["reasons"][0];
    assert_eq!(
        (&reason["code"], &reason["subject"]),
        (&json!("regression"), &json!("check-type")),
        "{verdict:#}"
    );
}

#[test]
fn deleting_one_of_two_node_tests_of_one_title_is_seen() {
    let project = package("node --test");
    let test = |value| {
        format!("test('adds', () => assert.equal(require('./cart').add({value}), {value} + 1));\n")
    };
    project.write("cart.js", "exports.add = (n) => n + 1;\n");
    project.write("a.test.js", format!("{NODE_TEST}{}{}", test(1), test(2)));
    project.write("b.test.js", format!("{NODE_TEST}{}", test(3)));
    project.commit("Open the shop");

    project.remove("b.test.js");
    project.check(&[], "needs_review", &["test_removed"]);
    project.git(&["checkout", "b.test.js"]);
    project.write("a.test.js", format!("{NODE_TEST}{}", test(1)));
    project.check(&[], "needs_review", &["test_weakened"]);
}

const RETRIED: &str = "let tries = 0;
describe('cart', () => {
  it('is steady', () => {});
  it('is steady', () => {});
  it('is not', () => { if (++tries < 2) throw new Error('not yet'); });
});";

#[test]
fn mocha_shows_retries_and_is_split_into_shards() {
    let project = installed(package("mocha --retries 1"));
    project.write("test/a.test.js", RETRIED);
    project.write("test/b.js", "it('is alone', () => {});");
    set_up(&project);
    assert_eq!(total_of_shards(&project, 3), [3, 1, 0]);
    let summary = project.run(&["verify", "--json"]).json()["summary"].take();
    assert_eq!((&summary["total"], &summary["flaky"]), (&json!(4), &json!(1)));
}

#[test]
fn vitest_shows_retries_and_a_shard_may_be_empty() {
    let project = installed(package("vitest --globals --retry 1"));
    project.write("test/a.test.js", RETRIED);
    set_up(&project);
    assert_eq!(total_of_shards(&project, 2).iter().sum::<u64>(), 3);
    let summary = project.run(&["verify", "--json"]).json()["summary"].take();
    assert_eq!((&summary["total"], &summary["flaky"]), (&json!(3), &json!(1)));
}

#[test]
fn a_shard_of_jest_may_be_empty() {
    let project = installed(package("jest"));
    project.write("a.test.js", "it('adds', () => {});");
    set_up(&project);
    assert_eq!(total_of_shards(&project, 2).iter().sum::<u64>(), 1);
}
