//! The tests of one source file.

use std::collections::{HashMap, hash_map::Entry};

use greenproof_core::{
    report::TestName,
    text::{Fingerprint, Text, TextDetails},
};
use serde::{Deserialize, Serialize};

use crate::{
    cover::{Covered, cover},
    embedded,
    language::{Language, RustPlace, file_name, mixes_code_and_tests, module_name},
    offer::{Need, Offer, Offers, Visibility, offers},
    outline::{Extent, FILE, Outline, rust},
    tree::{Node, Tree},
    whole,
};

/// A file's tests. It depends on the path and the bytes alone, so it can be cached by both.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestFile {
    path: String,
    is_parsed: bool,
    is_embedded: bool,
    pub(crate) tests: Vec<Definition>,
    pub(crate) offers: Offers,
    /// The modules and classes of which it imports everything.
    pub(crate) globs: Vec<String>,
    /// The names of the Rust modules in other files that it declares for tests alone.
    test_modules: Vec<String>,
    /// Other names of tests, each with its place in `tests`.
    pub(crate) display_names: Vec<(String, usize)>,
    /// Stands in for a test that is not among `tests`.
    pub(crate) whole: Definition,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definition {
    /// As near to the reported name as the source tells. A computed title keeps its placeholders.
    pub name: TestName,
    /// What the runner takes to run it: a pytest node id, a Rust test's path, a Go function,
    /// a Java or C# class, or else the file's path.
    pub selector: String,
    pub text: Text,
    /// The line of its name, from 1. None where the whole file stands in.
    pub line: Option<u32>,
    /// The identifiers and modules that the test and all that it covers mention, sorted.
    pub names: Vec<String>,
    pub(crate) needs: Vec<Need>,
}

/// The class of a doc test's definition.
pub const DOC_TEST: &str = "doc";

impl TestFile {
    /// Never fails: the whole file stands in where its tests cannot be told apart.
    pub fn parse(path: &str, bytes: &[u8]) -> Self {
        Self::from_tree(path, bytes).unwrap_or_else(|| Self::unparsed(path, bytes))
    }

    /// For a file of product code in which the runner looks for tests too. `None` if it has none.
    pub fn parse_embedded(path: &str, bytes: &[u8]) -> Option<Self> {
        let blocks = embedded::blocks(path, bytes);
        let all: String = blocks.iter().map(|block| block.tests.as_str()).collect();
        if all.is_empty() {
            return None;
        }
        let mut file =
            Self { is_embedded: true, ..Self::of_whole(path, whole::by_lines(all.as_bytes())) };
        // A doctest is reported by its name. For vitest's tests, their block stands in.
        for block in blocks.into_iter().filter(|_| Language::of(path) == Some(Language::Python)) {
            let line = bytes[..block.range.start].iter().filter(|byte| **byte == b'\n').count() + 1;
            file.tests.push(Definition {
                name: TestName { file: path.into(), class: DOC_TEST.into(), name: block.name },
                text: whole::by_lines(block.tests.as_bytes()),
                line: Some(line as u32),
                ..Self::of_whole(path, Text::verbatim(String::new())).whole
            });
        }
        Some(file)
    }

    pub fn is_embedded(&self) -> bool {
        self.is_embedded
    }

    /// What one of its tests checks, if they are embedded.
    pub fn embedded_details(&self, test: &Definition) -> TextDetails {
        match Language::of(&self.path) {
            Some(Language::Python) => embedded::doctest_details(&test.text.source),
            _ => crate::details(&self.path, test.text.source.as_bytes()).whole,
        }
    }

    /// The doctest that pytest reports as `package.module.Class.method`.
    pub(crate) fn doctest(&self, reported: &str) -> Option<usize> {
        let is_reported = |test: &Definition| {
            let own = [module_name(&self.path), &test.name.name].join(".");
            let before = reported.strip_suffix(own.trim_end_matches('.'));
            before.is_some_and(|before| before.is_empty() || before.ends_with('.'))
        };
        let matching = self.tests.iter().enumerate().filter(|(_, test)| is_reported(test));
        matching.max_by_key(|(_, test)| test.name.name.len()).map(|(place, _)| place)
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn tests(&self) -> &[Definition] {
        &self.tests
    }

    /// What stands in for a test that is not among [`Self::tests`].
    pub fn whole(&self) -> &Definition {
        &self.whole
    }

    /// False when the whole file stands in for each of its tests.
    pub fn is_parsed(&self) -> bool {
        self.is_parsed
    }

    /// False for a file of helpers. Tests that a Rust macro makes are not among [`Self::tests`].
    pub fn may_hold_tests(&self) -> bool {
        let source = &self.whole.text.source;
        let calls_a_test_macro = || {
            self.path.ends_with(".rs")
                && source.contains("#[test]")
                && crate::pattern!(r"(?m)^\w+! ?[({]").is_match(source)
        };
        !self.is_parsed || !self.tests.is_empty() || calls_a_test_macro()
    }

    /// For each Rust module that it declares for tests alone, the paths at which that module's
    /// file may lie, the likeliest first.
    pub fn test_modules(&self) -> impl Iterator<Item = [String; 4]> {
        let below = self.path.trim_end_matches(".rs");
        let beside = self.path.strip_suffix(file_name(&self.path)).unwrap_or("");
        self.test_modules.iter().map(move |name| {
            [
                format!("{below}/{name}.rs"),
                format!("{below}/{name}/mod.rs"),
                format!("{beside}{name}.rs"),
                format!("{beside}{name}/mod.rs"),
            ]
        })
    }

    fn unparsed(path: &str, bytes: &[u8]) -> Self {
        let mut file = Self::of_whole(path, whole::by_lines(bytes));
        if Language::of(path).is_some() && !mixes_code_and_tests(path) {
            let Text { fingerprint: hash, source, .. } = file.whole.text.clone();
            let names = vec![module_name(path).into()];
            let all =
                Offer { names, visibility: Visibility::Public, mentions: vec![], hash, source: 0 };
            file.offers = Offers { list: vec![all], sources: vec![source] };
        }
        file
    }

    fn of_whole(path: &str, text: Text) -> Self {
        let whole = Definition {
            name: TestName { file: path.into(), ..TestName::default() },
            selector: path.into(),
            names: whole::words(&text.source).into_iter().map(String::from).collect(),
            needs: vec![],
            line: None,
            text,
        };
        Self {
            path: path.into(),
            is_parsed: false,
            is_embedded: false,
            tests: vec![],
            offers: Offers::default(),
            globs: vec![],
            test_modules: vec![],
            display_names: vec![],
            whole,
        }
    }

    fn from_tree(path: &str, bytes: &[u8]) -> Option<Self> {
        let tree = Tree::parse(path, bytes)?;
        let root = tree.root()?;
        let extent = extent(path, &tree, &root);
        let outline = Outline::of(&tree, &root, extent);
        let covered = cover(&outline)?;
        let mut file = Self::of_whole(path, whole::by_items(&outline, extent));
        file.is_parsed = true;
        file.offers = offers(&outline, &root, module_name(path), !covered.is_empty());
        file.globs = outline.globs.iter().map(|module| module.to_string()).collect();
        if tree.language == Language::Rust {
            file.test_modules = rust::test_modules(&root, extent);
        }
        if matches!(outline.language, Language::Java | Language::CSharp)
            && let Some(first) = outline.scopes.iter().skip(1).position(|s| !s.name.ends_with('.'))
        {
            file.whole.selector = qualified_class(&outline, first + 1);
        }
        let mut places = HashMap::new();
        let line_ends: Vec<usize> = tree.source.match_indices('\n').map(|(at, _)| at).collect();
        for covered in covered {
            let (name, selector) = identify(path, &outline, &covered);
            let start = name_offset(tree.source, &covered);
            let line = Some(line_ends.partition_point(|end| *end < start) as u32 + 1);
            let Covered { text, names, needs, test, .. } = covered;
            let place = match places.entry(name.clone()) {
                Entry::Vacant(place) => {
                    file.tests.push(Definition { name, selector, text, line, names, needs });
                    *place.insert(file.tests.len() - 1)
                }
                Entry::Occupied(place) => {
                    file.tests[*place.get()].absorb(text, names, needs, outline.language);
                    *place.get()
                }
            };
            file.display_names.extend(test.display_name.map(|name| (name.into(), place)));
        }
        for test in &mut file.tests {
            test.names.sort_unstable();
            test.names.dedup();
        }
        Some(file)
    }
}

impl Definition {
    pub fn is_doc_test(&self) -> bool {
        self.name.class == DOC_TEST
            && [".rs", ".py"].iter().any(|end| self.name.file.ends_with(end))
    }

    /// Takes in a second test of the same name, since no report tells the two apart.
    fn absorb(&mut self, other: Text, names: Vec<String>, needs: Vec<Need>, language: Language) {
        let Text { fingerprint, source, shape } = &mut self.text;
        let first = *fingerprint;
        *fingerprint = Fingerprint::of([first, other.fingerprint]);
        source.push('\n');
        source.push_str(&other.source);
        self.names.extend(names);
        // Each shorter text has the whole of the first test in it.
        let unmarked = self.needs.iter_mut().rev().take_while(|need| need.earlier != usize::MAX);
        unmarked.for_each(|need| need.earlier = usize::MAX);
        self.needs.extend(needs);
        if language == Language::Python {
            // The second replaces the first.
            shape.earlier.clear();
            shape.checks_nothing = other.shape.checks_nothing;
        } else {
            let shorter = other.shape.earlier.iter().map(|text| Fingerprint::of([first, *text]));
            shape.earlier = shorter.chain([first]).collect();
            shape.checks_nothing &= other.shape.checks_nothing;
        }
    }
}

/// Where a test's name stands, past its attributes. For a doc test, where its first example begins.
fn name_offset(source: &str, Covered { item, test, .. }: &Covered<'_, '_>) -> usize {
    let found = if test.is_doc_test {
        source.get(item.range.start..).and_then(|rest| rest.find("```"))
    } else {
        source.get(item.range.clone()).and_then(|own| own.find(&format!(" {}(", item.label)))
    };
    item.range.start + found.unwrap_or(0)
}

pub fn extent(path: &str, tree: &Tree<'_>, root: &Node<'_>) -> Extent {
    if tree.language == Language::Rust { rust::extent(path, root) } else { Extent::Everything }
}

/// A test's name and its selector.
pub fn identify(
    path: &str,
    outline: &Outline<'_>,
    covered: &Covered<'_, '_>,
) -> (TestName, String) {
    let scopes = outline.path(covered.scope);
    let label = covered.item.label.as_str();
    let join = |head: &[&str], tail: &[&str], separator| {
        let parts = head.iter().chain(&scopes).chain(tail).filter(|part| !part.is_empty());
        parts.copied().collect::<Vec<_>>().join(separator)
    };
    let (class, name, selector) = match outline.language {
        Language::Python => {
            let module = path.trim_end_matches(".py").replace('/', ".");
            (join(&[&module], &[], "."), label.into(), join(&[path], &[label], "::"))
        }
        Language::JavaScript => (scopes.join(" > "), label.into(), path.into()),
        Language::Rust => {
            let name = join(&RustPlace::of(path).modules, &[label], "::");
            if covered.test.is_doc_test {
                (DOC_TEST.into(), name, path.into())
            } else {
                (String::new(), name.clone(), name)
            }
        }
        Language::Go => {
            (String::new(), label.into(), label.split('/').next().unwrap_or(label).into())
        }
        Language::Java | Language::CSharp => {
            let class = qualified_class(outline, covered.scope);
            (class.clone(), label.into(), class)
        }
    };
    (TestName { file: path.into(), class, name }, selector)
}

fn qualified_class(outline: &Outline<'_>, scope: usize) -> String {
    let nested = if outline.language == Language::Java { "$" } else { "+" };
    let class = outline.path(scope).join(nested).replace(".+", ".");
    let package = &outline.scopes[FILE].name;
    if package.is_empty() { class } else { format!("{package}.{class}") }
}
