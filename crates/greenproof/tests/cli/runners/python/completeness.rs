//! No test of a Python project is lost: to a shard, a retry, a subtest, or a runner without a report.

use serde_json::json;

use super::super::scenario::{set_up, summary_of_run, total_of_shards};
use crate::support::{Project, provided};

/// With Django, and with pytest's plugins.
fn project() -> Project {
    let programs = provided("GREENPROOF_TEST_PYTHON_RUNNERS");
    let project = Project::new().with_env("PATH", &format!("{programs}:{}", provided("PATH")));
    project.write(".gitignore", "__pycache__/\n.coverage\n");
    project
}

const CART: &str =
    "def total(n):\n    \"\"\"\n    >>> total(1)\n    6\n    \"\"\"\n    return n + 5\n";

#[test]
fn shards_add_up_with_doctests_and_own_file_names_and_under_a_threshold() {
    let project = project();
    project.write("cart.py", CART);
    project.write(
        "check_cart.py",
        "import cart\n\ndef test_total():\n    assert cart.total(2) == 7\n",
    );
    let settings = "[pytest]\npython_files = check_*.py\naddopts = --doctest-modules";
    project.write("pytest.ini", settings);
    set_up(&project);
    assert_eq!(total_of_shards(&project, 3), [1, 1, 0]);
    project.write("pytest.ini", format!("{settings} --cov=cart --cov-fail-under=100"));
    assert_eq!(total_of_shards(&project, 2), [2, 0]);
}

#[test]
fn a_retry_under_xdist_is_flaky_and_a_skipped_subtest_skips_no_test() {
    let project = project();
    project.write("pytest.ini", "[pytest]\naddopts = -n 2 --reruns 1\n");
    let tests = "import pytest
tries = []

def test_retried():
    tries.append(1)
    assert len(tries) == 2

@pytest.mark.parametrize('skipped', [1, 2])
def test_rows(subtests, skipped):
    for row in range(2):
        with subtests.test(row=row):
            if row < skipped:
                pytest.skip()
";
    project.write("test_cart.py", tests);
    let expected =
        json!({"total": 3, "passed": 2, "failed": 0, "errored": 0, "skipped": 1, "flaky": 1});
    assert_eq!(summary_of_run(&project), expected);
}

#[test]
fn django_s_own_runner_needs_no_edit() {
    let project = project();
    let manage = "import os, sys
from django.core.management import execute_from_command_line
os.environ['DJANGO_SETTINGS_MODULE'] = 'settings'
execute_from_command_line(sys.argv)
";
    project.write("manage.py", manage);
    project.write(
        "settings.py",
        "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n",
    );
    project.write("shop/__init__.py", CART);
    let tests = "from django.test import TestCase
from shop import total

class Cart(TestCase):
    def test_total(self):
        for n in (0, 1):
            with self.subTest(n=n):
                if n == 0:
                    self.skipTest('free')
                self.assertEqual(total(n), 6)
";
    project.write("shop/tests.py", tests);
    project.commit("Open the shop");
    project.replace("shop/__init__.py", "n + 5", "n + 4");
    let verdict = project.check(&[], "fail", &["regression"]);
    assert_eq!(verdict["reasons"][0]["file"], "shop/tests.py");
    project.replace("shop/tests.py", "total(n), 6", "total(n), 5");
    project.check(&[], "needs_review", &["test_changed"]);
}
