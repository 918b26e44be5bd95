//! The texts of harness files, in parts, so that adding to one can be told from changing it.

mod manifest;
mod snapshot;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use greenproof_core::text::{Fingerprint, Part, Reach, Shape, Text};

pub use manifest::is_manifest;

use crate::{
    cover,
    language::{Language, file_name, is_test_data},
    outline::{Extent, Outline, Role, rust::is_standard_check},
    pattern,
    tokens::Name,
    tree::Tree,
    whole,
};

/// The text of a harness file. `None` for a manifest that says nothing about tests.
pub fn harness(path: &str, bytes: &[u8]) -> Option<Text> {
    let text = str::from_utf8(bytes).ok();
    if let Some(settings) = manifest::settings(path, bytes) {
        let mut parts = Parts::default();
        let mut source = String::new();
        for (name, value) in settings {
            source += &format!("{name} = {value}\n");
            parts.add(name, Fingerprint::of([value]), Reach::Acts);
        }
        return (!source.is_empty()).then(|| parts.into_text(source));
    }
    let parts = text.and_then(|text| snapshot::parts(path, text)).or_else(|| code(path, bytes));
    let parts = parts.unwrap_or_else(|| opaque(path, bytes));
    Some(parts.into_text(String::from_utf8_lossy(bytes).into_owned()))
}

fn code(path: &str, bytes: &[u8]) -> Option<Parts> {
    let tree = Tree::parse(path, bytes)?;
    let root = tree.root()?;
    let outline = Outline::of(&tree, &root, Extent::Everything);
    // Runners read these files' exports without being asked to.
    let is_configuration =
        pattern!(r"[.-](config|conf|workspace)\.[a-z]+$|(^|/)\.[a-z]+rc\.|__mocks__/")
            .is_match(path);
    let defined: HashSet<&Name<'_>> = outline.items.iter().flat_map(|item| &item.defines).collect();
    let mentions = outline.items.iter().flat_map(whole::pieces).flat_map(|piece| &piece.mentions);
    let mentioned: HashSet<&Name<'_>> = mentions.collect();
    let (mut parts, mut budget) = (Parts::default(), cover::BUDGET);
    for item in &outline.items {
        let reach = match item.role {
            Role::Acts => Reach::Acts,
            Role::Fixture => Reach::Ambient,
            // To import a hook or a fixture into `conftest.py` is to install it.
            Role::Import if item.label.starts_with("pytest_") && item.label != "pytest_asyncio" => {
                Reach::Acts
            }
            Role::Import
                if file_name(path) == "conftest.py"
                    && !item.defines.iter().any(|name| mentioned.contains(name)) =>
            {
                Reach::Ambient
            }
            // Tests that never heard of such a macro use it in place of the standard one.
            Role::Named
                if item.source.contains("macro_rules") && is_standard_check(&item.label) =>
            {
                Reach::Acts
            }
            Role::Named if is_configuration => Reach::Acts,
            Role::Named | Role::Import | Role::Test(_) => Reach::Named,
        };
        // A new definition that captures a name changes the parts that use the name.
        let captured: BTreeSet<&str> = whole::pieces(item)
            .flat_map(|piece| &piece.mentions)
            .filter(|name| matches!(name, Name::Free(_)) && defined.contains(name))
            .map(|name| name.text())
            .collect();
        let hashes = whole::pieces(item).map(|piece| piece.hash).chain([Fingerprint::of(captured)]);
        let hash = Fingerprint::of(hashes);
        let label = match (item.label.as_str(), reach) {
            ("", Reach::Acts) => "(statements)".into(),
            ("", _) => format!("({hash})"),
            (label, _) => label.to_owned(),
        };
        let mut name = outline.path(item.scope);
        name.push(&label);
        let name = name.join(".");
        budget = budget.checked_sub(name.len())?;
        parts.add(name, hash, reach);
    }
    Some(parts)
}

/// A file that is not understood may do anything, unless its folder says that it is data.
fn opaque(path: &str, bytes: &[u8]) -> Parts {
    let is_data = is_test_data(path)
        || Language::of(path).is_none()
            && pattern!(
                r"(?i-u)(^|[/_-])(snapshots?|fixtures?|testdata|golden)_*/|\.(snap|golden)$"
            )
            .is_match(path);
    let hash = match str::from_utf8(bytes) {
        Ok(text) => Fingerprint::of([text.replace("\r\n", "\n")]),
        Err(_) => Fingerprint::of([bytes]),
    };
    let mut parts = Parts::default();
    parts.add(file_name(path).into(), hash, if is_data { Reach::Named } else { Reach::Acts });
    parts
}

/// Parts by name, so that their order in the file does not count.
#[derive(Default)]
struct Parts(BTreeMap<String, (Fingerprint, Reach)>);

impl Parts {
    /// A second definition of a name changes the part: it shadows the first.
    fn add(&mut self, name: String, hash: Fingerprint, reach: Reach) {
        let merge = |(known, known_reach): &mut (Fingerprint, Reach)| {
            // `import os` beside `import os.path` is the same definition twice.
            if *known != hash || reach == Reach::Acts {
                *known = Fingerprint::of([*known, hash]);
            }
            if *known_reach != Reach::Acts && reach != Reach::Named {
                *known_reach = reach;
            }
        };
        self.0.entry(name).and_modify(merge).or_insert((hash, reach));
    }

    fn into_text(self, source: String) -> Text {
        let part = |(name, (fingerprint, reach))| Part { name, fingerprint, reach };
        let parts: Vec<Part> = self.0.into_iter().map(part).collect();
        let pieces =
            parts.iter().flat_map(|part| [part.name.as_bytes(), part.fingerprint.as_ref()]);
        Text {
            fingerprint: Fingerprint::of(pieces),
            source,
            shape: Shape { parts, ..Shape::default() },
        }
    }
}
