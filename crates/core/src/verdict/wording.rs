//! Whether the spec still says what people agreed to, and whether the agent awaits an answer.

use super::{Code, Facts, findings::Findings};
use crate::{id::SpecRef, policy::Policy, review::Item, text::Fingerprint};

/// The wording of a story, or of a case that it has or had.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Wording {
    pub subject: SpecRef,
    pub current: Fingerprint,
    /// What it said before an agent changed it while it was protected.
    pub protected: Option<Fingerprint>,
    /// An agent wrote it, and it is still part of the story.
    pub needs_first_review: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Question {
    pub number: u32,
    pub text: String,
}

impl Question {
    pub fn item(&self) -> Item {
        Item::at(
            Code::OpenQuestion,
            format!("question {}", self.number),
            Fingerprint::of([&self.text]),
        )
    }
}

pub(super) fn check(facts: &Facts, policy: &Policy, findings: &mut Findings) {
    for Wording { subject, current, protected, needs_first_review } in &facts.wordings {
        let name = subject.to_string();
        let approval = findings.ledger.approval_of_wording(&name, *current);
        if protected.is_some() {
            let change = Item {
                code: Code::SpecChanged,
                subject: name,
                from: *protected,
                to: Some(*current),
            };
            let message = || format!("An agent changed {subject} after it was run or agreed.");
            findings.ask_about_change(change, facts.owner, |_, _| false, message);
        }
        if policy.require_review && *needs_first_review {
            match approval {
                Some(approval) => findings.rest_on([approval]),
                None => findings.ask(
                    Item::at(Code::Unreviewed, subject, *current),
                    format!("An agent wrote {subject}, and no person has reviewed this version."),
                ),
            }
        }
    }

    for question in &facts.open_questions {
        findings.ask(question.item(), format!("The agent asks: {}", question.text));
    }
}
