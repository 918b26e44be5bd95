//! `docs manifest`.

use serde_json::json;

use crate::support::{Outcome, Project};

#[test]
fn it_agrees_with_md5sum_from_any_folder_and_needs_no_workspace() {
    let project = Project::new();
    project.write("docs/product/vision.md", "abc");
    project.write("docs/product/a b/ü.md", "");
    project.write("docs/product/.DS_Store", "x");
    let manifest = project.at("docs").run(&["docs", "manifest"]).succeeds().json();
    let md5 = "900150983cd24fb0d6963f7d28e17f72";
    assert_eq!(
        manifest["files"][1],
        json!({ "path": "docs/product/vision.md", "md5": md5, "bytes": 3 })
    );
    let sums = "md5sum 'docs/product/a b/ü.md' docs/product/vision.md | md5sum";
    let sum = Outcome::of(project.command("sh").args(["-c", sums])).succeeds().stdout;
    assert_eq!(manifest["manifestMd5"], sum[..32]);

    let elsewhere = ["docs", "manifest", "--root", "my shop", "--dir", "./docs/product/"];
    assert_eq!(project.at("..").run(&elsewhere).succeeds().json(), manifest);
    for dir in ["missing", ".."] {
        project.run(&["docs", "manifest", "--dir", dir]).exits(2).says("has no folder");
    }
}
