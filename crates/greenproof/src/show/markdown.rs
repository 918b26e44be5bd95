//! Verdicts as Markdown for a pull request.

use greenproof_core::{spec::StoryKind, verdict::Verdict};

use super::verdict::proof;

/// Code hosts refuse a comment of more than about 65,000 characters.
const REASONS_SHOWN: usize = 30;

pub fn markdown(verdicts: &[Verdict], footer: &str) -> String {
    let mut lines = vec!["## Greenproof".to_owned()];
    for verdict in verdicts {
        let chore = if verdict.kind == StoryKind::Chore { " (chore)" } else { "" };
        lines.push(format!("\n### {}: `{}`{chore}\n", verdict.story, verdict.verdict));
        if !verdict.cases.is_empty() {
            lines.push("| Case | Status | Proof |\n|---|---|---|".to_owned());
            let row = |case| (case, proof(case).unwrap_or_default());
            let rows = verdict.cases.iter().map(row);
            lines.extend(rows.map(|(case, proof)| {
                format!("| {} {} | `{}` | {proof} |", case.id, text(&case.title), case.status)
            }));
            lines.push(String::new());
        }
        let reasons = verdict.reasons.iter().take(REASONS_SHOWN);
        lines.extend(
            reasons.map(|reason| format!("- `{}`: {}", reason.code, text(&reason.message))),
        );
        if verdict.reasons.len() > REASONS_SHOWN {
            lines.push(format!("- … and {} more.", verdict.reasons.len() - REASONS_SHOWN));
        }
        lines.extend(verdict.approvals.iter().map(|a| {
            format!("- Approved in review {}: `{}` {}", a.review, a.code, text(&a.subject))
        }));
    }
    lines.push(format!("\n{}\n", text(footer)));
    lines.join("\n")
}

/// Keeps users' text from being markup, a new table cell, or a mention of someone.
fn text(raw: &str) -> String {
    let mut escaped = String::new();
    for c in raw.chars() {
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '@' => escaped += "@\u{200b}",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => escaped.extend(['\\', c]),
            c if c.is_control() => escaped.push(' '),
            c => escaped.push(c),
        }
    }
    escaped
}
