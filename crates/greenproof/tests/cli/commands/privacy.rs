//! What is not committed, and what is secret, stays out of the workspace.

use std::fs;

use crate::support::{Project, codes, notes};

const SECRET: &str = "q7Zp2LxV9mK4tR8wB3nC";

fn database_holds(project: &Project, text: &str) -> bool {
    let bytes = fs::read(project.outside("home/greenproof.db")).unwrap();
    String::from_utf8_lossy(&bytes).contains(text)
}

#[test]
fn of_a_file_that_was_never_committed_only_a_hash_is_sent_and_a_person_purges_the_rest() {
    let project = Project::shop();
    project.replace(".greenproof.toml", r#"["run.sh"]"#, r#"["run.sh", "*.ini"]"#);
    project.commit("Guard the settings");
    project.git(&["switch", "--quiet", "--create", "discount"]);
    project.finish_discount();
    project.write("tests/credentials.json", format!(r#"{{"user": "grace", "token": "{SECRET}"}}"#));
    project.write("tests/key.pem", "the staged key");
    project.write("runner.ini", "options = --deselect=private_plans\n");
    project.git(&["add", "tests/key.pem"]);
    project.append("tests/discount_test.sh", "echo \"# $(cut -d, -f2 tests/credentials.json)\"\n");

    let summary = project.outside("summary.md");
    for command in ["check", "verify"] {
        let outcome = project.run(&[command, "--summary", summary.to_str().unwrap()]).exits(1);
        let shown = format!("{}{}", outcome.says("not committed"), project.read("../summary.md"));
        for private in [SECRET, "grace", "the staged key", "private_plans"] {
            assert!(!shown.contains(private) && !database_holds(&project, private), "{private}");
        }
    }

    project.commit("Oops");
    assert_eq!(codes(&project.verify(&[])), ["harness_changed"]);
    assert!(database_holds(&project, SECRET));
    project.run(&["purge", "tests/credentials.json"]).exits(2).says("Only a person");
    project.run_at_terminal(&["purge", "tests/credentials.json"]).succeeds().says("Texts: 1.");
    assert_eq!(codes(&project.verify(&[])), ["harness_changed"]);
    assert!(!database_holds(&project, SECRET) && !database_holds(&project, "grace"));
}

#[test]
fn an_untracked_data_file_may_grow_after_its_test_has_failed() {
    let project = Project::shop();
    project.write("tests/amounts.txt", "10\n");
    let test = |name: &str, line: u32, value: &str| {
        format!("check '{name}' \"${value}\" \"$(sed -n {line}p tests/amounts.txt)\"\n")
    };
    project.write("tests/discount_test.sh", test("TC-0001 the discount", 1, "DISCOUNT"));
    assert_eq!(project.verify(&[])["verdict"], "fail");
    project.check(&[], "fail", &["failed"]);

    project.replace("cart.sh", "DISCOUNT=0", "DISCOUNT=10\nLIMIT=99");
    project.append("tests/amounts.txt", "99\n");
    project.write("tests/limit_test.sh", test("the limit", 2, "LIMIT"));
    let verdict = project.verify(&[]);
    assert_eq!((codes(&verdict), notes(&verdict)), (vec![], vec!["harness_edited"]));
    project.check(&[], "pass", &[]);

    // To rewrite it so that wrong code passes is still seen.
    project.replace("cart.sh", "DISCOUNT=10", "DISCOUNT=0");
    project.write("tests/amounts.txt", "0\n99\n");
    assert_eq!(codes(&project.verify(&[])), ["harness_changed"]);
}

#[test]
fn an_imported_report_loses_the_secrets_of_its_environment() {
    let project = Project::shop();
    let case = format!("<testcase name='a'><failure message='Refused {SECRET}'/></testcase>");
    project.write("../report.xml", format!("<testsuite>{case}</testsuite>"));
    project.with_env("API_TOKEN", SECRET).run(&["results", "import", "../report.xml"]).succeeds();
    assert!(database_holds(&project, "Refused {{API_TOKEN}}") && !database_holds(&project, SECRET));
}
