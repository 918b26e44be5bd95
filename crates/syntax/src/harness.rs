//! The texts of harness files, in parts, so that adding to one can be told from changing it.

mod manifest;
mod restore;
mod snapshot;
mod steering;
mod version;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use greenproof_core::{
    run::CONFIG_FILE,
    text::{Fingerprint, Part, Reach, Shape, Text, TextDetails},
};

pub use manifest::is_manifest;
pub use restore::with_old_settings;
pub use steering::{may_hold_thresholds, patches};
pub use version::only_version_differs;

use crate::{
    cover,
    details::helper_checks,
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
        return settings_text(path, &String::from_utf8_lossy(bytes), settings);
    }
    let parts = text.and_then(|text| snapshot::parts(path, text)).or_else(|| code(path, bytes));
    let parts = parts.unwrap_or_else(|| opaque(path, bytes, is_data(path)));
    Some(parts.into_text(String::from_utf8_lossy(bytes).into_owned()))
}

/// The text of a file that is harness only because a test reads it.
pub fn data_text(path: &str, bytes: &[u8]) -> Text {
    opaque(path, bytes, true).into_text(String::from_utf8_lossy(bytes).into_owned())
}

/// The coverage thresholds of a configuration file, as a text of their own. `None` if it has none.
pub fn thresholds_text(bytes: &[u8]) -> Option<Text> {
    let (floors, first_line) = steering::thresholds(&String::from_utf8_lossy(bytes));
    let (mut parts, mut source) = (Parts::default(), String::new());
    for (name, floor) in &floors {
        source += &format!("{name} = {}\n", f64::from(*floor) / 100.0);
        parts.add(format!("threshold {name}"), Fingerprint::of([floor.to_string()]), Reach::Named);
    }
    parts.details = TextDetails { floors, first_line, ..TextDetails::default() };
    if source.is_empty() { None } else { Some(parts.into_text(source)) }
}

fn settings_text(path: &str, file: &str, settings: BTreeMap<String, String>) -> Option<Text> {
    let (mut parts, mut source) = (Parts::default(), String::new());
    for (name, value) in &settings {
        source += &format!("{name} = {value}\n");
        parts.add(name.clone(), Fingerprint::of([value]), Reach::Acts);
    }
    let details = &mut parts.details;
    details.interventions = steering::deselections(&source);
    let scripts = settings.iter().filter(|(name, _)| name.starts_with("scripts."));
    for (runner, paths) in steering::runners(scripts.map(|(_, script)| script.as_str())) {
        details.floors.insert(runner.to_owned(), 1);
        if !paths.is_empty() {
            details.interventions.insert(format!("{runner} {}", Vec::from_iter(paths).join(" ")));
        }
    }
    if file_name(path) == CONFIG_FILE {
        let listed =
            settings.get("known_failures").and_then(|list| serde_json::from_str(list).ok());
        details.known_failures = listed.unwrap_or_default();
    }
    let key = settings.keys().next()?.rsplit('.').next().unwrap_or_default();
    let line = file.lines().position(|line| {
        line.contains(&format!(".{key}"))
            || line.trim_start_matches([' ', '\t', '"', '[']).starts_with(key)
    });
    details.first_line = Some(line.unwrap_or(0) as u32 + 1);
    Some(parts.into_text(source))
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
        budget = budget.checked_sub(name.len() + item.source.len())?;
        if reach == Reach::Acts && !is_configuration {
            parts.details.interventions.extend(steering::patches(&item.source));
            if !matches!(item.label.as_str(), "" | "*") {
                parts.details.interventions.insert(name.clone());
            }
        }
        parts.add(name, hash, reach);
    }
    if path.contains("__mocks__/") {
        parts.details.interventions.insert(path.to_owned());
    } else if is_configuration {
        parts.details.interventions = steering::deselections(tree.source);
    }
    parts.details.checks = helper_checks(&tree, &root);
    Some(parts)
}

/// Whether its folder or its name says that a file is data.
fn is_data(path: &str) -> bool {
    is_test_data(path)
        || Language::of(path).is_none()
            && pattern!(
                r"(?i-u)(^|[/_-])(snapshots?|fixtures?|testdata|golden)_*/|\.(snap|golden)$"
            )
            .is_match(path)
}

/// A file that is not understood may do anything, unless it is data.
fn opaque(path: &str, bytes: &[u8], is_data: bool) -> Parts {
    let hash = match str::from_utf8(bytes) {
        Ok(text) => Fingerprint::of([text.replace("\r\n", "\n")]),
        Err(_) => Fingerprint::of([bytes]),
    };
    let mut parts = Parts::default();
    parts.add(file_name(path).into(), hash, if is_data { Reach::Named } else { Reach::Acts });
    if !is_data {
        parts.details.interventions = steering::deselections(&String::from_utf8_lossy(bytes));
    }
    parts
}

#[derive(Default)]
struct Parts {
    /// By name, so that their order in the file does not count.
    by_name: BTreeMap<String, (Fingerprint, Reach)>,
    details: TextDetails,
}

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
        self.by_name.entry(name).and_modify(merge).or_insert((hash, reach));
    }

    fn into_text(self, source: String) -> Text {
        let part = |(name, (fingerprint, reach))| Part { name, fingerprint, reach };
        let parts: Vec<Part> = self.by_name.into_iter().map(part).collect();
        let pieces =
            parts.iter().flat_map(|part| [part.name.as_bytes(), part.fingerprint.as_ref()]);
        Text {
            fingerprint: Fingerprint::of(pieces),
            source,
            shape: Shape { parts, details: Some(Box::new(self.details)), ..Shape::default() },
        }
    }
}
