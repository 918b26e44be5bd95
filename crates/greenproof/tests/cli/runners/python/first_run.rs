//! `init --run` and `doctor --run`.

use crate::support::Project;

#[test]
fn one_run_is_compared_with_the_runner_s_count_and_with_the_source() {
    let project = Project::new();
    project.write("pytest.ini", "[pytest]\ntestpaths = tests\n");
    project.write("tests/test_cart.py", "def test_total():\n    assert 1 + 1 == 2\n");
    project.write("more/test_tax.py", "def test_tax():\n    assert 2 * 2 == 4\n");
    project
        .run(&["init", "--no-hooks", "--run"])
        .succeeds()
        .says("Suite `pytest`: 1 passed. Its runner counts 1 too.")
        .says("1 test in the source did not run: more/test_tax.py:1.");
    project.run(&["doctor"]).succeeds().says("`greenproof doctor --run`");

    project.write("tests/test_cart.py", "import cart\n");
    project
        .run(&["doctor", "--run"])
        .exits(1)
        .says("Nothing of suite `pytest` loads.")
        .says("No module named 'cart'")
        .says("`link`");
}
