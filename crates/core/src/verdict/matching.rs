//! Finds what became of tests, across renames and moves.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    evidence::{Seen, Suites},
    review::Ledger,
    run::TestKey,
    text::Fingerprint,
};

/// For each of the `old` tests, the test that it is now, if any. A test with a new name is the same
/// test if it has the same text, or that text with additions. No test stands in for two, so
/// deleting one of two identical tests is still seen.
pub(super) fn successors<'a>(
    old: &[(&TestKey, Option<Fingerprint>)],
    now: &Suites<'a>,
    ledger: &Ledger,
    preferred: impl Fn(&Seen) -> bool,
) -> Vec<Option<Seen<'a>>> {
    let mut found: Vec<_> = old.iter().map(|(key, _)| now.tests.get(key).copied()).collect();
    if found.iter().all(Option::is_some) {
        return found;
    }

    let mut taken: BTreeSet<&TestKey> = found.iter().flatten().map(|s| &s.result.key).collect();
    let mut candidates = BTreeMap::<Fingerprint, Vec<(bool, bool, Seen)>>::new();
    for seen in now.tests.values().rev().filter(|seen| !taken.contains(&seen.result.key)) {
        let text = seen.result.text;
        for was in text.iter().chain(ledger.earlier(text)) {
            candidates.entry(*was).or_default().push((preferred(seen), Some(*was) == text, *seen));
        }
    }
    // The best candidate comes last, where `pop` finds it.
    candidates.values_mut().for_each(|list| list.sort_by_key(|&(liked, same, _)| (liked, same)));

    for (slot, (_, text)) in found.iter_mut().zip(old).filter(|(slot, _)| slot.is_none()) {
        if let Some(list) = text.and_then(|text| candidates.get_mut(&text)) {
            let mut untried = std::iter::from_fn(|| list.pop()).map(|(_, _, seen)| seen);
            *slot = untried.find(|seen| taken.insert(&seen.result.key));
        }
    }
    found
}
