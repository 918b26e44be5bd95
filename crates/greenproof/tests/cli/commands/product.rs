//! What a clone adds to calls: documents, its log, and screenshots.

use serde_json::json;

use crate::support::Project;

fn initialised() -> Project {
    let project = Project::new();
    project.run(&["init", "--no-agents", "--no-hooks"]).succeeds();
    project
}

#[test]
fn an_assessment_is_held_to_the_files_of_the_clone() {
    let project = initialised();
    project.write("docs/product/goals.md", "Sell books.\n");
    project.write("docs/product/risks.md", "Rain.\n");
    let manifest = project.run(&["docs", "manifest"]).succeeds().json();
    let assess = json!({ "summary": "Thin", "documents": [manifest["files"][0]] });
    assert_eq!(
        project.call("product.assess", assess.clone())["documents"][1]["path"],
        "docs/product/risks.md"
    );
    assert_eq!(project.call("product.status", json!({}))["status"], "current");

    project.write("docs/product/goals.md", "Sell maps.\n");
    assert_eq!(
        project.call("product.status", json!({}))["changed"],
        json!(["docs/product/goals.md"])
    );
    project
        .run(&["call", "product.assess", &assess.to_string()])
        .exits(2)
        .says("does not have the MD5");
    project.git(&["switch", "--create", "topic"]);
    project
        .run(&["call", "product.assess", r#"{"summary": "Fine"}"#])
        .exits(2)
        .says("policy_refused");
}

#[test]
fn investment_counts_each_commit_that_still_leads_to_head_once() {
    let project = initialised();
    project.call("feature.create", json!({ "title": "Cart" }));
    project.call("feature.create", json!({ "title": "Coupons", "parent": "F-1" }));
    project.call("userstory.create", json!({ "title": "Codes", "feature": "F-2" }));
    project
        .call("case.create_batch", json!({ "story": "US-1", "cases": [{ "title": "It counts" }] }));
    project.call("defect.create", json!({ "title": "Off", "severity": "low", "story": "US-1" }));
    project.commit("Open the shop");
    project.run(&["spec", "start", "US-1"]).succeeds();
    for (file, named) in [("a.py", "US-1"), ("b.py", "TC-1"), ("README.md", ""), ("c.py", "D-1")] {
        project.write(file, "1");
        project.commit(&format!("Change\n\nSpec-Ref: {named}"));
    }
    let first = project.call("metric.investment", json!({}));
    project.git(&["commit", "--amend", "--message", "Mend it\n\nSpec-Ref: D-1"]);
    let spent = project.call("metric.investment", json!({}));
    assert_eq!(spent["total"], first["total"]);

    let cart = json!({ "feature": "F-0001", "title": "Cart", "commits": 3, "percent": 75, "filesChanged": 3, "workItems": 1, "minutes": 0 });
    assert_eq!(spent["byFeature"], json!([cart]));
    assert_eq!(
        [
            &spent["byKind"][0]["commits"],
            &spent["byKind"][1]["commits"],
            &spent["untraced"]["commits"]
        ],
        [2, 1, 1]
    );
    assert_eq!(
        project.call("metric.investment", json!({ "until": "2001-01-01" }))["total"]["commits"],
        0
    );
}

#[test]
fn a_screenshot_is_read_from_its_path_and_no_other_file_is() {
    let project = initialised();
    project.call("exploration.start", json!({ "charter": "Look" }));
    project.write("shot.png", b"\x89PNG\r\n\x1a\n");
    let observe =
        |path| json!({ "id": 1, "kind": "note", "title": "A page", "screenshotPath": path });
    assert_eq!(project.call("exploration.observe", observe("shot.png"))["screenshot"], 1);
    for (path, cause) in [(".env.greenproof", "is no PNG"), ("gone.png", "is no file")] {
        project
            .run(&["call", "exploration.observe", &observe(path).to_string()])
            .exits(2)
            .says(cause);
    }
}
