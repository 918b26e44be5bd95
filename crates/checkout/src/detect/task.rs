//! The `test` task of a project that is not run by `package.json`: that of its makefile, its
//! justfile, a Python task runner, or tox.
//!
//! Each language takes from it how to start its runner. What is left becomes a check, or a note.

use std::collections::HashMap;

use super::{
    Found, Suite, ini,
    repository::{Project, Repository, file_name},
    shell::{self, is_listed},
};

const MAX_DEPTH: usize = 8;
/// Variables that name each other could otherwise grow without end.
const MAX_LINE_BYTES: usize = 10_000;

/// They prepare the machine, or only print or tidy up.
const HOUSEKEEPING: &str = ": . @ cd codecov coveralls echo exit export find mkdir open pip pip3 printf \
    rm set source test touch true virtualenv";

#[derive(Default)]
pub struct Task {
    /// The file that it is in.
    pub file: &'static str,
    /// Simple commands, in order.
    pub commands: Vec<String>,
}

impl Task {
    pub fn read(repository: &Repository, dir: &str) -> Self {
        let files = [
            "GNUmakefile",
            "makefile",
            "Makefile",
            "justfile",
            "Justfile",
            "pyproject.toml",
            "tox.ini",
        ];
        for file in files.into_iter().filter(|file| repository.has(dir, file)) {
            let text = repository.read(dir, file).replace("\r\n", "\n").replace("\\\n", " ");
            let lines = match file {
                "pyproject.toml" => pyproject_lines(&text),
                "tox.ini" => tox_lines(&text),
                _ => Makefile::parse(&text).test_lines(),
            };
            let commands = lines.iter().flat_map(|line| shell::commands(line));
            let commands: Vec<_> = commands.map(|command| command.text.to_owned()).collect();
            // A makefile's task may only hand over to tox.
            let hands_over = |text: &String| text.split(' ').any(|word| file_name(word) == "tox");
            if !commands.is_empty() && !commands.iter().any(hands_over) {
                return Self { file, commands };
            }
        }
        Self::default()
    }

    /// Takes out the commands that `read` knows, given their variables and their other words.
    pub fn take<T>(&mut self, mut read: impl FnMut(&[&str], &[&str]) -> Option<T>) -> Vec<T> {
        let mut taken = Vec::new();
        self.commands.retain(|text| {
            let commands = shell::commands(text);
            let words = commands.first().map(|command| &command.words[..]).unwrap_or_default();
            let (variables, words) = shell::split_variables(shell::first_program(words));
            // Only make or tox could work these out.
            let is_readable = !words
                .iter()
                .chain(&variables)
                .any(|word| word.contains("$(") || word.contains('{'));
            let found = if is_readable { read(&variables, words) } else { None };
            let is_left = found.is_none();
            taken.extend(found);
            is_left
        });
        taken
    }

    /// Adds a suite for each command that starts one of `checkers` on this machine. Each of those is
    /// a program, or a program and its first word.
    pub fn add_checks(
        &mut self,
        repository: &Repository,
        project: &Project,
        checkers: &[&str],
        found: &mut Found,
    ) {
        let checks = self.take(|variables, words| {
            let command = words.join(" ");
            let starts_with =
                |checker: &&&str| format!("{command} ").starts_with(&format!("{checker} "));
            let checker = checkers.iter().find(starts_with)?;
            let command = [variables, words].concat().join(" ");
            if repository.is_installed(words.first()?) {
                Some((checker.replace(' ', "-"), command))
            } else {
                None
            }
        });
        for (name, command) in checks {
            found.suites.push(Suite::by_exit_code(&name, project, command));
        }
    }

    /// Says what no suite has taken over.
    pub fn note_the_rest(self, project: &Project, found: &mut Found) {
        let file = super::repository::join(project.dir, self.file);
        for command in self.commands {
            let words: Vec<_> = command.split_whitespace().collect();
            let program =
                shell::split_variables(&words).1.first().map_or(":", |word| file_name(word));
            let installs = words.iter().any(|word| is_listed("install sync venv download", word));
            if !is_listed(HOUSEKEEPING, program) && !installs {
                found.left_out.push((file.clone(), command));
            }
        }
    }
}

/// Also reads a justfile, whose rules and variables are written almost alike.
#[derive(Default)]
struct Makefile<'a> {
    variables: HashMap<&'a str, &'a str>,
    /// Each target's prerequisites, and its recipe.
    rules: HashMap<&'a str, (Vec<&'a str>, Vec<&'a str>)>,
}

impl<'a> Makefile<'a> {
    fn parse(text: &'a str) -> Self {
        let mut makefile = Self::default();
        let mut targets: Vec<&str> = Vec::new();
        for line in text.lines().filter(|line| !line.trim_start().starts_with('#')) {
            let head = line.split('#').next().unwrap_or_default();
            let assignment = head
                .split_once('=')
                .map(|(name, value)| (name.trim_end_matches([':', '?', ' ', '\t']), value.trim()));
            if line.starts_with([' ', '\t']) {
                for target in &targets {
                    makefile.rules.entry(target).or_default().1.push(line.trim());
                }
            } else if let Some((name, value)) =
                assignment.filter(|(name, _)| !name.contains([':', ' ']))
            {
                makefile.variables.entry(name).or_insert(value);
            } else if let Some((names, prerequisites)) = head.split_once(':') {
                targets = names.split_whitespace().collect();
                for target in &targets {
                    let rule = makefile.rules.entry(target).or_default();
                    rule.0.extend(prerequisites.split_whitespace());
                }
            }
        }
        makefile
    }

    fn test_lines(&self) -> Vec<String> {
        let (mut lines, mut made) = (Vec::new(), Vec::new());
        if let Some(target) =
            ["test", "tests"].into_iter().find(|name| self.rules.contains_key(name))
        {
            self.add_lines(target, 0, &mut made, &mut lines);
        }
        lines
    }

    fn add_lines(
        &self,
        target: &str,
        depth: usize,
        made: &mut Vec<String>,
        lines: &mut Vec<String>,
    ) {
        let Some((prerequisites, recipe)) = self.rules.get(target) else { return };
        if depth > MAX_DEPTH || made.iter().any(|done| done == target) {
            return;
        }
        made.push(target.to_owned());
        for prerequisite in prerequisites {
            self.add_lines(prerequisite, depth + 1, made, lines);
        }
        // make goes on after a line that starts with `-`, so that one checks nothing.
        for line in recipe.iter().filter(|line| !line.trim_start_matches('@').starts_with('-')) {
            let line = self.expand(line.trim_start_matches(['@', '+']));
            let words: Vec<_> = line.split_whitespace().collect();
            match words[..] {
                ["make" | "just", ref targets @ ..]
                    if targets.iter().all(|t| self.rules.contains_key(t)) =>
                {
                    for target in targets {
                        self.add_lines(target, depth + 1, made, lines);
                    }
                }
                _ => lines.push(line),
            }
        }
    }

    /// A variable that is not set is empty, as to make. A function stays as it is.
    fn expand(&self, line: &str) -> String {
        let Ok(reference) = regex::Regex::new(r"\$\$|\$[({](\w+)[)}]|\{\{ *(\w+) *\}\}") else {
            return line.to_owned();
        };
        let mut line = line.to_owned();
        for _ in 0..MAX_DEPTH {
            if line.len() > MAX_LINE_BYTES {
                break;
            }
            let value = |found: &regex::Captures| match found
                .get(1)
                .or(found.get(2))
                .map(|name| name.as_str())
            {
                None => "$$",
                Some("MAKE") => "make",
                Some("PWD" | "CURDIR") => ".",
                Some(name) => self.variables.get(name).copied().unwrap_or_default(),
            };
            line = reference.replace_all(&line, value).into_owned();
        }
        line.replace("$$", "$")
    }
}

/// The task `test` of Poe, PDM, taskipy or Hatch.
fn pyproject_lines(text: &str) -> Vec<String> {
    let Ok(manifest) = toml::from_str::<serde_json::Value>(text) else { return Vec::new() };
    let places = ["poe/tasks", "pdm/scripts", "taskipy/tasks", "hatch/envs/default/scripts"];
    let mut all = places.iter().filter_map(|place| manifest.pointer(&format!("/tool/{place}")));
    let Some(tasks) = all.find(|tasks| tasks.get("test").is_some()) else { return Vec::new() };
    let (mut lines, mut pending, mut followed) = (Vec::new(), vec![&tasks["test"]], vec!["test"]);
    while let Some(task) = pending.pop() {
        match task {
            serde_json::Value::Array(steps) => pending.extend(steps.iter().rev()),
            serde_json::Value::Object(fields) => {
                let keys = ["cmd", "shell", "ref", "sequence", "composite"];
                pending.extend(keys.iter().filter_map(|key| fields.get(*key)));
            }
            serde_json::Value::String(name)
                if tasks.get(name).is_some() && !followed.contains(&&**name) =>
            {
                followed.push(name);
                pending.push(&tasks[name]);
            }
            serde_json::Value::String(line) => lines.push(substitute(line)),
            _ => {}
        }
    }
    lines
}

/// Without the lines that are only for some environments, as `coverage: coverage xml` is.
fn tox_lines(text: &str) -> Vec<String> {
    let commands = ini::value(text, "testenv", "commands").unwrap_or_default();
    let is_conditional =
        |line: &&str| line.split(' ').next().is_some_and(|word| word.ends_with(':'));
    commands
        .lines()
        .filter(|line| !is_conditional(line) && !line.starts_with('-'))
        .map(substitute)
        .collect()
}

/// Fills in what tox and the task runners would, when they are given no arguments.
fn substitute(line: &str) -> String {
    let replacements = [
        (r"\$\{PWD\}|\{(toxinidir|tox_root|env_?site_?packages_?dir)\}", "."),
        (r"\{env_?python\}", "python"),
        (r"\{(posargs|args|env:\w+):?([^{}]*)\}", "$2"),
    ];
    let mut line = line.to_owned();
    for (pattern, replacement) in replacements {
        if let Ok(pattern) = regex::Regex::new(pattern) {
            line = pattern.replace_all(&line, replacement).into_owned();
        }
    }
    line
}
