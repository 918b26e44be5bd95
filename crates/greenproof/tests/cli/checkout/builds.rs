//! With every runner, a test notices that a file is gone which only the base had, and built.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::{expect_output, playwright_package};
use crate::{
    runners::compiled::{BUILD_GRADLE, java_project, maven_project},
    support::{Project, provided},
};

/// Commits the project, deletes the file on a branch, and has `check` find its own way.
#[track_caller]
fn assert_misses(project: &Project, file: &str) {
    project.commit("Open the shop");
    project.git(&["switch", "--quiet", "--create", "work"]);
    project.git(&["rm", "--quiet", file]);
    project.check(&[], "fail", &["regression"]);
}

#[test]
fn pytest() {
    // What is left of a package, a folder with its bytecode, can still be imported.
    let project = Project::new().with_env("PYTHONDONTWRITEBYTECODE", "");
    project.write(".gitignore", "__pycache__/\n");
    project.write("pytest.ini", "");
    project.write("rates/__init__.py", "");
    project.write("test_rates.py", "def test_rates():\n    import rates\n    assert rates\n");
    assert_misses(&project, "rates/__init__.py");
}

#[test]
fn javascript_runners() {
    let build = "require('fs').cpSync('src', 'dist', { recursive: true });\n";
    let test = "it('has rates', () => { assert.ok(fs.existsSync('dist/rates.json')); });\n";
    let required = "const assert = require('assert'), fs = require('fs');\n";
    for (runner, imports) in [
        ("jest", required.to_owned()),
        ("mocha", required.to_owned()),
        ("node --test", format!("{required}const {{ it }} = require('node:test');\n")),
        (
            "vitest",
            "import { it } from 'vitest';\nimport assert from 'assert';\nimport fs from 'fs';\n"
                .into(),
        ),
    ] {
        let project = Project::new();
        project.write(".gitignore", "node_modules\ndist\n");
        let scripts =
            json!({ "build": "node build.js", "test": format!("npm run build && {runner}") });
        project.write("package.json", json!({ "scripts": scripts }).to_string());
        symlink(provided("GREENPROOF_TEST_NODE_MODULES"), project.root.join("node_modules"))
            .unwrap();
        project.write("build.js", build);
        project.write("src/index.js", "");
        project.write("src/rates.json", "{}");
        project.write("test/rates.test.js", imports + test);
        assert_misses(&project, "src/rates.json");
    }
}

#[test]
fn playwright() {
    let project = playwright_package("node build.js && playwright test");
    project.write("playwright.config.js", "module.exports = { testDir: './test' };\n");
    project.write("build.js", "require('fs').cpSync('src', 'dist', { recursive: true });\n");
    project.write("src/index.js", "");
    project.write("src/rates.json", "{}");
    let test = "const { test, expect } = require('@playwright/test');\n\
                test('has rates', () => expect(require('fs').existsSync('dist/rates.json')).toBe(true));\n";
    project.write("test/rates.test.js", test);
    assert_misses(&project, "src/rates.json");
}

#[test]
fn cargo_and_nextest() {
    let script = r#"fn main() {
        println!("cargo:rerun-if-changed=build.rs");
        let _ = std::fs::copy("rates.txt", std::env::var("OUT_DIR").unwrap() + "/rates.txt");
    }"#;
    let has_file = r#"concat!(env!("OUT_DIR"), "/rates.txt")"#;
    for (nextest, file, path) in
        [(false, "rates.txt", has_file), (true, "src/bin/till.rs", "\"target/debug/till\"")]
    {
        let project = Project::new();
        project.write(".gitignore", "/target\nCargo.lock\n");
        project.write("Cargo.toml", "[package]\nname = \"cart\"\nedition = \"2021\"\n");
        if nextest {
            project.write(".config/nextest.toml", "");
        } else {
            project.write("build.rs", script);
        }
        project.write("src/lib.rs", "");
        project.write(file, "fn main() {}");
        let test =
            format!("#[test]\nfn is_there() {{ assert!(std::fs::exists({path}).unwrap()); }}\n");
        project.write("tests/files.rs", test);
        assert_misses(&project, file);
    }
}

#[test]
fn go() {
    let project = Project::new();
    project.write("go.mod", "module example.com/cart\n\ngo 1.19\n");
    project.write("cart.go", "package cart\n\nvar Rate int\n");
    project.write("rates.go", "package cart\n\nfunc init() { Rate = 5 }\n");
    let test = "func TestRate(t *testing.T) {\n\tif Rate != 5 {\n\t\tt.Fail()\n\t}\n}\n";
    project.write("cart_test.go", format!("package cart\n\nimport \"testing\"\n\n{test}"));
    assert_misses(&project, "rates.go");
}

#[test]
fn maven() {
    assert_misses_a_resource(&maven_project());
}

#[test]
fn gradle() {
    let project = java_project();
    project.write("build.gradle", BUILD_GRADLE);
    assert_misses_a_resource(
        &project.with_env("GRADLE_USER_HOME", project.outside("gradle").to_str().unwrap()),
    );
}

fn assert_misses_a_resource(project: &Project) {
    let test = "public class RatesTest {\n    @org.junit.Test\n    public void exist() {\n        \
                org.junit.Assert.assertNotNull(getClass().getResource(\"/rates.properties\"));\n    }\n}\n";
    project.write("src/test/java/RatesTest.java", test);
    project.write("src/main/resources/rates.properties", "north=5\n");
    assert_misses(project, "src/main/resources/rates.properties");
}

#[test]
fn what_a_setup_builds_is_built_for_each_tree() {
    let project = Project::shop_on_a_branch(|project| {
        project.append(".greenproof.toml", "setup = 'sh generate.sh'\n");
        project.write(".gitignore", "tables/\n");
        project.write("generate.sh", "mkdir -p tables; cp *.rate tables\n");
        project.write("north.rate", "5");
        project.write("south.rate", "6");
        expect_output(project, "ls tables/south.rate", "tables/south.rate");
    });
    project.remove("south.rate");
    project.check(&[], "fail", &["regression"]);
}

#[test]
fn what_a_suite_lists_under_keep_stays() {
    let project = Project::shop_on_a_branch(|project| {
        project.append(".greenproof.toml", "keep = ['out/cache']\n");
        project.append("run.sh", "mkdir -p out/cache; touch out/cache/a out/b\n");
    });
    expect_output(&project, "find out -type f", "out/cache/a");
    project.check(&[], "pass", &[]);
}
