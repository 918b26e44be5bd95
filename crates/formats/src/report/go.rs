//! The events of `go test -json`, as `go doc test2json` describes them.

use std::collections::{BTreeMap, HashMap};

use greenproof_core::report::{Outcome, Report, TestName, TestResult};
use serde::Deserialize;

use super::{ReadError, text};

pub(super) fn is_event(line: &str) -> bool {
    let key = line.strip_prefix('{').map(str::trim_start).unwrap_or_default();
    ["\"Time\"", "\"Action\"", "\"ImportPath\""].iter().any(|first| key.starts_with(first))
        && line.contains("\"Action\"")
}

/// The package in `FAIL example.com/shop [build failed]`, which is not JSON before Go 1.24.
pub(super) fn unbuilt_package(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("FAIL\t")?.trim_end();
    rest.strip_suffix(" [build failed]").or_else(|| rest.strip_suffix(" [setup failed]"))
}

pub(super) fn read(text: &str) -> Result<Report, ReadError> {
    let mut run = Run::default();
    let mut lines = text.lines().zip(1..).peekable();
    while let Some((line, number)) = lines.next() {
        let cut = lines.peek().is_none() && line.starts_with('{') && !line.ends_with('}');
        if is_event(line) || cut {
            let broken = |_| ReadError::Malformed(format!("line {number} is not a whole event"));
            run.event(serde_json::from_str(line).map_err(broken)?);
        } else {
            run.plain_line(line);
        }
    }
    match run.packages.keys().next() {
        Some(package) => {
            Err(ReadError::Malformed(format!("package {} has no result", text::holder(package))))
        }
        None => Ok(run.report),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: Action,
    #[serde(default)]
    package: String,
    test: Option<String>,
    #[serde(default)]
    output: String,
    elapsed: Option<f64>,
    #[serde(default)]
    import_path: String,
    failed_build: Option<String>,
    /// Of an `attr` event, from `t.Attr`.
    value: Option<String>,
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Action {
    Pass,
    Fail,
    Skip,
    BuildOutput,
    BuildFail,
    #[serde(other)]
    Other,
}

#[derive(Default)]
struct Run {
    report: Report,
    /// The packages that have started and not ended.
    packages: BTreeMap<String, Package>,
    /// What the compiler said, by package.
    builds: HashMap<String, String>,
    /// The package named by the last `# package` line that was not JSON.
    building: String,
}

#[derive(Default)]
struct Package {
    output: String,
    running: BTreeMap<String, Test>,
    results: Vec<TestResult>,
    panic: Option<String>,
}

#[derive(Default)]
struct Test {
    output: String,
    labels: Vec<String>,
}

impl Run {
    fn event(&mut self, event: Event) {
        let outcome = match event.action {
            Action::Pass => Some(Outcome::Passed),
            Action::Fail => Some(Outcome::Failed),
            Action::Skip => Some(Outcome::Skipped),
            Action::Other => None,
            Action::BuildOutput | Action::BuildFail => {
                let errors = self.builds.entry(built_package(&event.import_path)).or_default();
                return errors.push_str(&event.output);
            }
        };
        let package = self.packages.entry(event.package.clone()).or_default();
        if event.output.starts_with("panic: ") {
            package.panic.get_or_insert_with(|| text::gist(&event.output));
        }
        match (event.test, outcome) {
            (Some(name), None) => {
                let test = package.running.entry(name).or_default();
                test.output.push_str(&event.output);
                test.labels.extend(event.value.as_deref().map(text::name));
            }
            (Some(name), Some(outcome)) => {
                let test = package.running.remove(&name).unwrap_or_default();
                let mut result = test.result(&event.package, &name, outcome);
                result.duration_ms = event.elapsed.and_then(|s| text::millis(s * 1000.0));
                package.results.push(result);
            }
            (None, None) => package.output.push_str(&event.output),
            (None, Some(outcome)) => self.end_package(&event.package, outcome, event.failed_build),
        }
    }

    fn plain_line(&mut self, line: &str) {
        if let Some(package) = unbuilt_package(line) {
            self.end_package(package, Outcome::Failed, None);
        } else if let Some(package) = line.strip_prefix("# ") {
            self.building = built_package(package);
        } else {
            self.builds.entry(self.building.clone()).or_default().extend([line, "\n"]);
        }
    }

    fn end_package(&mut self, name: &str, outcome: Outcome, failed_build: Option<String>) {
        let mut package = self.packages.remove(name).unwrap_or_default();
        let class = text::holder(name);
        // A benchmark starts like a test and never ends like one.
        package.running.retain(|test, _| !test.starts_with("Benchmark"));
        if !package.running.is_empty() || (outcome.is_failure() && !package.results.is_empty()) {
            self.report.problems.extend(package.problem(&class));
        } else if outcome.is_failure() {
            let built = built_package(failed_build.as_deref().unwrap_or(name));
            let errors = self.builds.get(&built).unwrap_or(&package.output);
            self.report.results.push(load_failure(class, errors));
        }
        self.report.results.extend(package.results);
        let unfinished = package.running.into_iter();
        self.report.results.extend(unfinished.map(|(n, t)| t.result(name, &n, Outcome::Errored)));
    }
}

impl Package {
    /// Why a package that failed is not a whole run, if it is not.
    fn problem(&self, name: &str) -> Option<String> {
        if let Some(panic) = &self.panic {
            Some(format!("package {name} stopped early: {panic}"))
        } else if let Some(test) = self.running.keys().next() {
            Some(format!("package {name} stopped while {} ran", text::gist(test)))
        } else {
            let explained = self.results.iter().any(|result| result.outcome.is_failure());
            (!explained).then(|| format!("package {name} failed outside its tests"))
        }
    }
}

impl Test {
    fn result(self, package: &str, name: &str, outcome: Outcome) -> TestResult {
        let test =
            TestName { file: String::new(), class: text::holder(package), name: text::name(name) };
        let mut result = TestResult { labels: self.labels, ..TestResult::new(test, outcome) };
        if outcome != Outcome::Passed {
            let frames = ["=== ", "--- FAIL", "--- SKIP", "--- PASS"];
            let is_frame = |line: &str| frames.iter().any(|f| line.trim_start().starts_with(f));
            let said: Vec<_> = self.output.lines().filter(|line| !is_frame(line)).collect();
            let gist = if outcome == Outcome::Errored { "the test did not finish" } else { "" };
            result.message = text::message(gist, &said.join("\n"));
        }
        result
    }
}

fn load_failure(class: String, errors: &str) -> TestResult {
    // Many packages can fail for one dependency, so each reads only the start of its errors.
    let errors = &errors[..errors.floor_char_boundary(16 * 1024)];
    let errors: Vec<_> = errors.lines().filter(|line| !line.starts_with("# ")).collect();
    let file = errors.iter().find_map(|line| Some(&line[..line.find(".go:")? + ".go".len()]));
    let file = file.filter(|file| !file.contains(char::is_whitespace)).unwrap_or_default();
    let file = text::path(file.trim_start_matches("./"));
    TestResult {
        load_failure: true,
        message: text::message("", &errors.join("\n")),
        ..TestResult::new(TestName { file, class, name: "[build failed]".into() }, Outcome::Errored)
    }
}

/// The package that `shop_test [shop.test]` is built for.
fn built_package(import_path: &str) -> String {
    let path = import_path.split(' ').next().unwrap_or_default().trim_matches(['[', ']']);
    text::holder(path.trim_end_matches(".test").trim_end_matches("_test"))
}
