//! Collects reasons, and holds those that a person may decide against what was decided.

use std::collections::{BTreeMap, BTreeSet};

use super::{Approval, Code, Reason};
use crate::{
    id::Owner,
    review::{Decision, Item, Ledger},
    text::Fingerprint,
};

/// Sets, so that neither repetition nor the order of the checks shows in the result.
#[derive(Debug)]
pub(crate) struct Findings<'a> {
    pub ledger: &'a Ledger,
    pub reasons: BTreeSet<Reason>,
    pub approvals: BTreeSet<Approval>,
    pub undecided: Undecided,
}

/// The items that stand in the way, each with the sentence that says why.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Undecided {
    pub pending: BTreeMap<Item, String>,
    pub rejected: BTreeMap<Item, String>,
}

impl<'a> Findings<'a> {
    pub fn new(ledger: &'a Ledger) -> Self {
        let (reasons, approvals, undecided) = Default::default();
        Self { ledger, reasons, approvals, undecided }
    }

    pub fn raise(&mut self, reason: Reason) {
        self.reasons.insert(reason);
    }

    /// Adds what was found for a part of the whole.
    pub fn take_over<'p>(
        &mut self,
        reasons: &[Reason],
        approvals: impl IntoIterator<Item = &'p Approval>,
        undecided: &Undecided,
    ) {
        self.reasons.extend(reasons.iter().cloned());
        self.approvals.extend(approvals.into_iter().cloned());
        self.undecided.pending.extend(undecided.pending.clone());
        self.undecided.rejected.extend(undecided.rejected.clone());
    }

    /// Raises the item's reason, unless a person has decided it.
    pub fn ask(&mut self, item: Item, message: String) {
        let next = item.code.next();
        self.ask_then(item, message, next);
    }

    pub fn ask_then(&mut self, item: Item, message: String, next: String) {
        // A test that differs from both its lock and the base is one thing to decide.
        if self.undecided.pending.contains_key(&item) || self.undecided.rejected.contains_key(&item)
        {
            return;
        }
        match self.ledger.ruling(&item) {
            Some(decision) if decision.approved => self.rest_on([decision]),
            Some(Decision { review, note, .. }) => {
                let note = if note.is_empty() { String::new() } else { format!(" ({note})") };
                let verdict = format!("A person rejected this in review {review}{note}. {message}");
                self.raise(Code::Rejected.because(&item.subject, verdict));
                self.undecided.rejected.insert(item, message);
            }
            None => {
                self.raise(item.code.because(&item.subject, &message).then(next));
                self.undecided.pending.insert(item, message);
            }
        }
    }

    /// Asks about a change of text, unless additions and approved steps account for all of it.
    /// What is asked is the rest of the way, from the last approved text.
    pub fn ask_about_change(
        &mut self,
        change: Item,
        mover: Option<Owner>,
        grew: impl Fn(Option<Fingerprint>, Option<Fingerprint>) -> bool,
        message: impl FnOnce() -> String,
    ) {
        if change.from == change.to && mover.is_none() {
            return;
        }
        let path = self.ledger.path(&change, mover, &grew);
        match path.stops.iter().find(|(text, _)| *text == change.to || grew(*text, change.to)) {
            Some((_, way)) => self.rest_on(way.iter().copied()),
            None => {
                let from = path.stops.last().and_then(|(text, _)| *text);
                let rest = Item { from, ..change };
                self.ask(rest, message());
            }
        }
    }

    pub fn rest_on<'d>(&mut self, decisions: impl IntoIterator<Item = &'d Decision>) {
        self.approvals.extend(decisions.into_iter().map(|decision| Approval {
            review: decision.review,
            code: decision.item.code,
            subject: decision.item.subject.clone(),
        }));
    }
}
