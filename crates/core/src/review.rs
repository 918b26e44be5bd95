//! What only a person may decide, and what a decision covers.

use std::collections::BTreeMap;

use crate::{
    id::{Owner, ReviewId},
    text::{Fingerprint, Shape},
    verdict::Code,
};

/// One thing to approve: a reason, a subject, and the step from one text to another.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    pub code: Code,
    pub subject: String,
    pub from: Option<Fingerprint>,
    /// Where no text changed, a digest of whatever the decision holds for, such as a tree.
    pub to: Option<Fingerprint>,
}

impl Item {
    /// An item that holds for one state of its subject.
    pub fn at(code: Code, subject: impl ToString, state: Fingerprint) -> Self {
        Self { code, subject: subject.to_string(), from: None, to: Some(state) }
    }

    /// A test's text is approved whatever the test is called, so that renaming it stays free.
    fn is_about(&self, code: Code, subject: &str) -> bool {
        let by_text = matches!(code, Code::TestChanged | Code::NoAssertion);
        self.code == code && (by_text || self.subject == subject)
    }
}

crate::keyword! {
    ReviewStatus {
        Pending = "pending",
        Approved = "approved",
        Rejected = "rejected",
        /// Its subject moved on before anyone decided.
        Lapsed = "lapsed",
    }
}

/// A person's decision on one item.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Decision {
    pub review: ReviewId,
    pub owner: Owner,
    pub item: Item,
    pub approved: bool,
    pub note: String,
}

/// The decisions of a workspace, and the shapes of the texts in play.
#[derive(Debug, Default)]
pub struct Ledger {
    /// The last decision on each item, oldest first.
    decisions: Vec<Decision>,
    pub shapes: BTreeMap<Fingerprint, Shape>,
}

/// The texts that approvals lead to from some starting text.
#[derive(Debug)]
pub(crate) struct Path<'a> {
    /// Each with the decisions on the way to it. The last is the newest.
    pub stops: Vec<(Option<Fingerprint>, Vec<&'a Decision>)>,
}

impl Ledger {
    pub fn new(mut decisions: Vec<Decision>) -> Self {
        decisions.sort();
        let mut last = BTreeMap::new();
        last.extend(decisions.into_iter().map(|decision| (decision.item.clone(), decision)));
        let mut decisions: Vec<_> = last.into_values().collect();
        decisions.sort();
        Self { decisions, shapes: BTreeMap::new() }
    }

    pub fn decisions(&self) -> &[Decision] {
        &self.decisions
    }

    /// The last decision on where `item` leads. A rejected text stays rejected wherever it starts.
    pub fn ruling(&self, item: &Item) -> Option<&Decision> {
        self.decisions.iter().rev().find(|decision| {
            let ruled = &decision.item;
            let same_start = ruled.from == item.from || (!decision.approved && item.to.is_some());
            ruled.is_about(item.code, &item.subject) && ruled.to == item.to && same_start
        })
    }

    /// The approval of this wording of a story or case, as new or as changed.
    pub fn approval_of_wording(&self, subject: &str, wording: Fingerprint) -> Option<&Decision> {
        let on_it = |Decision { item, .. }: &&Decision| {
            matches!(item.code, Code::Unreviewed | Code::SpecChanged)
                && item.subject == subject
                && item.to == Some(wording)
        };
        self.decisions.iter().rev().find(on_it).filter(|decision| decision.approved)
    }

    /// Follows approved steps from `start`, in the order in which they were approved. `grew(a, b)`
    /// says that `a` became `b` by additions, which need no approval between two that do.
    /// The approvals of `mover`'s own reviews leave no way back: they move its lock.
    pub(crate) fn path(
        &self,
        start: &Item,
        mover: Option<Owner>,
        grew: &impl Fn(Option<Fingerprint>, Option<Fingerprint>) -> bool,
    ) -> Path<'_> {
        let mut stops = vec![(start.from, Vec::new())];
        for decision in self.about(start.code, &start.subject) {
            let step = &decision.item;
            let reached = |text| text == step.from || grew(text, step.from);
            let Some((_, way)) = stops.iter().rev().find(|(text, _)| reached(*text)) else {
                continue;
            };
            let way = way.iter().copied().chain([decision]).collect();
            if mover == Some(decision.owner) {
                stops.clear();
            }
            stops.push((step.to, way));
        }
        Path { stops }
    }

    /// The approvals of one reason for one subject, oldest first.
    pub(crate) fn about(&self, code: Code, subject: &str) -> impl Iterator<Item = &Decision> {
        self.decisions.iter().filter(move |d| d.approved && d.item.is_about(code, subject))
    }

    /// Whether test text `old` became `new` by statements added at its end.
    pub(crate) fn test_grew(&self, old: Option<Fingerprint>, new: Option<Fingerprint>) -> bool {
        old.is_some_and(|old| self.earlier(new).contains(&old))
    }

    pub(crate) fn earlier(&self, text: Option<Fingerprint>) -> &[Fingerprint] {
        self.shape(text).map_or(&[], |shape| &shape.earlier)
    }

    pub(crate) fn shape(&self, text: Option<Fingerprint>) -> Option<&Shape> {
        self.shapes.get(&text?)
    }
}
