mod completeness;

use std::os::unix::fs::symlink;

use serde_json::json;

use super::scenario::{Check, Shop, each, reproduce};
use crate::support::{Project, provided};

const NODE: Shop = Shop {
    suite: "node",
    code: ("cart.js", "module.exports = { SHIPPING: 5, DISCOUNT: 11, TAX: 21 };\n"),
    test_file: |topic, checks| {
        let head = format!("const {{ describe, it }} = require('node:test');\n{REQUIRES}");
        test_file(&head, topic, checks, assert_equal)
    },
    message: "11 !== 10",
    selects_tests: false,
};

const MOCHA: Shop = Shop {
    suite: "mocha",
    test_file: |topic, checks| test_file(REQUIRES, topic, checks, assert_equal),
    ..NODE
};

const REQUIRES: &str = "const assert = require('node:assert');\nconst cart = require('../cart');\n";

#[test]
fn node_test() {
    NODE.play(&package("node --test"));
}

#[test]
fn mocha() {
    MOCHA.play(&installed(package("mocha --bail --reporter dot")));
}

#[test]
fn jest() {
    let shop = Shop {
        suite: "jest",
        test_file: |topic, checks| {
            test_file("const cart = require('../cart');\n", topic, checks, expect)
        },
        message: "Received: 11",
        ..NODE
    };
    shop.play(&installed(package("jest --coverage")));
}

#[test]
fn vitest() {
    let shop = Shop {
        suite: "vitest",
        code: ("cart.js", "export default { SHIPPING: 5, DISCOUNT: 11, TAX: 21 };\n"),
        test_file: |topic, checks| {
            let head =
                "import { describe, expect, it } from 'vitest';\nimport cart from '../cart';\n";
            test_file(head, topic, checks, expect)
        },
        message: "expected 11 to be 10",
        ..NODE
    };
    shop.play(&installed(package("vitest")));
}

#[test]
fn playwright() {
    let shop = Shop {
        suite: "playwright",
        test_file: |topic, checks| {
            let head = "const { test, expect } = require('@playwright/test');\nconst cart = require('../cart');\n";
            let (path, text) = test_file(head, topic, checks, expect);
            (path, text.replace("describe(", "test.describe(").replace("  it(", "  test("))
        },
        message: "Received: 11",
        ..NODE
    };
    let project = package("playwright test");
    project.write("playwright.config.js", "module.exports = { testDir: './test' };\n");
    symlink(
        concat!(env!("CARGO_MANIFEST_DIR"), "/../web/node_modules"),
        project.root.join("node_modules"),
    )
    .unwrap();
    shop.play(&project);
}

#[test]
fn a_node_test_that_fails_after_its_subtests_passed_fails_its_case() {
    let project = package("node --test");
    NODE.open(&project);
    let test = "require('node:test')('TC-0001 discount', async (t) => {
        await t.test('is set', () => assert.ok(cart.DISCOUNT));
        assert.strictEqual(cart.DISCOUNT, 10);
    });";
    project.write("test/discount.test.js", format!("{REQUIRES}{test}"));
    project.run(&["verify"]).exits(1).says("US-0001  fail").says("11 !== 10");
}

#[test]
fn an_empty_describe_of_node_test_passes_no_case() {
    let project = package("node --test");
    NODE.open(&project);
    project.write("test/discount.test.js", "require('node:test').describe('TC-0001', () => {});");
    assert_eq!(project.verify(&[])["cases"][0]["status"], "not_run");
}

#[test]
fn a_file_that_mocha_cannot_load_hides_no_other() {
    let project = installed(package("mocha"));
    MOCHA.open(&project);
    project.write("test/coupons.test.js", "require('../coupons');\n");
    let verified = project.run(&["verify"]).exits(1).says("DID NOT LOAD").says(": 1 passed, 1 ");
    reproduce(&project, &verified).says("Cannot find module '../coupons'");
}

fn package(test_script: &str) -> Project {
    let project = Project::new();
    project.write(".gitignore", "node_modules\n");
    project.write("package.json", json!({ "scripts": { "test": test_script } }).to_string());
    project
}

fn installed(project: Project) -> Project {
    symlink(provided("GREENPROOF_TEST_NODE_MODULES"), project.root.join("node_modules")).unwrap();
    project
}

fn test_file(
    head: &str,
    topic: &str,
    checks: &[Check],
    assertion: fn(&Check) -> String,
) -> (String, String) {
    let tests = each(checks, |check| {
        format!("  it('{}', () => {{\n    {};\n  }});\n", check.name, assertion(check))
    });
    (
        format!("test/{topic}.test.js"),
        format!("{head}\ndescribe('{topic}', () => {{\n{tests}}});\n"),
    )
}

fn assert_equal(Check { constant, value, .. }: &Check) -> String {
    format!("assert.strictEqual(cart.{constant}, {value})")
}

fn expect(Check { constant, value, .. }: &Check) -> String {
    format!("expect(cart.{constant}).toBe({value})")
}
