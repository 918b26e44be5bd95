//! Sends each request once, in order.

use greenproof_core::{flow::Category, spec::Level};
use tokio::time::Instant;

use crate::{
    http::{Step, User},
    report::{Found, Report, place_of},
};

/// Of an answer, for its JSON checks.
const KEEP_BYTES: usize = 4 << 20;

pub async fn run(steps: &[Step], mut user: User, deadline: Instant, report: &mut Report) {
    let titles: Vec<_> = steps.iter().map(|step| &step.title).collect();
    let mut out_of_time = false;
    for (index, step) in steps.iter().enumerate() {
        if out_of_time || step.needs.iter().any(|name| !user.has_captured(name)) {
            report.skip(1);
            continue;
        }
        let attempt = user.attempt(step, KEEP_BYTES, Instant::now(), deadline).await;
        for (name, value) in user.credentials(steps) {
            report.mask.add(&name, &value);
        }
        let answered = attempt.was_answered();
        for fault in &attempt.faults {
            let (summary, detail) = attempt.describe(fault, &report.mask);
            report.issue(Found {
                category: if answered { Category::FailedCheck } else { Category::FailedStep },
                severity: Level::High,
                summary: format!("{}: {summary}", step.title),
                detail,
                place: format!("{}\n{}", place_of(&titles, index), fault.sign),
                sign: String::new(),
            });
            // Only a failure ends the run, so a run that is cut short never looks clean.
            out_of_time = Instant::now() >= deadline;
        }
        report.step(&step.title, attempt.faults.is_empty(), attempt.took, None);
    }
}
