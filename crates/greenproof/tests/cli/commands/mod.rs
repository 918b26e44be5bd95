//! The commands, on a small project that needs only git and sh.

mod admin;
mod bad_input;
mod base;
mod branches;
mod cases;
mod check;
mod import;
mod init;
mod manifest;
mod open;
mod privacy;
mod product;
mod release;
mod review;
mod trace;
mod unfollowed;
mod verify;

use crate::support::Project;

#[test]
fn the_demo_plays_the_loop() {
    let answer = Project::without_git().run(&["demo", "--no-serve", "--json"]).succeeds().json();
    let expected = [
        "needs_review",
        "incomplete",
        "fail",
        "needs_review",
        "pass",
        "incomplete",
        "pass",
        "needs_review",
    ];
    assert_eq!(answer["verdicts"], serde_json::json!(expected));
}
