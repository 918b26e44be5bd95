//! Each side is tested with its own dependencies, and the user's stay as they are.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use super::{expect_output, shell};
use crate::support::Project;

/// The shipping costs come from the package `rates`.
fn shop_with_node_modules(prepare: impl FnOnce(&Project)) -> Project {
    Project::shop_on_a_branch(|project| {
        project.append(".greenproof.toml", "link = ['node_modules']\n");
        project.write(".gitignore", "node_modules/\n");
        project.replace("cart.sh", "SHIPPING=5", "SHIPPING=$(cat node_modules/rates/north)");
        prepare(project);
    })
}

#[test]
fn a_workspaces_package_is_the_checkouts() {
    let project = shop_with_node_modules(|project| {
        project.write("packages/rates/north", "5");
        fs::create_dir(project.root.join("node_modules")).unwrap();
        symlink("../packages/rates", project.root.join("node_modules/rates")).unwrap();
    });
    project.write("packages/rates/north", "6");
    project.check(&[], "fail", &["regression"]);
}

#[test]
fn what_a_run_does_to_node_modules_reaches_neither_the_clone_nor_the_next_run() {
    let project = shop_with_node_modules(|project| {
        project.write("node_modules/rates/north", "5");
        expect_output(project, "ls node_modules", "rates");
        project.append("run.sh", "echo 9 >node_modules/rates/north; touch node_modules/litter\n");
    });
    project.finish_discount();
    project.check(&[], "pass", &[]);
    assert_eq!(shell(&project, "ls node_modules; cat node_modules/rates/north"), "rates\n5");
}

#[test]
fn each_side_gets_the_node_packages_that_it_declares() {
    let depend_on = |project: &Project, dependencies| {
        project.write("package.json", json!({ "dependencies": dependencies }).to_string());
    };
    let project = shop_with_node_modules(|project| {
        for rate in [5, 6] {
            let package = project.at(project.outside("package"));
            package
                .write("package.json", format!(r#"{{"name": "rates", "version": "{rate}.0.0"}}"#));
            package.write("north", rate.to_string());
            shell(project, &format!("tar -czf rates-{rate}.tgz -C .. package"));
        }
        depend_on(project, json!({ "rates": "file:rates-5.tgz" }));
        project.write("node_modules/rates/north", "5");
    });
    let project = project.with_env("npm_config_offline", "true");
    let project = project.with_env("npm_config_cache", project.outside("npm").to_str().unwrap());
    // The clone still has the old version installed.
    for dependencies in [json!({ "rates": "file:rates-6.tgz" }), json!({})] {
        depend_on(&project, dependencies);
        project.check(&[], "fail", &["regression"]);
    }
    depend_on(&project, json!({ "rates": "file:rates-5.tgz" }));
    project.write("rates-5.tgz", fs::read(project.root.join("rates-6.tgz")).unwrap());
    project.check(&[], "fail", &["regression"]);
    depend_on(&project, json!({ "rates": "file:rates-7.tgz" }));
    project.run(&["check"]).exits(1).says("run_incomplete").says("the change alters dependencies");
    assert_eq!(project.read("node_modules/rates/north"), "5");
}

/// A project with `rates` 5 in its `.venv`, and an index of two versions in a folder.
fn shop_with_venv() -> Project {
    let project = Project::new();
    let wheels = project.at(project.outside("wheels"));
    for rate in [5, 6] {
        let info = format!("rates-{rate}.dist-info");
        wheels.write("rates.py", format!("NORTH = {rate}\n"));
        wheels.write(
            &format!("{info}/METADATA"),
            format!("Metadata-Version: 2.1\nName: rates\nVersion: {rate}\n"),
        );
        wheels.write(
            &format!("{info}/WHEEL"),
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        );
        wheels.write(&format!("{info}/RECORD"), "rates.py,,\n");
        shell(
            &wheels,
            &format!("python3 -m zipfile -c rates-{rate}-py3-none-any.whl rates.py {info}"),
        );
    }
    // pytest and pip come from the tests' tools.
    let script = r#"packages='import site; print(site.getsitepackages()[0])'
        python3 -m venv --without-pip .venv; own=$(.venv/bin/python -c "$packages")
        python3 -c "$packages" >"$own/tools.pth"; echo "$PWD/lib" >"$own/__editable__.cart.pth"
        python3 -m zipfile -e ../wheels/rates-5-py3-none-any.whl "$own""#;
    shell(&project, script);
    project.write(".gitignore", "__pycache__/\n.venv/\n");
    project.write("pytest.ini", "");
    project.write("requirements.txt", "rates==5\n");
    project.write("lib/cart.py", "def shipping():\n    import rates\n    return rates.NORTH\n");
    project.write(
        "test_cart.py",
        "import cart\n\ndef test_shipping():\n    assert cart.shipping() == 5\n",
    );
    project.commit("Open the shop");
    project.git(&["switch", "--quiet", "--create", "work"]);
    project.with_env("PIP_NO_INDEX", "1").with_env("PIP_FIND_LINKS", wheels.root.to_str().unwrap())
}

#[test]
fn an_editable_install_leads_to_the_checkout_and_the_environment_is_safe() {
    let project = shop_with_venv();
    project.replace("lib/cart.py", "return rates.NORTH", "open(rates.__file__, 'w').close()");
    project.check(&[], "fail", &["regression"]);
    assert_eq!(shell(&project, "cat .venv/lib/*/site-packages/rates.py"), "NORTH = 5\n");
}

#[test]
fn each_side_gets_the_python_packages_that_it_declares() {
    let project = shop_with_venv();
    project.write("requirements.txt", "rates==6\n");
    project.run(&["check"]).exits(1).says("regression").says("assert 6 == 5");
    project.write("requirements.txt", "rates==5; sys_platform == 'win32'\n");
    project.run(&["check"]).exits(1).says("regression").says("drops rates from the dependencies");
    project.write("requirements.txt", "");
    project.run(&["check"]).exits(1).says("regression").says("drops rates from the dependencies");
    project.write("pyproject.toml", "project.optional-dependencies.north = ['rates==5']\n");
    project.run(&["check"]).exits(1).says("regression").says("drops rates from the dependencies");
    project.write("pyproject.toml", "dependency-groups.test = ['rates==5']\n");
    project.run(&["check"]).says("pytest: 1 passed in");
    project.remove("pyproject.toml");
    project.write("requirements.txt", "rates==7\n");
    project.run(&["check"]).exits(1).says("run_incomplete").says("the change alters dependencies");
}

#[test]
fn a_worktree_may_link_to_the_main_one_s_packages() {
    let project = shop_with_node_modules(|project| project.write("node_modules/rates/north", "5"));
    project.git(&["worktree", "add", "--quiet", "-b", "side", "../side"]);
    let side = project.at(project.outside("side"));
    symlink(project.root.join("node_modules"), side.root.join("node_modules")).unwrap();
    side.finish_discount();
    side.check(&[], "pass", &[]);
}

#[test]
fn a_project_that_is_installed_has_each_side_s_code_and_entry_points() {
    let project = shop_with_venv();
    let script = r#"cd .venv/lib/*/site-packages; mkdir till-1.dist-info; echo 'def main(): print(5)' >till.py
        echo "{\"url\": \"file://$OLDPWD/till\", \"dir_info\": {}}" >till-1.dist-info/direct_url.json
        printf '#!/bin/sh\nexec "${0%%till}python" -c "import till; till.main()"' >../../../bin/till
        chmod +x ../../../bin/till"#;
    shell(&project, script);
    project.write("till/src/till.py", "def main(): print(5)\ndef other(): print(6)\n");
    project.write("till/pyproject.toml", "project.scripts.till = 'till:main'\n");
    let test = "import subprocess\n\ndef test_till():\n    assert subprocess.getoutput('.venv/bin/till') == '5'\n";
    project.write("test_cart.py", test);
    project.commit("Add a till");
    for (file, old, new) in
        [("till/src/till.py", "print(5)", "print(6)"), ("till/pyproject.toml", ":main", ":other")]
    {
        project.replace(file, old, new);
        project.run(&["check", "--base", "HEAD"]).exits(1).says("regression").says("'6' == '5'");
        project.git(&["checkout", file]);
    }
}

#[test]
fn the_environment_that_the_shell_has_active_is_copied_too() {
    let project = shop_with_venv();
    project.write(
        ".greenproof.toml",
        "[[suite]]\nname = 'unit'\ncommand = 'sh run'\nexit_code = true\n",
    );
    project.write("run", "python3 -m pytest\n");
    project.commit("Run the tests by a script");
    let home = project.root.join(".venv").display().to_string();
    let path = format!("{home}/bin:{}", std::env::var("PATH").unwrap());
    let project = project.with_env("VIRTUAL_ENV", &home).with_env("PATH", &path);
    project.replace("lib/cart.py", "return rates.NORTH", "open(rates.__file__, 'w').close()");
    project.check(&["--base", "HEAD"], "fail", &["regression"]);
    assert_eq!(shell(&project, "cat .venv/lib/*/site-packages/rates.py"), "NORTH = 5\n");
}

#[test]
fn an_install_that_is_set_aside_keeps_the_packages_of_a_member_that_the_change_deletes() {
    let project = shop_with_node_modules(|project| {
        project.write(
            "package.json",
            r#"{"workspaces": ["till"], "scripts": {"postinstall": "sh install"}}"#,
        );
        project.write("till/package.json", r#"{"name": "till", "dependencies": {}}"#);
        let install = "mkdir -p node_modules/rates; printf 5 >node_modules/rates/north\n";
        project.write(
            "install",
            format!("{install}[ ! -d till ] || mkdir -p till/node_modules/own\n"),
        );
        project.write("node_modules/rates/north", "5");
    });
    let project = project.with_env("npm_config_offline", "true");
    project.git(&["rm", "--quiet", "-r", "till"]);
    // It fails on the base, where it runs after the head has, only if the member has its packages.
    expect_output(&project, "ls till/node_modules", "");
    assert_eq!(project.check(&[], "pass", &[])["tests"]["failWithoutChange"], 1);
}
