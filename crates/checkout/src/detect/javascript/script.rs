//! Follows a `package.json` script through all that it calls, down to a list of steps.
//!
//! The script itself cannot be a suite's command: it stops at the first part that fails, and may
//! watch or update snapshots. Each of its parts is kept, as a suite or in front of one.

use super::{
    call::{self, Call},
    coverage,
    invocation::{self, Invocation},
    package::Packages,
    role::{self, Role},
};
use crate::detect::{
    repository::{Repository, relative, resolve},
    shell::{self, ShellCommand, unquote},
};

/// Scripts that call each other several times could otherwise take for ever.
const MAX_CALLS: usize = 10_000;
const MAX_DEPTH: usize = 32;

#[derive(Debug, Clone)]
pub struct Step {
    /// Where it runs, from the repository's root.
    pub dir: String,
    /// The script that it stands in.
    pub script: String,
    pub text: String,
    /// What its callers have set, such as `TZ=UTC`.
    pub variables: Vec<String>,
    pub role: Role,
}

impl Step {
    pub fn invocation(&self) -> Option<&Invocation> {
        match &self.role {
            Role::Runner(invocation) => Some(invocation),
            _ => None,
        }
    }
}

#[derive(Clone, Default)]
struct Context {
    dir: String,
    script: String,
    variables: Vec<String>,
    /// The scripts that led here, each with its package's folder.
    callers: Vec<(String, String)>,
    depth: usize,
}

/// The steps of `npm run NAME` in `dir`.
pub fn steps(repository: &Repository, packages: &Packages, dir: &str, name: &str) -> Vec<Step> {
    let mut reader = Reader { repository, packages, steps: Vec::new(), calls: 0 };
    reader.add_script(&Context { dir: dir.to_owned(), ..Context::default() }, name, &[]);
    reader.steps
}

struct Reader<'r> {
    repository: &'r Repository<'r>,
    packages: &'r Packages<'r>,
    steps: Vec<Step>,
    calls: usize,
}

impl Reader<'_> {
    /// With the scripts that npm runs before and after it.
    fn add_script(&mut self, caller: &Context, name: &str, arguments: &[String]) {
        let (dir, package) = self.packages.nearest(&caller.dir);
        let own = (dir.to_owned(), name.to_owned());
        if package.script(name).is_none() || caller.callers.contains(&own) {
            return;
        }
        for script in [format!("pre{name}"), name.to_owned(), format!("post{name}")] {
            let Some(text) = package.script(&script) else { continue };
            let appended = if script == name { arguments.join(" ") } else { String::new() };
            let mut context = Context { dir: dir.to_owned(), script, ..caller.clone() };
            context.callers.push(own.clone());
            self.add_commands(context, &format!("{text} {appended}"));
        }
    }

    fn add_commands(&mut self, mut context: Context, script: &str) {
        context.depth += 1;
        for command in shell::commands(script) {
            match command.words[..] {
                ["cd", dir] if let Some(dir) = resolve(&context.dir, &unquote(dir)) => {
                    context.dir = dir;
                }
                ["export", ref variables @ ..] => {
                    context.variables.extend(variables.iter().map(ToString::to_string));
                }
                _ => self.add_command(&context, &command),
            }
        }
    }

    fn add_command(&mut self, caller: &Context, command: &ShellCommand) {
        let (variables, words) = shell::split_variables(shell::first_program(&command.words));
        let mut context = caller.clone();
        context.variables.extend(variables.into_iter().map(String::from));
        let package = self.packages.nearest(&context.dir).1;
        let (tool, words) = match coverage::split_tool(invocation::without_launcher(words)) {
            (tool, rest) if !tool.is_empty() && call::read(words, package).is_none() => {
                (tool, rest)
            }
            _ => (&[][..], words),
        };
        let (more, words) = shell::split_variables(words);
        context.variables.extend(more.into_iter().map(String::from));
        let step = |role| Step {
            dir: caller.dir.clone(),
            script: caller.script.clone(),
            text: command.text.to_owned(),
            variables: caller.variables.clone(),
            role,
        };

        let first = self.steps.len();
        self.calls += 1;
        let may_follow = self.calls < MAX_CALLS && context.depth < MAX_DEPTH;
        let call = call::read(words, package)
            .or_else(|| call::read(invocation::without_launcher(words), package));
        if let Some(inner) = inner_script(words).filter(|_| may_follow) {
            self.add_commands(context, &inner);
        } else if let Some(call) = call.filter(|_| may_follow) {
            self.add_call(&context, &call);
            let inner = &self.steps[first..];
            let runs_tests = inner.iter().any(|step| step.invocation().is_some());
            let is_build = call.scripts.iter().all(|name| role::is_build_script(name));
            let has_alternative = command.words.contains(&"||");
            let is_elsewhere = call.dir.is_some() || call.filters.is_some();
            let is_unseen = inner.is_empty() && is_elsewhere && !words.contains(&"--if-present");
            // A build follows the project's script as it changes, in the order that its tool works
            // out. A call that leads nowhere we can see is kept as it is, too.
            if !runs_tests && is_build && !call.scripts.is_empty() {
                self.steps.truncate(first);
                self.steps.push(step(Role::Build));
            } else if !runs_tests && (has_alternative || is_unseen) {
                self.steps.truncate(first);
                self.steps.push(step(Role::Unknown));
            }
        } else if let Some(mut found) = Invocation::read(self.repository, &context.dir, words) {
            found.variables = context.variables;
            self.steps.push(step(Role::Runner(Box::new(found))));
        } else {
            let role = role::of(self.repository, &context.dir, &context.script, command);
            return self.steps.push(step(role));
        }

        if !tool.is_empty() {
            let tool: Vec<_> = tool.iter().map(ToString::to_string).collect();
            match &mut self.steps[first..] {
                [Step { role: Role::Runner(only), .. }] => only.coverage_tool = tool,
                // The threshold is for what they cover together.
                _ if coverage::tool_enforces(self.repository, &caller.dir, &tool) => {
                    self.steps.push(Step { script: "coverage".into(), ..step(Role::Check) });
                }
                _ => {}
            }
        }
    }

    fn add_call(&mut self, caller: &Context, call: &Call) {
        let mut context = caller.clone();
        if let Some(dir) = &call.dir {
            let Some(dir) = resolve(&caller.dir, dir) else { return };
            context.dir = dir;
        }
        for command in &call.commands {
            self.add_commands(context.clone(), command);
        }
        let packages = self.packages;
        let (home, package) = packages.nearest(&context.dir);
        let mut targets = vec![(home, package)];
        if let Some(filters) = &call.filters {
            let root = packages.workspace_of(self.repository, home).unwrap_or(home);
            targets = packages.members(root);
            targets.retain(|(dir, p)| call::is_chosen(filters, p.name(), &relative(root, dir)));
        }
        for (dir, package) in targets {
            let context = Context { dir: dir.to_owned(), ..context.clone() };
            for pattern in &call.scripts {
                for name in call::matching_scripts(pattern, package) {
                    self.add_script(&context, name, &call.arguments);
                }
            }
        }
    }
}

/// The script in `(…)` or in `sh -c '…'`.
fn inner_script(words: &[&str]) -> Option<String> {
    match words {
        [group] => Some(group.strip_prefix('(')?.strip_suffix(')')?.to_owned()),
        ["sh" | "bash", "-c", script] => Some(unquote(script)),
        _ => None,
    }
}
