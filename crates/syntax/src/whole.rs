//! The whole file, standing in for a test whose definition is not known.

use std::collections::{BTreeSet, HashMap, HashSet};

use greenproof_core::text::{Fingerprint, Shape, Text};

use crate::{
    outline::{Extent, Item, Outline, Role},
    pattern,
    tokens::{Name, Piece},
};

/// How many lines or items may be added at the end at once.
const MAX_EARLIER: usize = 2000;

/// A file that was not parsed. Every byte counts, but for the kind of line ending.
pub fn by_lines(bytes: &[u8]) -> Text {
    let mut chain = Chain::new();
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        chain.push(line.strip_suffix(b"\r").unwrap_or(line), true);
    }
    chain.into_text(String::from_utf8_lossy(bytes).into_owned())
}

/// The test code of a parsed file, item by item.
pub fn by_items(outline: &Outline<'_>, extent: Extent) -> Text {
    let mut imports: HashMap<Name<'_>, Fingerprint> = HashMap::new();
    for item in outline.items.iter().filter(|item| matches!(item.role, Role::Import)) {
        for name in &item.defines {
            let hash = imports.entry(*name).or_insert(item.piece.hash);
            *hash = Fingerprint::of([*hash, item.piece.hash]);
        }
    }
    let mut chain = Chain::new();
    let mut used: HashSet<&Name<'_>> = HashSet::new();
    let (mut labels, mut scopes) = (HashSet::new(), HashSet::new());
    for item in outline.items.iter().filter(|item| !matches!(item.role, Role::Import)) {
        let mentions = || pieces(item).flat_map(|piece| &piece.mentions);
        let used_imports = mentions().filter_map(|name| imports.get(name)).copied();
        let hash = Fingerprint::of(pieces(item).map(|piece| piece.hash).chain(used_imports));
        let opens_scope = scopes.insert(item.scope);
        let is_first_of_name = labels.insert((item.scope, &item.label)) || item.label.is_empty();
        let only_adds = is_first_of_name
            && (opens_scope && item.scope != crate::outline::FILE
                || !matches!(item.role, Role::Acts))
            && !item.defines.iter().any(|name| used.contains(name));
        used.extend(mentions());
        chain.push(hash.as_ref(), only_adds);
    }
    let source = match extent {
        Extent::Everything => outline.source.into(),
        Extent::TestItems => {
            let mut items: Vec<&Item<'_>> = outline.items.iter().collect();
            items.dedup_by_key(|item| item.range.clone());
            items.iter().map(|item| format!("{}\n", item.source)).collect::<Vec<_>>().join("\n")
        }
    };
    chain.into_text(source)
}

/// An item's own piece and, for a test, those of its statements.
pub fn pieces<'i, 'a>(item: &'i Item<'a>) -> impl Iterator<Item = &'i Piece<'a>> {
    let steps = match &item.role {
        Role::Test(test) => test.steps.as_slice(),
        _ => &[],
    };
    [&item.piece].into_iter().chain(steps.iter().map(|step| &step.piece))
}

/// Everything in a text that looks like an identifier, once.
pub fn words(text: &str) -> BTreeSet<&str> {
    pattern!("[A-Za-z_][A-Za-z0-9_]*").find_iter(text).map(|word| word.as_str()).collect()
}

struct Chain {
    last: Fingerprint,
    earlier: std::collections::VecDeque<Fingerprint>,
}

impl Chain {
    fn new() -> Self {
        Self { last: Fingerprint::of(["file"]), earlier: Default::default() }
    }

    fn push(&mut self, link: &[u8], only_adds: bool) {
        self.earlier.push_front(self.last);
        self.earlier.truncate(if only_adds { MAX_EARLIER } else { 0 });
        self.last = Fingerprint::of([self.last.as_ref(), link]);
    }

    fn into_text(self, source: String) -> Text {
        let shape = Shape { earlier: self.earlier.into(), ..Shape::default() };
        Text { fingerprint: self.last, source, shape }
    }
}
