//! Tells a report's format from its content.

use super::{dotnet, go, jest, json, junit, libtest, tap};

#[derive(Clone, Copy)]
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

/// The first line that opens a report decides, because what follows may quote any other format
/// in a failure message. Lines that noise could also hold count only when no such line exists.
pub(super) fn format(text: &str) -> Option<Format> {
    let opened = tails(text).find_map(|(line, tail)| {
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
    });
    opened.or_else(|| {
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
