//! `link`, and what would make a suite test the user's files in place of the checkout's.

use std::{fs, os::unix::fs::symlink};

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
fn link_refuses_a_workspace_package_and_its_remedy_works() {
    let project = shop_with("link = [\"node_modules\"]\n", |project| {
        project.append(".gitignore", "node_modules/\n");
        project.write("packages/rates/index.sh", "DISCOUNT=0\n");
        project.replace("cart.sh", "DISCOUNT=0", ". ./node_modules/@shop/rates/index.sh");
        fs::create_dir_all(project.root.join("node_modules/@shop")).unwrap();
        symlink("../../packages/rates", project.root.join("node_modules/@shop/rates")).unwrap();
    });
    project.write_discount_test();
    project.write("packages/rates/index.sh", "DISCOUNT=10\n");
    let refused = project.run(&["verify"]).exits(1).says("run_incomplete");
    refused.says("@shop/rates leads back").says("Drop node_modules from `link`");

    let install = "mkdir -p node_modules/@shop && ln -s ../../packages/rates node_modules/@shop";
    let setup = format!("setup = \"{install}\"");
    project.replace(".greenproof.toml", "link = [\"node_modules\"]", &setup);
    project.run(&["verify"]).says(": 2 passed.").says("fails without the change");
}

#[test]
fn an_editable_install_is_refused_until_the_checkout_comes_first() {
    let project = Project::new();
    project.write(".gitignore", "__pycache__/\n.venv/\n");
    project.write("pytest.ini", "");
    install_editable(&project);
    PYTEST.open(&project);
    project.replace("src/cart.py", "11", "10");
    project.write("test_a.py", "import cart\ndef test_tc_1():\n    assert cart.DISCOUNT == 10\n");

    let remedy = "env = { PYTHONPATH = \"src\" }";
    project.replace(".greenproof.toml", remedy, "");
    project.run(&["verify"]).exits(1).says("the editable install").says(remedy);

    project.git(&["checkout", ".greenproof.toml"]);
    assert_proven(&project.verify(&[]));
}

/// What `pip install --editable .` leaves in `.venv`, which gets its pytest from the tests' tools.
fn install_editable(project: &Project) {
    let python = |program: &str, args: &[&str]| {
        Outcome::of(project.command(program).args(args)).succeeds().stdout
    };
    let packages = ["-c", "import site; print(site.getsitepackages()[0])"];
    python("python3", &["-m", "venv", "--without-pip", ".venv"]);
    let own = python(project.root.join(".venv/bin/python").to_str().unwrap(), &packages);
    let own = project.at(own.trim_end());
    own.write("tools.pth", python("python3", &packages));
    own.write("__editable__.cart-1.pth", format!("{}/src\n", project.root.display()));
}
