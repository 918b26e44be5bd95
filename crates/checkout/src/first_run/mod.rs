//! Runs each suite once in the private checkout, to see whether the configuration finds the project's
//! tests. Nothing is stored.

mod own_count;

use std::collections::HashSet;

use greenproof_api::{Error, Result};
use greenproof_core::{
    report::{Summary, TestResult},
    run::CONFIG_FILE,
    text::Fingerprint,
};

use crate::{
    config::{Config, Suite},
    data_folder::WorktreeData,
    detect::{is_foreign, parent, suggest_for_tree},
    examine::only_compiles,
    git::Repository,
    ignored::list_of,
    init::{Finding, Health},
    lab::{Lab, Progress, Selection, Stage, Trial},
    sandbox::{SuiteEnd, SuiteOutcome},
    snapshot::{Parser, Snapshot},
};

/// So many tests or files are named in one message.
const NAMED: usize = 3;

/// By the working tree's configuration, or without one by what `init` would write.
pub async fn run_suites(repository: &Repository, progress: Progress<'_>) -> Result<Vec<Finding>> {
    let data = WorktreeData::open(repository)?;
    let mut lab = Lab::open(&data, progress).await?;
    let tree = lab.working_tree().clone();
    let config = match Config::of(&data.repository, &tree)? {
        Some(config) => config,
        None => Config::parse(suggest_for_tree(&data.repository, &tree, &tree).toml.as_bytes())?,
    };
    if config.suites().next().is_none() {
        let error = Error::invalid("There is no suite to run.")
            .hint(format!("Fill in the example [[suite]] in {CONFIG_FILE}."));
        return Ok(vec![Finding::of("run", Err(error))]);
    }
    let ignored = lab.find_ignored_files(&[&tree], &config)?;
    lab.furnish(&[&tree], ignored, &config);
    let snapshot = Parser::new(&data).snapshot(data.repository.head()?, tree, config);

    let (mut findings, mut runs) = (Vec::new(), Vec::new());
    for suite in snapshot.config.suites() {
        let outcome = lab.run(Trial::new(Stage::Head, &snapshot, suite, &Selection::all())).await?;
        let lacking: Vec<_> =
            lab.lacking(suite).iter().map(|withheld| withheld.path.clone()).collect();
        match problem(suite, &outcome, &lacking) {
            Some(error) => findings.push(Finding::of("run", Err(error))),
            None => findings.extend(judge_results(suite, &outcome, &lacking)),
        }
        runs.push((suite, outcome));
    }
    if findings.iter().all(|finding| finding.status != Health::Problem) {
        findings.extend(find_unrun_tests(&snapshot, &runs)?);
    }
    Ok(findings)
}

/// Why the suite could not give a verdict, if so. `lacking` is what only the clone has.
fn problem(
    suite: &Suite,
    SuiteOutcome { report, end, output }: &SuiteOutcome,
    lacking: &[String],
) -> Option<Error> {
    let name = &suite.name;
    let unloaded: Vec<_> = report.results.iter().filter(|result| result.load_failure).collect();
    if let Some(first) = unloaded.first() {
        let extent = match unloaded.len() {
            all if all == report.results.len() => "Nothing".to_owned(),
            1 => "A file".to_owned(),
            some => format!("{some} files"),
        };
        let verb = if extent == "Nothing" { "loads" } else { "did not load" };
        let message = format!("{extent} of suite `{name}` {verb}. {}", describe(first));
        return Some(Error::invalid(message).hint(fix_for_what_is_missing(lacking)));
    }
    let mut message = format!("Suite `{name}` has no whole run: {}.", end.problem()?);
    let is_error =
        |line: &&str| ["rror", "not found", "No module"].iter().any(|word| line.contains(word));
    if let Some(line) = output.lines().rfind(is_error) {
        message += &format!(" It said: {}", line.trim());
    }
    let fix = match end {
        SuiteEnd::NoTests => {
            "Write its first test, or correct the paths in its `command`.".to_owned()
        }
        SuiteEnd::TimedOut(_) => format!("Raise its `timeout` in {CONFIG_FILE}."),
        SuiteEnd::SetupFailed(_) => format!("Correct its `setup` or `link` in {CONFIG_FILE}."),
        SuiteEnd::BadReport(_) => "Have its `command` write JUnit XML into $GREENPROOF_REPORTS or \
                                   print TAP, or set `exit_code = true`."
            .to_owned(),
        _ => fix_for_what_is_missing(lacking),
    };
    Some(Error::invalid(message).hint(fix))
}

/// For a suite that ran to its end.
fn judge_results(
    suite: &Suite,
    SuiteOutcome { report, output, .. }: &SuiteOutcome,
    lacking: &[String],
) -> Vec<Finding> {
    let (name, summary) = (&suite.name, Summary::of(&report.results));
    let own_count = if suite.exit_code { None } else { own_count::find(output) };
    let counted = format!("Suite `{name}`: {summary}.");
    let mut findings = vec![match (own_count, report.warnings.first()) {
        (Some(count), _) if count == summary.total => {
            Finding::of("run", Ok(format!("{counted} Its runner counts {count} too.")))
        }
        (Some(count), _) => warning(
            format!("{counted} That is {}, and its runner counts {count}.", summary.total),
            "Give tests of one name different names, and see that every report is read. A test that \
             runs in several projects or browsers counts once here.",
        ),
        (None, Some(oddity)) => {
            warning(format!("{counted} But {oddity}."), "Compare it with your own test command.")
        }
        (None, None) => Finding::of("run", Ok(counted)),
    }];
    if let Some(failed) = report.results.iter().find(|result| result.outcome.is_failure()) {
        let message = format!("Tests of suite `{name}` fail. {}", describe(failed));
        findings.push(warning(message, fix_for_what_is_missing(lacking)));
    }
    findings
}

/// The tests that the source holds and no suite ran.
fn find_unrun_tests(
    snapshot: &Snapshot,
    runs: &[(&Suite, SuiteOutcome)],
) -> Result<Option<Finding>> {
    let (mut files_run, mut texts_run) = (HashSet::new(), HashSet::<Fingerprint>::new());
    let mut suites = Vec::new();
    for (suite, outcome) in runs {
        let Some(tests) = snapshot.tests(suite)? else { continue };
        let located: Vec<_> =
            outcome.report.results.iter().map(|r| tests.index.locate(&r.test)).collect();
        for found in located.iter().flatten() {
            texts_run.insert(found.text.fingerprint);
            // A result that stands for its whole file may be that of any test in it.
            if found.line.is_none() {
                files_run.extend(tests.paths.get(found.file));
            }
        }
        // So may one that was not found at all, of any test of the suite.
        if located.iter().all(Option::is_some) {
            suites.push(tests);
        } else {
            files_run.extend(tests.paths.values());
        }
    }
    let mut unrun = Vec::new();
    for tests in suites {
        for file in tests.index.files() {
            let Some(path) = tests.paths.get(file.path()) else { continue };
            if is_foreign(parent(path)) || !files_run.insert(path) {
                continue;
            }
            for test in file.tests().iter().filter(|test| !test.is_doc_test()) {
                if !only_compiles(test, path) && !texts_run.contains(&test.text.fingerprint) {
                    unrun.push(format!("{path}:{}", test.line.unwrap_or(1)));
                }
            }
        }
    }
    if unrun.is_empty() {
        return Ok(None);
    }
    let count =
        if unrun.len() == 1 { "1 test".to_owned() } else { format!("{} tests", unrun.len()) };
    Ok(Some(warning(
        format!("{count} in the source did not run: {}.", list(&unrun)),
        format!(
            "If your own test command runs them, widen a `command` in {CONFIG_FILE}, or add a [[suite]]."
        ),
    )))
}

fn fix_for_what_is_missing(lacking: &[String]) -> String {
    let mut fix = "If this does not happen in your clone, the checkout lacks something.".to_owned();
    if !lacking.is_empty() {
        fix += &format!(" It has no {}.", list(lacking));
    }
    fix + &format!(
        " In {CONFIG_FILE}, put a build in front of the suite's `command` and `select`, name ignored \
         files or installed packages in `link`, or install them in `setup`."
    )
}

fn describe(result: &TestResult) -> String {
    let gist = result.message.as_deref().and_then(|message| message.lines().next());
    format!("{}: {}", result.test, gist.unwrap_or("it gave no cause"))
}

fn list(items: &[String]) -> String {
    list_of(items.iter().map(String::as_str), NAMED)
}

fn warning(message: String, fix: impl Into<String>) -> Finding {
    Finding::warning("run", message, fix)
}
