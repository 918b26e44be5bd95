//! Rust's tests, reported by binary and module path.

use std::collections::HashMap;

use greenproof_core::report::TestName;

use super::{MAX_SEGMENTS, Place, Unique, beginnings};
use crate::{TestFile, file::DOC_TEST, language::RustPlace, pattern};

#[derive(Debug, Default)]
pub struct Names {
    /// By target and path; the target is empty for a package's own crate.
    tests: HashMap<String, Vec<Candidate>>,
    /// Likewise, by the path of the file's module.
    modules: HashMap<String, Vec<Candidate>>,
    /// By the path within the file, for modules that are not where Cargo's conventions say.
    anywhere: Unique<Place>,
    /// By file and path. Doc tests are only here.
    in_file: HashMap<(usize, bool, String), usize>,
}

#[derive(Debug)]
struct Candidate {
    package: String,
    is_main: bool,
    place: Place,
}

impl Names {
    pub fn add(&mut self, id: usize, file: &TestFile) {
        let at = RustPlace::of(file.path());
        let (target, module) = (normal(at.target.unwrap_or("")), at.modules.join("::"));
        let is_main = file.path().ends_with("src/main.rs");
        let add = |map: &mut HashMap<_, Vec<_>>, path: &str, place| {
            let candidate = || Candidate { package: normal(at.package), is_main, place };
            map.entry(format!("{target} {path}")).or_default().push(candidate());
            // `tests/api/cart.rs` may also be the module `api::cart` of another target.
            if !target.is_empty() {
                let path = format!(" {target}::{path}");
                map.entry(path.trim_end_matches(':').into()).or_default().push(candidate());
            }
        };
        if !file.whole.text.source.is_empty() {
            add(&mut self.modules, &module, Place::whole(id));
        }
        for (index, test) in file.tests().iter().enumerate() {
            let (path, is_doc_test) = (&test.name.name, test.name.class == DOC_TEST);
            self.in_file.insert((id, is_doc_test, path.clone()), index);
            if !is_doc_test {
                add(&mut self.tests, path, Place::test(id, index));
                let local = path.strip_prefix(&module).unwrap_or(path).trim_start_matches(':');
                self.anywhere.add(local.into(), Place::test(id, index));
            }
        }
    }

    /// A macro such as `rstest` makes a module of the function, so beginnings are tried too.
    pub fn find(&self, test: &TestName) -> Option<Place> {
        if self.modules.is_empty() {
            return None;
        }
        let binary = Binary::of(&test.class);
        let path = test.name.trim_end_matches(" - should panic");
        beginnings(path, "::").find_map(|path| binary.pick(&self.tests, path))
    }

    pub fn find_file(&self, test: &TestName) -> Option<Place> {
        if self.modules.is_empty() || test.name.contains(' ') {
            return None;
        }
        let binary = Binary::of(&test.class);
        let module = |path| binary.pick(&self.modules, path);
        let by_module = beginnings(&test.name, "::").skip(1).find_map(module);
        by_module
            .or_else(|| endings(&test.name).find_map(|path| self.anywhere.get(path)))
            .or_else(|| module(""))
    }

    pub fn find_in(&self, file: usize, test: &TestName) -> Option<Place> {
        let get = |is_doc_test, path: &str| {
            self.in_file.get(&(file, is_doc_test, path.into())).map(|test| Place::test(file, *test))
        };
        match test.name.split_once(".rs -") {
            // `src/lib.rs - Cart<T>::total (line 7) - compile fail`
            Some((_, item)) => {
                let path = pattern!(r"<.*>|\(line .*| - .*| #[0-9]+$").replace_all(item, "");
                get(true, path.trim())
            }
            None => beginnings(&test.name, "::").find_map(|path| get(false, path)),
        }
    }
}

/// libtest gives the binary's name; nextest gives `package`, `package::test` or `package::bin/name`.
struct Binary {
    package: String,
    target: String,
    is_program: bool,
}

impl Binary {
    fn of(class: &str) -> Self {
        let (package, target) = class.split_once("::").unwrap_or((class, class));
        Self {
            package: normal(package),
            is_program: target.starts_with("bin/"),
            target: normal(target.rsplit('/').next().unwrap_or("")),
        }
    }

    fn pick(&self, map: &HashMap<String, Vec<Candidate>>, path: &str) -> Option<Place> {
        let candidates = [&self.target, ""].iter().find_map(|t| map.get(&format!("{t} {path}")))?;
        // Only the package's folder is known, and `shop_core` often lives in `core`.
        let by_folder = |candidate: &Candidate| match candidate.package.as_str() {
            folder if folder == self.package => usize::MAX,
            folder if self.package.ends_with(folder) => 1 + folder.len(),
            _ => 0,
        };
        let likeness = |c: &Candidate| (by_folder(c), c.is_main == self.is_program);
        let best = candidates.iter().map(likeness).max()?;
        let mut best = candidates.iter().filter(|candidate| likeness(candidate) == best);
        best.next().filter(|_| best.next().is_none()).map(|candidate| candidate.place)
    }
}

fn endings(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| Some(path.split_once("::")?.1)).take(MAX_SEGMENTS)
}

fn normal(name: &str) -> String {
    name.replace('-', "_")
}
