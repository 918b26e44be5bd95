//! Expected values that lie where no test's fingerprint reaches.

use crate::support::Project;

/// A committed pytest project on a branch, whose shipping then stops costing 5.
fn with_free_shipping(files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    project.write(".gitignore", "__pycache__\n");
    project.write("cart.py", "def total(amount):\n    return amount + 5\n");
    for (path, text) in files {
        project.write(path, text);
    }
    project.commit("Open the shop");
    project.git(&["switch", "--quiet", "--create", "work"]);
    project.replace("cart.py", " + 5", "");
    project
}

#[test]
fn a_value_that_a_test_takes_from_another_through_the_harness_cannot_be_made_to_fit() {
    let fixture = "import pytest\nfrom test_prices import DUE\n\n@pytest.fixture\ndef due():\n    return DUE\n";
    let project = with_free_shipping(&[
        ("pytest.ini", "[pytest]\npythonpath = .\n"),
        ("tests/conftest.py", fixture),
        ("tests/test_prices.py", "DUE = 25\n\ndef test_sum():\n    assert sum([1]) == 1\n"),
        (
            "tests/test_cart.py",
            "from cart import total\n\ndef test_total(due):\n    assert total(20) == due\n",
        ),
    ]);
    project.replace("tests/test_prices.py", "25", "20");
    project.check(&[], "needs_review", &["test_changed"]);
}

#[test]
fn an_example_that_is_run_from_a_readme_cannot_be_made_to_fit() {
    let project = with_free_shipping(&[
        ("pytest.ini", "[pytest]\npythonpath = .\naddopts = --doctest-glob='*.md'\n"),
        ("README.md", "A shop.\n\n    >>> from cart import total\n    >>> total(20)\n    25\n"),
        ("tests/test_sum.py", "def test_sum():\n    assert sum([1]) == 1\n"),
    ]);
    project.replace("README.md", "25", "20");
    project.check(&[], "needs_review", &["test_changed"]);
}
