//! A project's own settings for pytest.

use serde_json::Value;

use crate::detect::{ini, repository::Repository};

#[derive(Default)]
pub struct Settings {
    pub python_files: Vec<String>,
    pub testpaths: Vec<String>,
    pub addopts: Vec<String>,
}

impl Settings {
    /// From the first file that has any, in the order in which pytest looks.
    pub fn read(repository: &Repository, dir: &str) -> Option<Self> {
        let sections = [
            ("pytest.toml", "/pytest"),
            (".pytest.toml", "/pytest"),
            ("pytest.ini", "pytest"),
            (".pytest.ini", "pytest"),
            ("pyproject.toml", "/tool/pytest/ini_options"),
            ("pyproject.toml", "/tool/pytest"),
            ("tox.ini", "pytest"),
            ("setup.cfg", "tool:pytest"),
        ];
        sections.into_iter().filter(|(file, _)| repository.has(dir, file)).find_map(
            |(file, section)| {
                let text = repository.read(dir, file);
                let manifest: Value = toml::from_str(&text).unwrap_or_default();
                let list = |key: &str| match manifest.pointer(section) {
                    _ if !file.ends_with(".toml") => Some(words(&ini::value(&text, section, key)?)),
                    Some(table) => Some(match &table[key] {
                        Value::Array(items) => {
                            items.iter().filter_map(Value::as_str).map(String::from).collect()
                        }
                        value => words(value.as_str().unwrap_or_default()),
                    }),
                    None => None,
                };
                Some(Self {
                    python_files: list("python_files")?,
                    testpaths: list("testpaths")?,
                    addopts: list("addopts")?,
                })
            },
        )
    }
}

fn words(text: &str) -> Vec<String> {
    shlex::split(text).unwrap_or_default()
}

/// Whether coverage.py is set to fail a run that covers too little.
pub fn has_coverage_threshold(repository: &Repository, dir: &str) -> bool {
    let files = [".coveragerc", "pyproject.toml", "setup.cfg", "tox.ini"];
    files.into_iter().filter(|file| repository.has(dir, file)).any(|file| {
        repository.read(dir, file).lines().any(|line| line.trim_start().starts_with("fail_under"))
    })
}
