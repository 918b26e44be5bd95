//! Python: pytest, which also runs the tests of unittest projects.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::harness::support_files;
use super::repository::{Project, Repository, TEST_FOLDERS, ancestors, file_name, join, quote};
use super::{Found, Suite};

/// Windows has no `python3`, but for one that opens its store.
pub(crate) const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
/// From the top of a virtual environment.
const VENV_PYTHON: &str = if cfg!(windows) { "Scripts/python" } else { "bin/python" };

const MANIFESTS: &[&str] =
    &["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt"];

const HARNESS: &[&str] = &[
    "**/conftest.py",
    "**/__snapshots__/**",
    "**/{pytest,.pytest}.{ini,toml}",
    "**/pyproject.toml",
    "setup.cfg",
    "tox.ini",
];

/// `--maxfail=0` undoes an `-x` in the project's options. Only xunit1 names each test's file.
const OPTIONS: &str = " --continue-on-collection-errors --maxfail=0 \
                       -o junit_family=xunit1 --junitxml=\"$GREENPROOF_REPORTS/pytest.xml\"";
pub const REPORTING: &[&str] = &[OPTIONS];

/// Where the checkout gets a pytest of its own, when the project has none.
const PRIVATE_PYTEST: &str = ".greenproof-pytest";

pub fn detect(repository: &Repository, found: &mut Found) {
    let mut dirs = repository.folders_with(MANIFESTS);
    // A `tests/requirements.txt` serves the project above it.
    dirs.retain(|dir| !TEST_FOLDERS.contains(&file_name(dir)) && file_name(dir) != "docs");
    let root_is_declared = !dirs.insert("");
    let projects = repository.projects(dirs.iter().copied());

    let mut below = BTreeMap::<&str, Vec<&str>>::new();
    for project in projects.iter().filter(|project| has_tests(project)) {
        for dir in ancestors(project.dir) {
            below.entry(dir).or_default().push(project.dir[dir.len()..].trim_start_matches('/'));
        }
    }
    for project in &projects {
        let is_declared = root_is_declared || !project.dir.is_empty();
        let has_code = project.own_files().any(|file| file.ends_with(".py"));
        if has_tests(project) || (is_declared && has_code) {
            let others = below.get(project.dir).map(Vec::as_slice).unwrap_or_default();
            add_suite(repository, project, others, found);
        }
    }
}

/// `others` are the folders below the project that have a suite of their own.
fn add_suite(repository: &Repository, project: &Project, others: &[&str], found: &mut Found) {
    let mut suite = Suite::new("pytest", project);
    let mut options = format!("--rootdir=.{OPTIONS}");
    let has_src = project.files.iter().any(|f| f.starts_with("src/") && f.ends_with(".py"));
    let mut python_path = match project.dir {
        dir if has_src && !repository.has(dir, "src/__init__.py") => join(dir, "src"),
        "" => ".".to_owned(),
        dir => dir.to_owned(),
    };
    let python = interpreter(repository, project.dir, &mut suite);
    for venv in suite.link.iter().filter(|venv| repository.has(venv, "pyvenv.cfg")) {
        found.notes.push(format!("Add {venv} to .gitignore: it is no part of the code."));
    }

    if !uses_pytest(repository, project) {
        if repository.has(project.dir, "manage.py") {
            found.notes.push(format!(
                "Django's test runner writes no report. Install pytest-django and set \
                 DJANGO_SETTINGS_MODULE in the `env` of suite `{}`.",
                suite.name
            ));
        }
        // The `.gitignore` keeps the folder through the cleaning of the checkout.
        let install = format!(
            "({python} -m pytest --version || ({PYTHON} -m pip install --target {PRIVATE_PYTEST} \
             pytest && echo \"*\" >{PRIVATE_PYTEST}/.gitignore))"
        );
        suite.setup = Some(suite.setup.map_or(install.clone(), |s| format!("{s} && {install}")));
        python_path = format!("{python_path}:{}", join(project.dir, PRIVATE_PYTEST));
        let lone = if repository.has(project.dir, "test.py") { " test.py" } else { "" };
        options += &format!(r#" -o python_files="test_*.py *_test.py tests.py{lone}""#);
    }

    let pytest = format!("{python} -m pytest {options}");
    let ignored: String = others.iter().map(|dir| format!(" --ignore={}", quote(dir))).collect();
    suite.command = format!("{pytest}{ignored}");
    // Given node ids, pytest runs nothing at all when one of their files does not load.
    suite.select = format!("{pytest} {{files}}");
    suite.env.insert("PYTHONPATH".into(), python_path);
    suite.tests = project.globs(&["**/test_*.py", "**/*_test.py", "**/tests.py", "test.py"]);
    suite.harness = project.globs(HARNESS);
    suite.harness.extend(support_files(project, is_test, |file| file.ends_with(".py")));
    suite.has_tests = has_tests(project);
    found.suites.push(suite);
}

/// The command that starts the project's Python. Adds to `suite` what that needs.
fn interpreter(repository: &Repository, dir: &str, suite: &mut Suite) -> String {
    let has_above = |name| ancestors(&join(dir, name)).any(|dir| repository.has(dir, name));
    let manifest: Pyproject =
        toml::from_str(&repository.read(dir, "pyproject.toml")).unwrap_or_default();
    let extras = holding_pytest(&manifest.project.optional_dependencies);
    let groups = holding_pytest(&manifest.dependency_groups);

    let venv = nearest_venv(repository, dir);
    // Whoever made an environment without uv may not have uv, whatever the project's authors use.
    let uses_uv = venv.is_none_or(|(home, name)| {
        repository.read(home, &join(name, "pyvenv.cfg")).lines().any(|l| l.starts_with("uv ="))
    });

    if repository.has(dir, "pyproject.toml") && has_above("uv.lock") && uses_uv {
        let extra = extras.map(|name| format!(" --extra {name}")).unwrap_or_default();
        let group = groups.map(|name| format!(" --group {name}")).unwrap_or_default();
        return format!("uv run --frozen{extra}{group} python");
    }
    if repository.has(dir, "poetry.lock") || manifest.tool.contains_key("poetry") {
        // In an activated environment, Poetry would install the checkout over the user's clone.
        let poetry = "env -u VIRTUAL_ENV -u CONDA_PREFIX poetry";
        let extra = extras.map(|name| format!(" --extras {name}")).unwrap_or_default();
        suite.setup = Some(format!("{poetry} install --no-interaction --no-root{extra}"));
        suite.env.insert("POETRY_VIRTUALENVS_IN_PROJECT".into(), "true".into());
        return format!("{poetry} run python");
    }
    let Some((home, name)) = venv else { return PYTHON.into() };
    suite.link.push(join(home, name));
    let up = "../".repeat(ancestors(dir).count() - ancestors(home).count());
    format!("{up}{name}/{VENV_PYTHON}")
}

/// The folder, at or above `dir`, that holds a virtual environment, and the environment's name.
fn nearest_venv<'a>(repository: &Repository, dir: &'a str) -> Option<(&'a str, &'static str)> {
    let homes = std::iter::once(dir).chain(ancestors(dir));
    homes.flat_map(|home| [".venv", "venv", "env"].map(|name| (home, name))).find(|(home, name)| {
        let marker = join(name, "pyvenv.cfg");
        repository.has_ignored(home, &marker) || repository.has(home, &marker)
    })
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Pyproject {
    project: Metadata,
    dependency_groups: toml::Table,
    tool: toml::Table,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Metadata {
    optional_dependencies: toml::Table,
}

/// The first of these dependency lists that holds pytest, as a word for the shell.
fn holding_pytest(lists: &toml::Table) -> Option<String> {
    let is_pytest = |item: &toml::Value| item.as_str().is_some_and(|s| s.starts_with("pytest"));
    let mut holding =
        lists.iter().filter(|(_, list)| list.as_array().is_some_and(|l| l.iter().any(is_pytest)));
    holding.next().map(|(name, _)| quote(name))
}

/// Whether the project brings pytest, going by its configuration and its lists of dependencies.
fn uses_pytest(repository: &Repository, project: &Project) -> bool {
    let is_evidence = |file: &&str| {
        let name = file_name(file);
        MANIFESTS.contains(&name) || (file.contains("requirements") && name.ends_with(".txt"))
    };
    project.own_files().any(|file| matches!(file_name(file), "conftest.py" | "pytest.ini"))
        || (project.own_files().filter(is_evidence))
            .any(|file| repository.read(project.dir, file).contains("pytest"))
}

fn has_tests(project: &Project) -> bool {
    project.own_files().any(is_test)
}

fn is_test(file: &str) -> bool {
    file_name(file).strip_suffix(".py").is_some_and(|stem| {
        stem.starts_with("test_") || stem.ends_with("_test") || stem == "tests" || file == "test.py"
    })
}
