//! `link`, and what would make a suite test the user's files in place of the checkout's.

use super::{checkout::shop_with, python::PYTEST, scenario::assert_proven};
use crate::support::{Outcome, Project};

#[test]
fn link_lends_ignored_files_and_folders() {
    let project = shop_with("link = [\".env.test\", \"data\", \"absent\"]\n", |project| {
        project.append(".gitignore", ".env.test\ndata/\n");
        project.write(".env.test", "REGION=north\n");
        project.write("data/north.sh", "SHIPPING=5\n");
        project.replace("cart.sh", "SHIPPING=5", ". ./.env.test; . ./data/$REGION.sh");
    });
    project.finish_discount();
    project.run(&["verify"]).succeeds().says(": 2 passed.");
    assert_eq!(project.read("data/north.sh"), "SHIPPING=5\n");
}

#[test]
fn link_refuses_code_and_the_token() {
    for path in ["cart.sh", "tests", ".env.greenproof"] {
        let project = shop_with(&format!("link = [\"{path}\"]\n"), |_| {});
        project.finish_discount();
        project.run(&["verify"]).exits(1).says("run_incomplete").says("Link only ignored files");
    }
}

#[test]
fn an_editable_install_in_a_shared_python_is_refused_until_the_checkout_comes_first() {
    let project = Project::new();
    project.write(".gitignore", "__pycache__/\n");
    project.write("pytest.ini", "");
    let project = with_editable_install(&project);
    PYTEST.open(&project);
    project.replace("src/cart.py", "11", "10");
    project.write("test_a.py", "import cart\ndef test_tc_1():\n    assert cart.DISCOUNT == 10\n");

    let remedy = "env = { PYTHONPATH = \"src\" }";
    project.replace(".greenproof.toml", remedy, "");
    project.run(&["verify"]).exits(1).says("the editable install").says(remedy);

    project.git(&["checkout", ".greenproof.toml"]);
    assert_proven(&project.verify(&[]));
}

/// What `pip install --editable .` leaves in the Python that is first on `PATH`.
fn with_editable_install(project: &Project) -> Project {
    let home = project.outside("python").display().to_string();
    let python = |program: &str, args: &[&str]| {
        Outcome::of(project.command(program).args(args)).succeeds().stdout
    };
    let packages = ["-c", "import site; print(site.getsitepackages()[0])"];
    python("python3", &["-m", "venv", "--without-pip", &home]);
    let own = python(&format!("{home}/bin/python"), &packages);
    let own = project.at(own.trim_end());
    own.write("tools.pth", python("python3", &packages));
    own.write("__editable__.cart-1.pth", format!("{}/src\n", project.root.display()));
    project.with_env("PATH", &format!("{home}/bin:{}", std::env::var("PATH").unwrap()))
}
