//! Reviews.

use greenproof_api::ops::Review;
use greenproof_core::review::ReviewStatus;

use crate::ui::{Span, bad, faint, good, say, strong, wary};

pub fn review_list(reviews: &[Review]) {
    for review in reviews {
        let mut codes: Vec<_> =
            review.reasons.iter().map(|reason| reason.code.to_string()).collect();
        codes.dedup();
        say!(
            strong(format!("{:>4}", review.id)),
            "  ",
            review.subject,
            "  ",
            wary(codes.join(", "))
        );
    }
    say!(faint("See one with `greenproof review show N`."));
}

pub fn review(review: &Review) {
    let Review { id, subject, status, .. } = review;
    say!(strong(format!("Review {id}")), " of ", subject, ": ", status);
    if let Some((person, time)) = review.decided_by.as_ref().zip(review.decided_at) {
        say!("By ", person, " at ", time, ". ", review.note.as_deref().unwrap_or_default());
    }
    for reason in &review.reasons {
        say!("\n", wary(reason.code), ": ", &reason.message);
        for line in reason.diff.iter().flat_map(|diff| diff.lines()) {
            let line = match line.chars().next() {
                Some('+') => good(line),
                Some('-') => bad(line),
                Some('@') => faint(line),
                _ => Span::from(line),
            };
            say!("  ", line);
        }
    }
    if *status == ReviewStatus::Pending {
        say!(
            "\n",
            faint(format!(
                "Decide with `greenproof review approve {id}` or `greenproof review reject {id}`."
            ))
        );
    }
}
