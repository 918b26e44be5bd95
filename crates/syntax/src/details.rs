//! What each test of a file checks: its assertions, the rows of its tables, and its skip marks.
//! Two texts of a test are compared by these when one was edited into the other.

mod assertions;
mod skips;
mod tables;
mod values;

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    ops::Range,
};

use greenproof_core::{
    report::TestName,
    text::{Check, CheckKind, Fingerprint, SkipMark, TextDetails},
};

use self::assertions::{Assertion, assertions};
use crate::{
    cover::{BUDGET, Covered, cover},
    file::{extent, identify},
    outline::{Extent, Outline},
    pattern,
    tree::{Node, Tree},
};

#[derive(Debug, Default)]
pub struct FileDetails {
    /// By the names of [`TestFile::tests`](crate::TestFile::tests).
    pub tests: HashMap<TestName, TextDetails>,
    /// For the tests that the whole file stands in for.
    pub whole: TextDetails,
}

/// Never fails: a file that is not parsed is read line by line.
pub fn details(path: &str, bytes: &[u8]) -> FileDetails {
    from_tree(path, bytes).unwrap_or_else(|| FileDetails {
        tests: HashMap::new(),
        whole: by_lines(&String::from_utf8_lossy(bytes)),
    })
}

/// The assertions of a file of helpers.
pub(crate) fn helper_checks(tree: &Tree<'_>, root: &Node<'_>) -> Vec<Check> {
    let found = assertions(tree.language, root).into_iter();
    found.filter(|found| found.item.helper.is_none()).map(|found| found.item.check).collect()
}

/// Something that stands at a place in the file.
struct Placed<T> {
    start: usize,
    item: T,
}

/// All that a file holds, each list in the order of the source.
struct Contents<'a> {
    assertions: Vec<Placed<Assertion<'a>>>,
    rows: Vec<Placed<Check>>,
    skips: Vec<Placed<SkipMark>>,
    /// Each early exit, with the code that it passes over.
    exits: Vec<Placed<Range<usize>>>,
    values: Vec<Placed<String>>,
    /// A build constraint on the whole file.
    file_skip: Option<SkipMark>,
}

fn from_tree(path: &str, bytes: &[u8]) -> Option<FileDetails> {
    let tree = Tree::parse(path, bytes)?;
    let root = tree.root()?;
    let extent = extent(path, &tree, &root);
    let outline = Outline::of(&tree, &root, extent);
    let contents = Contents {
        assertions: assertions(tree.language, &root),
        rows: tables::rows(tree.language, &root),
        skips: skips::marks(tree.language, &root),
        exits: skips::exits(tree.language, &root),
        values: values::literals_and_calls(&root),
        file_skip: skips::build_constraint(tree.source),
    };

    let (mut details, mut budget) = (FileDetails::default(), BUDGET);
    for covered in cover(&outline)? {
        let test = if covered.test.is_doc_test {
            by_lines(&covered.item.source)
        } else {
            contents.of_test(&outline, &covered)
        };
        budget =
            budget.checked_sub(test.checks.iter().map(|check| 100 + check.source.len()).sum())?;
        // No report tells two tests of one name apart.
        let known = details.tests.entry(identify(path, &outline, &covered).0).or_default();
        known.checks.extend(test.checks);
        known.values.extend(test.values);
        known.early_exits += test.early_exits;
        known.skip = known.skip.max(test.skip);
    }

    let test_code = match extent {
        Extent::Everything => Vec::from_iter(Some(0..bytes.len())),
        Extent::TestItems => outline.items.iter().map(|item| item.range.clone()).collect(),
    };
    details.whole = contents.within(test_code, |_| true);
    // Which of the file's tests a mark is for is not known.
    details.whole.skip = details.whole.skip.min(Some(SkipMark::Always));
    Some(details)
}

impl Contents<'_> {
    fn of_test(&self, outline: &Outline<'_>, covered: &Covered<'_, '_>) -> TextDetails {
        let reached = || covered.reached.iter().map(|index| &outline.items[*index]);
        let helpers_that_check: HashSet<&str> =
            reached().filter(|item| item.piece.checks).map(|item| item.label.as_str()).collect();
        let ranges = reached().chain([covered.item]).map(|item| item.range.clone()).collect();
        let mut details = self.within(ranges, |helper| helpers_that_check.contains(helper));
        let own = between(&self.values, &covered.item.range).iter().map(|value| value.item.clone());
        details.values = own.filter(|value| *value != covered.item.label).collect();
        details
    }

    /// `checks` says whether a helper of that name checks anything.
    fn within(&self, mut ranges: Vec<Range<usize>>, checks: impl Fn(&str) -> bool) -> TextDetails {
        ranges.sort_by_key(|range| range.start);
        let mut details = TextDetails { skip: self.file_skip, ..TextDetails::default() };
        let mut done = 0;
        for range in ranges {
            let range = range.start.max(done)..range.end.max(done);
            done = range.end;
            for Placed { item, .. } in between(&self.assertions, &range) {
                if item.helper.is_none_or(&checks) {
                    details.checks.push(item.check.clone());
                }
            }
            for Placed { item: passed_over, .. } in between(&self.exits, &range) {
                let later = between(&self.assertions, passed_over);
                details.early_exits +=
                    u32::from(later.iter().any(|check| check.item.helper.is_none()));
            }
            details.checks.extend(between(&self.rows, &range).iter().map(|row| row.item.clone()));
            details.skip =
                details.skip.max(between(&self.skips, &range).iter().map(|mark| mark.item).max());
        }
        details
    }
}

fn between<'l, T>(list: &'l [Placed<T>], range: &Range<usize>) -> &'l [Placed<T>] {
    let [from, to] =
        [range.start, range.end].map(|at| list.partition_point(|placed| placed.start < at));
    &list[from..to.max(from)]
}

/// Without a grammar, a check is a line with a word such as `assert` in it.
fn by_lines(text: &str) -> TextDetails {
    let is_check =
        pattern!(r"(?i-u)assert|expect|should|\b(?:must|ok|is|is_deeply|like|require|check)\b");
    let is_exact = pattern!(r"(?i-u)==|equal|_eq\b|\beq\b|\bis(?:_deeply)?\b");
    let mut details = TextDetails::default();
    for line in text.lines().map(str::trim) {
        let literals = pattern!(r#"[0-9][0-9.]*|"[^"]*"|'[^']*'"#).find_iter(line);
        let values: BTreeSet<_> =
            literals.map(|literal| values::clipped(literal.as_str())).collect();
        let is_comment =
            line.starts_with("//") || (line.starts_with('#') && !line.contains("assert"));
        if is_check.is_match(line) && !is_comment {
            let kind = if is_exact.is_match(line) { CheckKind::Exact } else { CheckKind::Loose };
            let fingerprint = Fingerprint::of(line.split_whitespace());
            details.checks.push(Check {
                kind,
                fingerprint,
                source: values::one_line(line),
                values: values.clone(),
            });
        }
        details.values.extend(values);
    }
    details
}
