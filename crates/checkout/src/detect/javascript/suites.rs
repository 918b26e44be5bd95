//! Turns the steps of a test script into suites: one for each runner, and one for each check.

use super::{
    build::needed_builds,
    command::{self, Extent},
    coverage, files,
    install::Toolbox,
    invocation::{Invocation, Runner},
    package::Packages,
    playwright,
    role::{self, Role},
    script::Step,
};
use crate::detect::{
    Found, Suite, adapters,
    repository::{Project, Repository, ancestors, is_within, resolve, slug},
    shell::unquote,
};

pub struct Planner<'a> {
    pub repository: &'a Repository<'a>,
    pub packages: &'a Packages<'a>,
    /// Of one script, in order.
    pub steps: &'a [Step],
}

impl Planner<'_> {
    /// Adds the suites for the steps that run in the project's folder.
    pub fn add_suites(&self, project: &Project, found: &mut Found) {
        let toolbox = Toolbox::new(self.repository, self.packages, project.dir);
        let has_runner =
            self.steps.iter().any(|s| s.dir == project.dir && s.invocation().is_some());
        let (mut runners, mut checks) = (Vec::<Suite>::new(), Vec::<Suite>::new());
        let mut last_check = None;
        for (at, step) in self.steps.iter().enumerate().filter(|(_, s)| s.dir == project.dir) {
            if let Some(invocation) = step.invocation() {
                let mut suite = self.runner_suite(project, &toolbox, at, invocation);
                let script = slug(step.script.strip_prefix("test").unwrap_or(&step.script));
                suite.part = format!("{} {}", suite.name, step.script);
                if runners.iter().any(|other| other.name == suite.name) && !script.is_empty() {
                    suite.name = format!("{}-{script}", suite.name);
                }
                runners.push(suite);
            } else if matches!(step.role, Role::Outside) {
                found.notes.push(format!(
                    "`{}` of script `{}` is not run, since it asks a service and not the code. To \
                     run it, add a [[suite]] with that `command` and `exit_code = true`.",
                    step.text, step.script
                ));
            } else if self.is_check(at) {
                // The steps of one script may lean on each other, unless each is a known check.
                let continues = last_check.is_some_and(|last: usize| {
                    let before = &self.steps[last];
                    let are_apart =
                        role::is_main_script(&step.script) && matches!(before.role, Role::Check);
                    last + 1 == at && before.script == step.script && !are_apart
                });
                last_check = Some(at);
                let command = run(&toolbox, step);
                match checks.last_mut().filter(|_| continues) {
                    Some(suite) => suite.command += &format!(" && {command}"),
                    None => {
                        let builds = self.builds(project, &toolbox, at);
                        checks.push(check_suite(project, step, builds + &command, has_runner));
                    }
                }
            }
        }
        for mut suite in runners.into_iter().chain(checks) {
            (suite.link, suite.setup) = (toolbox.link.clone(), toolbox.setup.clone());
            if !found.suites.iter().any(|s| s.dir == suite.dir && s.command == suite.command) {
                found.suites.push(suite);
            }
        }
    }

    fn runner_suite(
        &self,
        project: &Project,
        toolbox: &Toolbox,
        at: usize,
        invocation: &Invocation,
    ) -> Suite {
        let (repository, dir) = (self.repository, project.dir);
        let mut suite = match playwright::test_dir(repository, project) {
            Some(tests) if invocation.runner == Runner::Playwright => {
                playwright::suite(project, &tests)
            }
            // Without a folder of their own, its tests cannot be told from the others.
            Some(tests) if !tests.is_empty() => {
                let others =
                    project.files.iter().copied().filter(|f| !playwright::is_test(f, &tests));
                files::suite(&Project { dir, files: others.collect() }, invocation)
            }
            _ => files::suite(project, invocation),
        };

        let later = self.steps[at + 1..].iter().take_while(|step| step.invocation().is_none());
        let thresholds: Vec<_> = later.filter(|step| self.is_threshold(step)).collect();
        let tool = &invocation.coverage_tool;
        let needs_coverage = !thresholds.is_empty()
            || (!tool.is_empty() && coverage::tool_enforces(repository, dir, tool))
            || coverage::runner_enforces(repository, dir, invocation);

        let builds = self.builds(project, toolbox, at);
        let write = |extent| {
            let command = command::write(invocation, toolbox, extent);
            // Mocha's command is a list, which `&&` would not hold together.
            let is_alone =
                builds.is_empty() && (thresholds.is_empty() || extent != Extent::AllWithCoverage);
            if invocation.runner == Runner::Mocha && !is_alone {
                format!("{builds}({command})")
            } else {
                format!("{builds}{command}")
            }
        };
        suite.command = write(if needs_coverage { Extent::AllWithCoverage } else { Extent::All });
        for step in &thresholds {
            suite.command += &format!(" && {}", run(toolbox, step));
        }
        if command::takes_files(invocation) && !self.runs_built_tests(project, invocation, &builds)
        {
            suite.select = write(Extent::Files);
        } else if needs_coverage {
            suite.select = write(Extent::All);
        }
        suite
    }

    fn is_threshold(&self, step: &Step) -> bool {
        let words: Vec<_> = step.text.split(' ').collect();
        matches!(step.role, Role::CoverageReport)
            && coverage::tool_enforces(self.repository, &step.dir, &words)
    }

    /// Whether the step is to be a suite of its own, rather than to go in front of others.
    fn is_check(&self, at: usize) -> bool {
        let step = &self.steps[at];
        let mut later =
            self.steps[at + 1..].iter().filter(|later| is_within(&later.dir, &step.dir));
        match step.role {
            Role::Check => true,
            Role::CoverageReport => {
                self.is_threshold(step) && self.steps[..at].iter().all(|s| s.invocation().is_none())
            }
            Role::Build if is_removal(step) => false,
            Role::Build => {
                !later.any(|s| matches!(s.role, Role::Runner(_) | Role::Check | Role::Unknown))
            }
            Role::Unknown => !later.any(|later| match later.role {
                Role::Runner(_) => true,
                Role::Check | Role::Unknown => {
                    step.script.starts_with("pre") && later.script != step.script
                }
                _ => false,
            }),
            _ => false,
        }
    }

    /// What must run before the step at `at`, each followed by `&&`.
    fn builds(&self, project: &Project, toolbox: &Toolbox, at: usize) -> String {
        let is_build = |(before, step): &(usize, &Step)| {
            matches!(step.role, Role::Build | Role::Unknown | Role::Background)
                && is_within(project.dir, &step.dir)
                && !self.is_check(*before)
        };
        let scripted: Vec<_> =
            self.steps[..at].iter().enumerate().filter(is_build).map(|(_, s)| s).collect();
        let builds_in = |dir: &str| {
            let covers =
                |step: &&Step| step.dir == dir || ancestors(dir).any(|above| above == step.dir);
            scripted
                .iter()
                .copied()
                .filter(covers)
                .any(|s| matches!(s.role, Role::Build) && !is_removal(s))
        };
        let toolbox_of = |dir| Toolbox::new(self.repository, self.packages, dir);

        let mut builds = Vec::new();
        for (dir, script) in needed_builds(self.repository, self.packages, project) {
            if !builds_in(dir) {
                builds.push((dir, toolbox.run_script(script), false));
            }
        }
        for step in &scripted {
            let is_background = matches!(step.role, Role::Background);
            builds.push((&step.dir, run(&toolbox_of(&step.dir), step), is_background));
        }
        let mut text = String::new();
        for (dir, command, is_background) in builds {
            text += &if is_background {
                format!("({command} &)")
            } else if dir == project.dir {
                command
            } else {
                adapters::once(dir, &command)
            };
            text += " && ";
        }
        text
    }

    /// Whether the runner is given what a compiler made of the tests, so that it cannot take their
    /// sources as `{files}`.
    fn runs_built_tests(&self, project: &Project, invocation: &Invocation, builds: &str) -> bool {
        if builds.is_empty() || !matches!(invocation.runner, Runner::Node | Runner::Mocha) {
            return false;
        }
        let is_untracked = |path: &String| {
            let path = unquote(path);
            let fixed = path.split(['*', '{', '?']).next().unwrap_or_default();
            let start = resolve("", fixed).unwrap_or_default();
            !project.files.iter().any(|file| file.starts_with(&start))
        };
        let mut settings = invocation.options.join(" ") + &invocation.node_options.join(" ");
        for file in project.files.iter().filter(|file| file.starts_with(".mocharc")) {
            settings += &self.repository.read(project.dir, file);
        }
        let loaders = ["tsx", "ts-node", "-types", "register"];
        let names_sources = invocation.paths.iter().any(|path| unquote(path).ends_with("ts"));
        let loads_typescript =
            names_sources || loaders.iter().any(|loader| settings.contains(loader));
        let mut tests = project.own_files().filter(|file| files::is_test(file, invocation.runner));
        invocation.paths.iter().any(is_untracked)
            || (!loads_typescript
                && tests.any(|file| file.ends_with("ts") && !file.ends_with(".d.ts")))
    }
}

fn check_suite(project: &Project, step: &Step, command: String, has_runner: bool) -> Suite {
    let program = role::program_of(&step.text);
    let is_general = program.contains(' ') || matches!(program, "node" | "sh" | "bash" | "run");
    let name = slug(if role::is_main_script(&step.script) && !is_general {
        program
    } else {
        &step.script
    });
    let may_run_tests = role::is_test_program(&step.text)
        || matches!(step.role, Role::Unknown)
        || step.script.starts_with("test") && is_general;
    Suite {
        harness: files::harness_of_check(project, &command, may_run_tests && !has_runner),
        ..Suite::by_exit_code(if name.is_empty() { "test" } else { &name }, project, command)
    }
}

fn is_removal(step: &Step) -> bool {
    matches!(role::program_of(&step.text), "rm" | "rimraf" | "del" | "del-cli")
        || step.text.ends_with(" clean")
}

/// The step as a command of its own.
fn run(toolbox: &Toolbox, step: &Step) -> String {
    // Only the package manager sets these variables.
    let command = if step.text.contains("$npm_") || step.text.contains("${npm_") {
        if role::is_main_script(&step.script) {
            format!("npm exec --call '{}'", step.text.replace('\'', r"'\''"))
        } else {
            toolbox.run_script(&step.script)
        }
    } else {
        toolbox.run_step(&step.text)
    };
    if step.variables.is_empty() {
        command
    } else {
        format!("(export {} && {command})", step.variables.join(" "))
    }
}
