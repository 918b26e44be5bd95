//! The XML reports of .NET, which name a test alike whichever of them a runner writes.

mod nunit;
mod trx;
mod xunit;

use greenproof_core::report::{Outcome, Report, TestName, TestResult};

use super::{ReadError, detect, text};
use crate::xml::{self, Element, XmlError};

type Reader = fn(&Element, &mut Report);

/// The reader for the document that starts in this line.
pub(super) fn start(line: &str, tail: &str) -> Option<Reader> {
    if !line.trim_start().starts_with('<') {
        return None;
    }
    match xml::root_name(tail)? {
        "TestRun" => Some(trx::read),
        "test-run" | "test-results" => Some(nunit::read),
        "assemblies" | "assembly" => Some(xunit::read),
        _ => None,
    }
}

/// Reads every document in the text, since each test project writes its own.
pub(super) fn read(text: &str) -> Result<Report, ReadError> {
    // `cat` leaves the byte order mark of each later file in place.
    let text = &text.replace('\u{feff}', "");
    let mut report = Report::default();
    let mut end = 0;
    while let Some((reader, tail)) =
        detect::tails(&text[end..]).find_map(|(line, tail)| Some((start(line, tail)?, tail)))
    {
        let root;
        (root, end) = xml::parse(text, text.len() - tail.len()).map_err(|error| match error {
            XmlError::Malformed { .. } => ReadError::Malformed(text::gist(&error.to_string())),
            XmlError::TooLarge => ReadError::TooLarge(error.to_string()),
        })?;
        reader(&root, &mut report);
    }
    Ok(report)
}

/// `shown` is the display name, which may start with the class or be any text at all.
fn result(class: &str, shown: &str, method: &str, outcome: Outcome) -> TestResult {
    let own = |name: &str| {
        let rest = name.strip_prefix(class).and_then(|rest| rest.strip_prefix('.'));
        text::name(rest.unwrap_or(name))
    };
    let (name, method) = (own(if shown.is_empty() { method } else { shown }), own(method));
    // A display name hides the method's name, which may hold a case id.
    let labels = if name.contains(&method) { Vec::new() } else { vec![method] };
    let test = TestName { file: String::new(), class: text::holder(class), name };
    TestResult { labels, ..TestResult::new(test, outcome) }
}

/// From the `failure` or `reason` child that NUnit and xUnit.net both write.
fn message(element: &Element) -> Option<String> {
    match element.first("failure") {
        Some(failure) => text::message(failure.text_of("message"), failure.text_of("stack-trace")),
        None => text::message(element.text_of("reason/message"), element.text_of("reason")),
    }
}

fn failed_outside(holder: &str, element: &Element) -> String {
    let cause = text::gist(&message(element).unwrap_or_default());
    format!("{} failed outside its tests: {cause}", text::holder(holder))
}

/// Older runners write the decimal mark of their locale, and none groups thousands.
fn duration(seconds: &str) -> Option<u32> {
    text::millis(seconds.replace(',', ".").trim().parse::<f64>().ok()? * 1000.0)
}

fn labels<S: AsRef<str>>(values: impl IntoIterator<Item = S>) -> impl Iterator<Item = String> {
    values.into_iter().map(|value| text::name(value.as_ref())).filter(|label| !label.is_empty())
}
