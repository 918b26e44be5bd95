//! Red proofs: runs a story's new and changed tests on the code before it, to see them fail.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use greenproof_api::{
    Result,
    exchange::{Base, ResultUpload, RunUpload, SuiteUpload},
};
use greenproof_core::{
    id::CaseId,
    report::{Outcome, TestResult},
    run::{CONFIG_FILE, RunKind, Shard, TestKey},
};
use greenproof_syntax::{Located, is_manifest, mixes_code_and_tests, new_names, splice};

use super::{Session, Stage, select::Selection};
use crate::{
    config::Suite,
    git::{Entry, Listing},
    inventory::{Inventory, Tests},
};

/// A test that wants a red proof, as it passed on the working tree.
struct Wanted<'a> {
    result: &'a TestResult,
    found: Located<'a>,
    /// Its file, from the root.
    path: &'a str,
    /// How it went on the base's code.
    outcome: Option<TestResult>,
}

/// What one suite's attempts share.
struct Trial<'a> {
    base: &'a Base,
    listing: &'a Listing,
    suite: &'a Suite,
    tests: &'a Tests,
    inventory: &'a Inventory,
}

impl Session<'_> {
    pub(super) async fn seek_red_proofs(
        &self,
        base: &Base,
        cases: &BTreeSet<CaseId>,
        run: &RunUpload,
        inventory: &Inventory,
    ) -> Result<()> {
        // A test that fails now needs no other run: this one is its proof, once the code has changed.
        let is_candidate = |r: &&ResultUpload| {
            r.result.outcome == Outcome::Passed && self.links_to(&r.result, cases)
        };
        let candidates: Vec<Vec<_>> =
            run.suites.iter().map(|s| s.results.iter().filter(is_candidate).collect()).collect();
        let texts: Vec<_> = candidates.iter().flatten().filter_map(|r| r.text).collect();
        let untried = if texts.is_empty() {
            texts
        } else {
            self.inspect(base, Vec::new(), texts).await?.untried
        };
        if untried.is_empty() {
            return Ok(());
        }

        let (untried, listing) = (BTreeSet::from_iter(untried), self.repository.list(&base.tree)?);
        let mut upload = self.upload(RunKind::RedProof, Some(base))?;
        for (suite, candidates) in self.config.suites().zip(candidates) {
            let Some(tests) = inventory.tests(suite) else { continue };
            let wanted = candidates.into_iter().filter_map(|ResultUpload { result, .. }| {
                let found = tests
                    .index
                    .locate(&result.test)
                    .filter(|found| untried.contains(&found.text.fingerprint))?;
                Some(Wanted { result, path: tests.paths.get(found.file)?, found, outcome: None })
            });
            let wanted: Vec<_> = wanted.collect();
            upload.texts.extend(wanted.iter().map(|test| test.found.text.clone()));
            if !wanted.is_empty() {
                let results = self
                    .try_on_base(
                        &Trial { base, listing: &listing, suite, tests, inventory },
                        wanted,
                    )
                    .await?;
                upload.suites.push(SuiteUpload {
                    name: suite.name.clone(),
                    ran: true,
                    results,
                    ..SuiteUpload::default()
                });
            }
        }
        upload.harness = run.harness.clone();
        upload.texts.extend(inventory.harness.values().cloned());
        self.client.submit(upload, &self.context).await.map(drop)
    }

    /// One test that cannot load or compile takes its file or its whole package with it. So those
    /// without a result are tried again: without the others, then a file at a time, and last with
    /// today's manifests, in case they need a new dependency.
    async fn try_on_base(
        &self,
        trial: &Trial<'_>,
        mut wanted: Vec<Wanted<'_>>,
    ) -> Result<Vec<ResultUpload>> {
        let mut finished =
            self.attempt(trial, wanted.iter_mut().collect(), Extent::WholeFiles).await?;
        let lacking = match wanted.iter().any(|test| test.outcome.is_none()) {
            true => self.names_lacking(trial)?,
            false => HashSet::new(),
        };
        let names_what_is_lacking =
            |test: &Wanted| test.found.names.iter().any(|name| lacking.contains(name));
        let is_open = |test: &&mut Wanted| test.outcome.is_none() && !names_what_is_lacking(test);

        finished = finished
            && self
                .attempt(trial, wanted.iter_mut().filter(is_open).collect(), Extent::TestsAlone)
                .await?;
        let files: BTreeSet<&str> =
            wanted.iter_mut().filter(is_open).map(|test| test.path).collect();
        for file in files.iter().filter(|_| files.len() > 1) {
            let of_file =
                wanted.iter_mut().filter(is_open).filter(|test| test.path == *file).collect();
            finished = finished && self.attempt(trial, of_file, Extent::TestsAlone).await?;
        }
        if self.changed(trial.listing).any(|(path, _)| is_manifest(path)) {
            let open = wanted.iter_mut().filter(is_open).collect();
            finished = finished && self.attempt(trial, open, Extent::WithManifests).await?;
        }

        // After a run that was cut short, the rest stay untried, so that the next `verify` tries them.
        wanted.retain(|test| finished || test.outcome.is_some());
        let upload = |test: Wanted| {
            let unloaded = || TestResult {
                outcome: Outcome::Errored,
                load_failure: true,
                ..test.result.clone()
            };
            ResultUpload {
                names_what_is_lacking: test.outcome.is_none() && names_what_is_lacking(&test),
                result: test.outcome.clone().unwrap_or_else(unloaded),
                text: Some(test.found.text.fingerprint),
                reproduce: None,
            }
        };
        Ok(wanted.into_iter().map(upload).collect())
    }

    /// Runs these tests on the base's code and notes their outcomes. Returns whether it ran to its end.
    async fn attempt(
        &self,
        trial: &Trial<'_>,
        wanted: Vec<&mut Wanted<'_>>,
        extent: Extent,
    ) -> Result<bool> {
        if wanted.is_empty() {
            return Ok(true);
        }
        let Trial { base, suite, tests, .. } = trial;
        let tree =
            self.repository.overlay(&base.tree, &self.files_to_bring(trial, &wanted, extent)?)?;
        let listing = self.repository.list(&tree)?;
        self.sandbox.check_out(&listing, base.commit.as_ref(), &self.config)?;
        let script =
            Selection::of(wanted.iter().map(|test| test.result), Some(tests)).script(suite);
        let execution =
            self.execute(Stage::RedProof, suite, &script, Shard::WHOLE, &listing).await?;

        let key = |result: &TestResult| TestKey::new(&suite.name, result.test.clone());
        let ran = execution.report.results.iter().filter(|result| !result.load_failure);
        let results: BTreeMap<_, _> = ran.map(|result| (key(result), result)).collect();
        for test in wanted {
            test.outcome = results.get(&key(test.result)).map(|result| (*result).clone());
        }
        Ok(execution.finished || !listing.has(&suite.dir.0) && !suite.dir.0.is_empty())
    }

    /// Today's harness and the tests' files, and none of today's product code.
    fn files_to_bring<'a, 'w: 'a>(
        &'a self,
        trial: &Trial<'a>,
        wanted: &[&mut Wanted<'w>],
        extent: Extent,
    ) -> Result<BTreeMap<&'a str, Entry>> {
        let brought = |path: &str| match is_manifest(path) {
            // A dependency's new version may be the very fix.
            true => extent == Extent::WithManifests || !trial.listing.has(path),
            false => {
                trial.inventory.harness.contains_key(path)
                    || path == CONFIG_FILE
                    || path.ends_with(".gitignore")
            }
        };
        let changed = self.changed(trial.listing).filter(|(path, _)| brought(path));
        let mut files: BTreeMap<_, _> =
            changed.map(|(path, entry)| (path.as_str(), entry.clone())).collect();

        let mut selectors = BTreeMap::<&str, Vec<String>>::new();
        wanted.iter().for_each(|test| {
            selectors.entry(test.path).or_default().push(test.found.selector.to_owned())
        });
        // A Rust file of tests or helpers is compiled only if the files above it declare it.
        let modules = &trial.tests.modules;
        let mut pending: Vec<&str> = selectors.keys().copied().collect();
        pending.extend(files.keys().filter(|path| mixes_code_and_tests(path)));
        while let Some(path) = pending.pop() {
            let from_here = modules.range((path.to_owned(), String::new())..);
            for (_, parent) in from_here.take_while(|(module, _)| module == path) {
                if !selectors.contains_key(parent.as_str()) {
                    selectors.insert(parent, Vec::new());
                    pending.push(parent);
                }
            }
        }
        for (path, selectors) in selectors {
            let current = self.repository.read_file(&self.current, path)?.unwrap_or_default();
            let before = self.repository.read_file(trial.listing, path)?;
            let is_whole = extent == Extent::WholeFiles && !selectors.is_empty();
            let keep = (!is_whole).then_some(&selectors[..]);
            if let Some(spliced) =
                splice(trial.suite.local(path), before.as_deref(), &current, keep)
            {
                let mode = self.current.files.get(path).map_or(Entry::PLAIN, |entry| entry.mode);
                files.insert(path, Entry { mode, object: self.repository.write_blob(spliced)? });
            }
        }
        // The other new modules that those files declare have to exist.
        for (module, parent) in modules {
            let is_missing = !files.contains_key(module.as_str()) && !trial.listing.has(module);
            if is_missing && files.contains_key(parent.as_str()) {
                let object = self.repository.write_blob(Vec::new())?;
                files.insert(module, Entry { mode: Entry::PLAIN, object });
            }
        }
        Ok(files)
    }

    /// The names that today's product code defines and the base's does not.
    fn names_lacking(&self, trial: &Trial) -> Result<HashSet<String>> {
        let is_product = |path: &str| {
            mixes_code_and_tests(path)
                || !(self.config.guards(path) || trial.inventory.harness.contains_key(path))
        };
        let mut names = HashSet::new();
        let changed: Vec<_> =
            self.changed(trial.listing).filter(|(path, _)| is_product(path)).collect();
        for batch in changed.chunks(200) {
            let old = |path: &String| trial.listing.files.get(path).filter(|entry| entry.is_file());
            let now = self
                .repository
                .read_objects(batch.iter().map(|(_, entry)| entry.object.as_str()))?;
            let before = self.repository.read_objects(
                batch.iter().filter_map(|(path, _)| Some(old(path)?.object.as_str())),
            )?;
            let mut before = before.iter();
            for ((path, _), now) in batch.iter().zip(&now) {
                names.extend(new_names(
                    path,
                    old(path).and_then(|_| before.next()).map(Vec::as_slice),
                    now,
                ));
            }
        }
        Ok(names)
    }

    /// The working tree's files that `base` lacks or has otherwise.
    fn changed<'a>(&'a self, base: &Listing) -> impl Iterator<Item = (&'a String, &'a Entry)> {
        self.current
            .files
            .iter()
            .filter(|(path, entry)| entry.is_file() && base.files.get(*path) != Some(entry))
    }
}

/// How much of today's files an attempt takes to the base.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Extent {
    WholeFiles,
    TestsAlone,
    WithManifests,
}
