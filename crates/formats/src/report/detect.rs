//! Tells a report's format from its content.

use super::{dotnet, go, jest, json, junit, libtest, tap};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Junit,
    Tap,
    Libtest,
    Go,
    Jest,
    /// TRX, NUnit or xUnit.net.
    Dotnet,
    /// CTRF, Cucumber or Playwright.
    Json,
}

/// The text, cut where one runner's report has ended and another's starts. Empty if it holds none.
pub(super) fn parts(mut text: &str) -> Vec<(Format, &str)> {
    let mut parts = Vec::new();
    let mut next = format(text);
    while let Some(format) = next {
        // Up to its last line, a report may quote any other in a failure's message.
        let lines = tails(text).filter(|(line, tail)| is_own_line(format, line, tail));
        let after = lines.last().and_then(|(_, tail)| tail.split_once('\n'));
        let rest = after.map_or("", |(_, rest)| rest);
        next = opened_format(rest).filter(|next| *next != format);
        let end = if next.is_some() { text.len() - rest.len() } else { text.len() };
        parts.push((format, &text[..end]));
        text = &text[end..];
    }
    parts
}

/// Whether a report of this format may end with the line.
fn is_own_line(format: Format, line: &str, tail: &str) -> bool {
    let closes =
        |names: &[&str]| line.contains("</") && names.iter().any(|name| line.contains(name));
    match format {
        Format::Junit => closes(&["</testsuite"]),
        Format::Dotnet => closes(&["</TestRun>", "</test-run>", "</test-results>", "</assembl"]),
        Format::Tap => tap::suggests(line) || line == "  ...",
        Format::Libtest => line.starts_with("test result: "),
        Format::Go => go::is_event(line),
        Format::Jest => line == "}" || jest::start(line, tail).is_some(),
        Format::Json => matches!(line, "}" | "]") || json::start(line, tail).is_some(),
    }
}

/// The format of the first line that opens a report.
fn opened_format(text: &str) -> Option<Format> {
    tails(text).find_map(|(line, tail)| {
        if go::is_event(line) {
            Some(Format::Go)
        } else if dotnet::start(line, tail).is_some() {
            Some(Format::Dotnet)
        } else if junit::start(line, tail).is_some() {
            Some(Format::Junit)
        } else if jest::start(line, tail).is_some() {
            Some(Format::Jest)
        } else if json::start(line, tail).is_some() {
            Some(Format::Json)
        } else if tap::opens(line) {
            Some(Format::Tap)
        } else {
            libtest::opens(line).then_some(Format::Libtest)
        }
    })
}

/// Lines that noise could also hold count only when no line opens a report.
fn format(text: &str) -> Option<Format> {
    opened_format(text).or_else(|| {
        text.lines().find_map(|line| {
            if tap::suggests(line) {
                Some(Format::Tap)
            } else if libtest::suggests(line) {
                Some(Format::Libtest)
            } else {
                go::unbuilt_package(line).map(|_| Format::Go)
            }
        })
    })
}

/// Each line, with the text from that line's start to the end.
pub(super) fn tails(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split_inclusive('\n').scan(text, |rest, line| {
        let tail = *rest;
        *rest = &tail[line.len()..];
        Some((line.trim_end(), tail))
    })
}
