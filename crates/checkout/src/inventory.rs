//! The tests and harness files of a tree, with their texts.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use greenproof_api::Result;
use greenproof_core::{run::CONFIG_FILE, text::Text};
use greenproof_syntax::{Index, TestFile, mixes_code_and_tests};
use serde::{Deserialize, Serialize};

use crate::{
    config::{Config, Suite},
    git::{Entry, Listing, Repository},
};

#[derive(Debug)]
pub(crate) struct Inventory {
    suites: HashMap<String, Tests>,
    pub harness: BTreeMap<String, Text>,
}

/// One suite's test files.
#[derive(Debug)]
pub(crate) struct Tests {
    /// Its paths are as the suite's runner sees them.
    pub index: Index,
    /// For each of those, the path from the root.
    pub paths: HashMap<String, String>,
}

impl Inventory {
    pub fn take(
        repository: &Repository,
        listing: &Listing,
        config: &Config,
        cache: &mut ParseCache,
    ) -> Result<Self> {
        let files = || listing.files.iter().filter(|(_, entry)| entry.is_file());
        let (mut suites, mut with_tests) = (HashMap::new(), HashSet::new());
        for suite in config.suites() {
            let own: Vec<_> =
                files().filter(|(path, _)| suite.tests.matches(path) && !is_data(path)).collect();
            let parsed = cache
                .parse(repository, own.iter().map(|(path, entry)| (suite.local(path), *entry)))?;
            let holding = own
                .iter()
                .zip(&parsed)
                .filter(|(_, file)| !file.is_parsed() || !file.tests().is_empty());
            with_tests.extend(holding.map(|((path, _), _)| path.as_str()));
            let paths = own
                .iter()
                .map(|(path, _)| (suite.local(path).to_owned(), (*path).clone()))
                .collect();
            suites.insert(suite.name.clone(), Tests { index: Index::new(parsed), paths });
        }

        // What tests lean on must not escape by being added after the globs were written.
        let test_folders: HashSet<&str> =
            with_tests.iter().filter_map(|path| test_folder(path)).collect();
        let supports_tests = |path: &str| {
            let listed = config.suites().any(|suite| suite.tests.matches(path));
            let beside = test_folder(path).is_some_and(|folder| test_folders.contains(folder));
            let named_so = path.rsplit('/').next().is_some_and(|name| name.contains("test"));
            !with_tests.contains(path)
                && !mixes_code_and_tests(path)
                && (beside && (listed || is_source(path)) || listed && named_so)
        };
        let is_harness = |path: &str| {
            path == CONFIG_FILE || config.harness.matches(path) || supports_tests(path)
        };
        let wanted: Vec<_> = files().filter(|(path, _)| is_harness(path)).collect();
        Ok(Self { suites, harness: cache.harness(repository, &wanted)? })
    }

    pub fn tests(&self, suite: &Suite) -> Option<&Tests> {
        self.suites.get(&suite.name)
    }
}

/// The outermost folder of the path that is named as one for tests.
fn test_folder(path: &str) -> Option<&str> {
    let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    folders.into_iter().find(|folder| {
        matches!(
            folder.rsplit('/').next(),
            Some("test" | "tests" | "__tests__" | "spec" | "specs" | "e2e")
        )
    })
}

fn has_extension(path: &str, extensions: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, own)| extensions.split(' ').any(|extension| extension == own))
}

fn is_source(path: &str) -> bool {
    has_extension(path, "py js mjs cjs jsx ts mts cts tsx rs go java cs")
}

fn is_data(path: &str) -> bool {
    has_extension(path, "json csv txt xml html snap golden expected out ambr png jpg svg pyc")
}

/// Keeps what was parsed from one `verify` to the next, by path and blob.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ParseCache {
    /// The program that made it. Another build may parse differently.
    build: String,
    tests: HashMap<String, TestFile>,
    harness: HashMap<String, Option<Text>>,
    #[serde(skip)]
    used: HashSet<String>,
    #[serde(skip)]
    changed: bool,
    #[serde(skip)]
    path: PathBuf,
}

impl ParseCache {
    /// Files are read this many at a time, so that memory does not grow with the repository.
    const BATCH: usize = 500;

    /// An empty one, if the file is missing, damaged or another build's.
    pub fn open(path: &Path) -> Self {
        let program = std::env::current_exe().and_then(fs::metadata);
        let build = program
            .map(|file| format!("{} {:?}", file.len(), file.modified().ok()))
            .unwrap_or_default();
        let stored =
            fs::read(path).ok().and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        let cache = stored.filter(|cache| cache.build == build).unwrap_or_default();
        Self { build, path: path.to_owned(), ..cache }
    }

    /// Keeps only what was used. If it cannot be written, the next run parses again.
    pub fn save(mut self) {
        if self.changed {
            self.tests.retain(|key, _| self.used.contains(key));
            self.harness.retain(|key, _| self.used.contains(key));
            let _ = serde_json::to_vec(&self).map(|json| fs::write(&self.path, json));
        }
    }

    fn parse<'a>(
        &mut self,
        repository: &Repository,
        files: impl Iterator<Item = (&'a str, &'a Entry)>,
    ) -> Result<Vec<TestFile>> {
        let files: Vec<_> = files.collect();
        self.changed |= fill(&mut self.tests, repository, &files, TestFile::parse)?;
        self.used.extend(files.iter().map(key));
        Ok(files.iter().filter_map(|file| self.tests.get(&key(file)).cloned()).collect())
    }

    fn harness(
        &mut self,
        repository: &Repository,
        files: &[(&String, &Entry)],
    ) -> Result<BTreeMap<String, Text>> {
        let files: Vec<_> = files.iter().map(|(path, entry)| (path.as_str(), *entry)).collect();
        self.changed |= fill(&mut self.harness, repository, &files, |path, bytes| {
            greenproof_syntax::harness(path, bytes).map(abridged)
        })?;
        self.used.extend(files.iter().map(key));
        Ok(files
            .iter()
            .filter_map(|file| Some((file.0.to_owned(), self.harness.get(&key(file))?.clone()?)))
            .collect())
    }
}

/// Makes the entries that `known` lacks, and says whether there were any.
fn fill<T>(
    known: &mut HashMap<String, T>,
    repository: &Repository,
    files: &[(&str, &Entry)],
    make: impl Fn(&str, &[u8]) -> T,
) -> Result<bool> {
    let missing: Vec<_> = files.iter().filter(|file| !known.contains_key(&key(file))).collect();
    for batch in missing.chunks(ParseCache::BATCH) {
        let contents =
            repository.read_objects(batch.iter().map(|(_, entry)| entry.object.as_str()))?;
        known.extend(
            batch.iter().zip(contents).map(|(file, bytes)| (key(file), make(file.0, &bytes))),
        );
    }
    Ok(!missing.is_empty())
}

fn key((path, entry): &(&str, &Entry)) -> String {
    format!("{} {path}", entry.object)
}

/// Nobody reviews a megabyte of data or a picture's bytes. The fingerprint still covers all of it.
fn abridged(mut text: Text) -> Text {
    if text.source.len() > 1 << 20 || text.source.contains('\0') {
        text.source = format!("(large or binary: {})\n", text.fingerprint);
    }
    text
}
