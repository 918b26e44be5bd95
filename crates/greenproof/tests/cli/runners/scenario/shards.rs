//! Shards of a runner that cannot split a run itself.

use super::total_of_shards;
use crate::support::Project;

#[test]
fn files_are_not_dealt_out_if_the_command_may_run_others() {
    let project = Project::shop();
    project.write("smoke.sh", "check 'the shop opens' 1 1\n");
    project.replace(
        ".greenproof.toml",
        "run.sh tests/*_test.sh",
        "run.sh tests/*_test.sh smoke.sh",
    );
    assert_eq!(total_of_shards(&project, 2), [2, 0]);
}
