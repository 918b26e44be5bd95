use serde_json::json;

use crate::support::{Project, codes};

const FAILING: &str = r#"<testsuite tests="9"><testcase name="test_tc_1"><failure message="0 != 10"/></testcase>
<testcase name="test_tc_77"/><testcase name="test_b"><skipped/></testcase></testsuite>"#;
const PASSING: &str = r#"<testsuite><testcase name="test_tc_1"/></testsuite>"#;

fn import(project: &Project, report: &str, flags: &[&str]) -> crate::support::Outcome {
    let file = project.outside("report.xml");
    std::fs::write(&file, report).unwrap();
    project.run(&[&["results", "import", "--json", file.to_str().unwrap()], flags].concat())
}

#[test]
fn cases_are_counted_and_oddities_are_warnings() {
    let project = Project::shop();
    let answer = import(&project, FAILING, &[]).succeeds().json();
    let summary =
        json!({ "total": 3, "passed": 1, "failed": 1, "errored": 0, "skipped": 1, "flaky": 0 });
    assert_eq!(answer["summary"], summary);
    let warnings = answer["warnings"].to_string();
    assert!(warnings.contains('9') && warnings.contains("TC-0077"), "{warnings}");

    let run = project.call("run.get", json!({ "id": answer["runId"], "failuresOnly": true }));
    assert_eq!((&run["summary"], &run["recordedBy"]), (&summary, &json!("agent")));
    assert_eq!(run["items"][0]["cases"], json!(["TC-0001"]));
}

#[test]
fn a_report_counts_under_a_ci_token_and_not_under_an_agents() {
    let project = Project::shop();
    let ci = project.token("ci");
    import(&project, PASSING, &[]).succeeds();
    assert_eq!(codes(&project.verdict("US-1")), ["weak_evidence"]);
    import(&project, FAILING, &["-t", &ci]).succeeds();
    assert_eq!(codes(&project.verdict("US-1")), ["failed"]);

    project.finish_discount();
    import(&project, PASSING, &["-t", &ci]).succeeds();
    let verdict = project.verdict("US-1");
    assert_eq!(
        (&verdict["verdict"], &verdict["cases"][0]["recordedBy"]),
        (&json!("pass"), &json!("ci"))
    );
}

#[test]
fn one_bad_file_stores_nothing() {
    let project = Project::shop();
    project.write("good.xml", PASSING);
    for (report, cause) in [("", "empty"), (&FAILING[..90], "report.xml"), ("hello", "report.xml")]
    {
        import(&project, report, &["good.xml"]).exits(2).says(cause).says("Nothing was stored.");
    }
    project.run(&["results", "import", "good.xml", "missing.xml"]).exits(2).says("missing.xml");
    std::fs::File::create(project.outside("huge.xml")).unwrap().set_len((256 << 20) + 1).unwrap();
    project.run(&["results", "import", "--json", "../huge.xml"]).exits(2).says("too_large");
    project.run(&["call", "run.get", r#"{"id": 1}"#]).exits(2);
}

#[test]
fn a_report_without_tests_is_a_warning_beside_a_full_one_and_refused_alone() {
    let project = Project::shop();
    project.write("good.xml", PASSING);
    import(&project, "<testsuites/>", &[]).exits(2).says("no test").says("Nothing was stored.");
    let answer = import(&project, "<testsuites/>", &["good.xml"]).succeeds().json();
    assert!(answer["warnings"].to_string().contains("report.xml: the report holds no tests"));
}

#[test]
fn a_long_report_is_read_from_standard_input_and_an_endless_one_is_refused() {
    let project = Project::shop();
    let import = |file: &std::path::Path| {
        let mut command = project.command(env!("CARGO_BIN_EXE_greenproof"));
        command.args(["results", "import", "--json", "-"]);
        crate::support::Outcome::of(command.stdin(std::fs::File::open(file).unwrap()))
    };
    let file = project.outside("report.xml");
    std::fs::write(&file, PASSING.replace("><", &format!(">{}<", " ".repeat(9 << 20)))).unwrap();
    assert_eq!(import(&file).succeeds().json()["summary"]["passed"], 1);
    import("/dev/zero".as_ref()).exits(2).says("too_large");
}
