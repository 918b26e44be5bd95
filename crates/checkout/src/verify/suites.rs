//! Runs the suites on the working tree and on a base.

use std::{
    borrow::Cow,
    collections::BTreeSet,
    thread::{self, JoinHandle},
    time::Instant,
};

use greenproof_api::{
    Error, Result,
    exchange::{Base, BaseAnswer, BaseQuestion, RunUpload, SuiteUpload},
};
use greenproof_core::{
    report::{Outcome, Summary},
    run::{CONFIG_FILE, RunKind, Shard, TestKey},
    text::Fingerprint,
};

use super::{
    Event, Session, Stage, cargo,
    results::{add_harness, add_suite},
    select::Selection,
};
use crate::{
    config::{Config, Suite},
    git::Listing,
    inventory::{Inventory, ParseCache, Tests},
    sandbox::{Execution, Job},
};

type Parsing = JoinHandle<(ParseCache, Result<Inventory>)>;

impl Session<'_> {
    pub(super) async fn run_current(
        &self,
        cache: &mut Option<ParseCache>,
    ) -> Result<(RunUpload, Inventory)> {
        let parsing = self.start_parsing(&self.current, &self.config, cache);
        self.sandbox.check_out(&self.current, self.context.commit.as_ref(), &self.config)?;
        let (executions, inventory) = if self.options.quick {
            let inventory = finish_parsing(parsing, cache)?;
            (self.run_quickly(&inventory).await?, inventory)
        } else if self.options.shard != Shard::WHOLE {
            let inventory = finish_parsing(parsing, cache)?;
            (self.run_suites(Some(&inventory)).await?, inventory)
        } else {
            // A whole run needs the tests' texts only afterwards, so they are parsed meanwhile.
            (self.run_suites(None).await?, finish_parsing(parsing, cache)?)
        };

        let mut run =
            self.upload(if self.options.quick { RunKind::Quick } else { RunKind::Verify }, None)?;
        for (suite, execution) in self.config.suites().zip(executions) {
            add_suite(&mut run, suite, execution, &inventory);
        }
        add_harness(&mut run, &inventory);
        Ok((run, inventory))
    }

    async fn run_suites(&self, inventory: Option<&Inventory>) -> Result<Vec<Option<Execution>>> {
        let mut executions = Vec::new();
        for (position, suite) in self.config.suites().enumerate() {
            let tests = inventory.and_then(|inventory| inventory.tests(suite));
            executions.push(match self.wants(suite) {
                true => Some(
                    self.run_shard(Stage::Current, suite, position, tests, &self.current).await?,
                ),
                false => None,
            });
        }
        Ok(executions)
    }

    /// Runs what the base has not run yet, by its own configuration if it has one.
    pub(super) async fn run_base(&self, base: &Base, cache: &mut Option<ParseCache>) -> Result<()> {
        let known = self.inspect(base, Vec::new(), Vec::new()).await?;
        if known.settled {
            return Ok(());
        }
        let listing = self.repository.list(&base.tree)?;
        let config = match Config::of(self.repository, &listing) {
            Ok(own) => own
                .filter(|own| own.suites().next().is_some())
                .unwrap_or_else(|| self.config.clone()),
            Err(error) => {
                let broken = SuiteUpload {
                    name: CONFIG_FILE.into(),
                    ran: true,
                    problem: Some(error.message),
                    ..SuiteUpload::default()
                };
                let run =
                    RunUpload { suites: vec![broken], ..self.upload(RunKind::Base, Some(base))? };
                return self.client.submit(run, &self.context).await.map(drop);
            }
        };
        // A suite that only the base has goes with whichever suite is asked for.
        let is_due = |suite: &Suite| {
            let is_current = self.config.suites().any(|current| current.name == suite.name);
            (self.wants(suite) || !is_current) && !known.suites.contains(&suite.name)
        };
        if !config.suites().any(is_due) {
            return Ok(());
        }

        let parsing = self.start_parsing(&listing, &config, cache);
        let mut run = self.upload(RunKind::Base, Some(base))?;
        self.sandbox.check_out(&listing, base.commit.as_ref(), &config)?;
        let inventory = finish_parsing(parsing, cache)?;
        for (position, suite) in config.suites().enumerate() {
            let tests = inventory.tests(suite);
            let execution = match is_due(suite) {
                false => None,
                true if has_no_tests(suite, tests, &listing) => Some(Execution::default()),
                true => Some(self.run_shard(Stage::Base, suite, position, tests, &listing).await?),
            };
            add_suite(&mut run, suite, execution, &inventory);
        }
        add_harness(&mut run, &inventory);
        self.client.submit(run, &self.context).await.map(drop)
    }

    /// Gives other stories' tests that passed at a base a second try. One that then passes is flaky.
    pub(super) async fn rerun_regressions(
        &self,
        bases: &BTreeSet<&Base>,
        run: &mut RunUpload,
        inventory: &Inventory,
    ) -> Result<()> {
        let cases = self.cases();
        for (suite, upload) in
            self.config.suites().zip(&mut run.suites).filter(|_| !bases.is_empty())
        {
            let key = |result: &greenproof_core::report::TestResult| {
                TestKey::new(&suite.name, result.test.clone())
            };
            let failed = upload
                .results
                .iter_mut()
                .filter(|r| r.result.outcome.is_failure() && !r.result.load_failure);
            let mut failed: Vec<_> = failed.filter(|r| !self.links_to(&r.result, &cases)).collect();
            // The base's results for a shard's tests may lie in another shard that has yet to run.
            if !failed.is_empty() && self.options.shard == Shard::WHOLE {
                let mut passed = BTreeSet::new();
                for base in bases {
                    passed.extend(
                        self.inspect(
                            base,
                            failed.iter().map(|r| key(&r.result)).collect(),
                            Vec::new(),
                        )
                        .await?
                        .passed,
                    );
                }
                failed.retain(|r| passed.contains(&key(&r.result)));
            }
            if failed.is_empty() {
                continue;
            }

            let script = Selection::of(failed.iter().map(|r| &r.result), inventory.tests(suite))
                .script(suite);
            let again = self
                .execute(Stage::Rerun, suite, &script, Shard::WHOLE, &self.current)
                .await?
                .report
                .results;
            let passed: BTreeSet<_> =
                again.iter().filter(|result| result.outcome == Outcome::Passed).map(key).collect();
            for upload in failed.into_iter().filter(|r| passed.contains(&key(&r.result))) {
                (upload.result.outcome, upload.result.flaky) = (Outcome::Passed, true);
            }
        }
        Ok(())
    }

    /// Runs this shard's part of the suite. A command that reads `GREENPROOF_SHARD` picks its own part;
    /// otherwise the files are dealt out if `select` takes files; otherwise one shard runs it all.
    async fn run_shard(
        &self,
        stage: Stage,
        suite: &Suite,
        position: usize,
        tests: Option<&Tests>,
        listing: &Listing,
    ) -> Result<Execution> {
        let Shard { index, count } = self.options.shard;
        let is_mine = |place: usize| place % count as usize + 1 == index as usize;
        let by_files = suite.select.as_ref().is_some_and(|select| select.contains("{files}"));
        let script = match tests {
            _ if count == 1 || suite.command.contains("GREENPROOF_SHARD") => {
                Some(Cow::Borrowed(&*suite.command))
            }
            Some(tests) if by_files => {
                let mut selection = Selection::default();
                let files = tests
                    .index
                    .files()
                    .iter()
                    .filter(|file| !file.is_parsed() || !file.tests().is_empty());
                files
                    .enumerate()
                    .filter(|(place, _)| is_mine(*place))
                    .for_each(|(_, file)| selection.add(file.path(), file.path()));
                (!selection.is_empty()).then(|| selection.script(suite))
            }
            _ => is_mine(position).then_some(Cow::Borrowed(&*suite.command)),
        };
        match script {
            Some(script) => self.execute(stage, suite, &script, self.options.shard, listing).await,
            None => Ok(Execution::default()),
        }
    }

    pub(super) async fn execute(
        &self,
        stage: Stage,
        suite: &Suite,
        script: &str,
        shard: Shard,
        listing: &Listing,
    ) -> Result<Execution> {
        (self.progress)(Event::Started { stage, suite: &suite.name });
        let started = Instant::now();
        let job = Job { suite, script, shard, listing, current: &self.current };
        let mut execution = self.sandbox.execute(job).await?;
        if stage != Stage::RedProof
            && let Some(script) = cargo::target_by_target(script, &execution.report, listing)
        {
            let singly = self.sandbox.execute(Job { script: &script, ..job }).await?;
            // Unless the broken target was among them, this would pass for a whole run.
            if singly.report.results.iter().any(|result| result.load_failure) {
                execution = singly;
            }
        }
        // Neither a base nor a shard need have tests.
        if execution.found_no_tests && (stage == Stage::Base || shard != Shard::WHOLE) {
            execution.problem = None;
        }
        (self.progress)(Event::Finished {
            stage,
            suite: &suite.name,
            summary: Summary::of(&execution.report.results),
            took: started.elapsed(),
            problem: execution.problem.as_deref(),
            output: &execution.output,
        });
        Ok(execution)
    }

    pub(super) async fn inspect(
        &self,
        base: &Base,
        failing: Vec<TestKey>,
        texts: Vec<Fingerprint>,
    ) -> Result<BaseAnswer> {
        let (tree, variant, shard) =
            (base.tree.clone(), self.options.variant.clone(), self.options.shard);
        self.client.inspect_base(BaseQuestion { tree, variant, shard, failing, texts }).await
    }

    pub(super) fn wants(&self, suite: &Suite) -> bool {
        self.options.suites.is_empty() || self.options.suites.contains(&suite.name)
    }

    fn start_parsing(
        &self,
        listing: &Listing,
        config: &Config,
        cache: &mut Option<ParseCache>,
    ) -> Parsing {
        let (repository, listing, config) =
            (self.repository.clone(), listing.clone(), config.clone());
        let (cache, path) = (cache.take(), self.sandbox.beside("parsed.json"));
        thread::spawn(move || {
            let mut cache = cache.unwrap_or_else(|| ParseCache::open(&path));
            let inventory = Inventory::take(&repository, &listing, &config, &mut cache);
            (cache, inventory)
        })
    }
}

fn finish_parsing(parsing: Parsing, cache: &mut Option<ParseCache>) -> Result<Inventory> {
    let (used, inventory) =
        parsing.join().map_err(|_| Error::internal("parsing the tests failed"))?;
    *cache = Some(used);
    inventory
}

/// Whether it is sure without running the suite, which on such code may not even start.
fn has_no_tests(suite: &Suite, tests: Option<&Tests>, listing: &Listing) -> bool {
    let no_file = tests.is_none_or(|tests| tests.index.files().is_empty());
    listing.files.is_empty() || (no_file && !suite.tests.patterns.is_empty())
}
