//! Tells additions to the harness, which are free, from changes.

use std::collections::{BTreeMap, BTreeSet};

use super::{Code, findings::Findings};
use crate::{
    review::{Item, Ledger},
    run::Harness,
    text::{Fingerprint, Part, Reach},
};

pub(super) fn check(
    paths: BTreeSet<&String>,
    before: &Harness,
    now: &Harness,
    since: &str,
    findings: &mut Findings,
) {
    let ledger = findings.ledger;
    let mut ambient = BTreeMap::<&str, Vec<&str>>::new();
    for (path, text) in now {
        let parts = ledger.shape(Some(*text)).into_iter().flat_map(|shape| &shape.parts);
        for part in parts.filter(|part| part.reach == Reach::Ambient) {
            ambient.entry(&part.name).or_default().push(path);
        }
    }

    for path in paths {
        let (from, to) = (before.get(path).copied(), now.get(path).copied());
        let harmless = |part: &Part| match part.reach {
            Reach::Named => true,
            Reach::Ambient => !ambient.get(&*part.name).is_some_and(|all| shadows(path, all)),
            Reach::Acts => false,
        };
        let message = || match (from, to) {
            (None, _) => format!("The new harness file {path} can affect other tests."),
            (_, None) => format!("The harness file {path} has been removed since {since}."),
            _ => format!("The harness file {path} has changed since {since}."),
        };
        let change = Item { code: Code::HarnessChanged, subject: path.clone(), from, to };
        findings.ask_about_change(change, None, |a, b| grew(ledger, a, b, harmless), message);
    }
}

/// A fixture shadows one of the same name in its own folder or a folder above it.
fn shadows(path: &str, definers: &[&str]) -> bool {
    let folder = |path: &str| path.rfind('/').map_or(0, |slash| slash + 1);
    definers.iter().any(|other| *other != path && path.starts_with(&other[..folder(other)]))
}

/// Whether `new` has every part of `old` unchanged, and besides only parts that are `harmless`.
fn grew(
    ledger: &Ledger,
    old: Option<Fingerprint>,
    new: Option<Fingerprint>,
    harmless: impl Fn(&Part) -> bool,
) -> bool {
    let parts = |text: Option<Fingerprint>| match text {
        None => Some(&[][..]),
        text => ledger.shape(text).map(|shape| &shape.parts[..]),
    };
    let (Some(old), Some(new)) = (parts(old), parts(new)) else { return false };
    let identity = |part: &'_ Part| (part.name.clone(), part.fingerprint);
    let mut unmatched: BTreeSet<_> = old.iter().map(identity).collect();
    let only_adds = new.iter().all(|part| unmatched.remove(&identity(part)) || harmless(part));
    only_adds && unmatched.is_empty()
}
