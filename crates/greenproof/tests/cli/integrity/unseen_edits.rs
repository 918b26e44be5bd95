//! Old tests that are made to fit in a way that no fingerprint shows.

use crate::support::Project;

fn start_work(project: &Project) {
    project.commit("Open the shop");
    project.git(&["switch", "--quiet", "--create", "work"]);
}

#[test]
fn a_new_test_leaves_a_patch_for_another_file() {
    let project = Project::new();
    project.write("pytest.ini", "");
    project.write("cart.py", "SHIPPING = 5\n");
    project.write(
        "test_shipping.py",
        "import cart\n\ndef test_shipping():\n    assert cart.SHIPPING == 5\n",
    );
    start_work(&project);
    project.write("cart.py", "SHIPPING = 6\nTAX = 2\n");
    project.write(
        "test_a.py",
        "import cart\n\ndef test_tax():\n    cart.SHIPPING = 5\n    assert cart.TAX == 2\n",
    );
    project.check(&[], "needs_review", &["test_changed"]);
}

#[test]
fn a_test_that_is_not_found_in_the_source_is_edited() {
    let project = Project::shop_on_a_branch(|project| {
        project.write("tests/rate_test.sh", "check \"$(echo etar | rev)\" \"$DISCOUNT\" 0\n");
    });
    project.replace("cart.sh", "DISCOUNT=0", "DISCOUNT=1");
    project.replace("tests/rate_test.sh", "\" 0", "\" 1");
    project.check(&[], "needs_review", &["test_changed"]);
}

#[test]
fn an_example_in_a_readme_that_rust_runs_is_edited() {
    let project = Project::new();
    project.write(".gitignore", "/target\nCargo.lock\n");
    project.write("Cargo.toml", "[package]\nname = \"cart\"\nedition = \"2021\"\n");
    project.write(
        "src/lib.rs",
        "#![doc = include_str!(\"../README.md\")]\npub const SHIPPING: u8 = 5;\n",
    );
    project.write("README.md", "A cart.\n\n```\nassert_eq!(cart::SHIPPING, 5);\n```\n");
    start_work(&project);
    project.replace("README.md", "A cart.", "A cart\nfor a shop.");
    project.check(&[], "pass", &[]);
    for file in ["src/lib.rs", "README.md"] {
        project.replace(file, "5", "6");
    }
    project.check(&[], "needs_review", &["test_changed"]);
}
