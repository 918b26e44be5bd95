//! JUnit XML. This file walks the elements; `case` knows what each runner means by them.

mod case;
mod suite;
mod xml;

use std::collections::HashSet;

use greenproof_core::report::{Report, TestName, TestResult};
use quick_xml::{
    Reader,
    events::{BytesStart, Event},
};

use self::{
    case::{Case, Note},
    suite::Suite,
};
use super::{MAX_DEPTH, ReadError, detect, namesakes::Namesakes, node, text};

/// The text from the document's first tag on, if it starts in this line.
pub(super) fn start<'a>(line: &str, tail: &'a str) -> Option<&'a str> {
    let (before, markup) = line.split_at(line.find('<')?);
    let opens = if before.trim().is_empty() {
        markup.starts_with("<?xml") || markup.contains("<testsuite")
    } else {
        // What a test wrote without a newline may stand in front, but not a quotation's opening.
        let tags = ["<?xml version=", "<testsuite name=", "<testsuites name="];
        !before.ends_with([' ', '"', '\'', '`'])
            && markup.ends_with('>')
            && tags.iter().any(|tag| markup.starts_with(tag))
    };
    opens.then(|| &tail[before.len()..])
}

/// Reads every document in the text, since `cat *.xml` gives several.
pub(super) fn read(text: &str) -> Result<Report, ReadError> {
    let mut walk = Walk::default();
    let mut next = detect::tails(text).find_map(|(line, tail)| start(line, tail));
    while let Some(document) = next {
        let mut reader = Reader::from_str(document);
        reader.config_mut().allow_dangling_amp = true;
        let outcome = walk.document(&mut reader);
        let rest = document.get(reader.buffer_position() as usize..).unwrap_or_default();
        match outcome {
            Ok(()) => next = next_document(rest),
            Err(ReadError::Malformed(cause)) => {
                let line = text[..text.len() - rest.len()].lines().count();
                return Err(ReadError::Malformed(format!("{cause} (line {line})")));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(walk.report)
}

fn next_document(text: &str) -> Option<&str> {
    let mut tags = text.match_indices('<').map(|(at, _)| &text[at..]);
    tags.find(|tag| ["<?xml", "<testsuite", "<testcase"].iter().any(|open| tag.starts_with(open)))
}

#[derive(Default)]
struct Walk {
    report: Report,
    /// The open elements, outermost first.
    open: Vec<Element>,
    suites: Vec<Suite>,
    case: Option<Case>,
    /// The JavaScript tests of this document, or of this file where each has a suite.
    namesakes: Namesakes,
    /// pytest's tests in this document.
    tried: HashSet<TestName>,
}

enum Element {
    Suite,
    Case,
    /// `<properties>` or `<tags>` in a case.
    Labels,
    /// An element whose text matters.
    Note(Note),
    Other,
}

impl Walk {
    /// Reads up to the end of the root element.
    fn document(&mut self, reader: &mut Reader<&[u8]>) -> Result<(), ReadError> {
        self.namesakes = Namesakes::default();
        self.tried.clear();
        loop {
            let event = reader.read_event().map_err(xml::malformed)?;
            match (&event, self.open.last_mut()) {
                (Event::Start(tag) | Event::Empty(tag), _) => self.start(tag)?,
                (Event::Text(text), Some(Element::Note(note))) => note.body.push_str(text),
                (Event::CData(text), Some(Element::Note(note))) => note.body.push_str(text),
                (Event::GeneralRef(name), Some(Element::Note(note))) => {
                    note.body.push_str(&crate::xml::unescape(&format!("&{};", &**name)));
                }
                (Event::Comment(comment), Some(Element::Suite)) => {
                    if let [root] = &mut self.suites[..] {
                        root.comment(comment);
                    }
                }
                (Event::Eof, _) => return Err(xml::malformed("the XML ends early")),
                _ => {}
            }
            if matches!(event, Event::End(_) | Event::Empty(_)) {
                self.end();
                if self.open.is_empty() {
                    return Ok(());
                }
            }
        }
    }

    fn start(&mut self, tag: &BytesStart) -> Result<(), ReadError> {
        if self.open.len() == MAX_DEPTH {
            return Err(ReadError::too_deep());
        }
        let element = match (self.open.last(), tag.local_name().into_inner()) {
            (_, name @ ("testsuites" | "testsuite")) if self.case.is_none() => {
                let suite = Suite::open(tag, name == "testsuites", self.suites.last())?;
                // A file that comes again is run for another project, and holds the same tests.
                if suite.describe.is_none() && node::is_script(&suite.name) {
                    self.namesakes = Namesakes::default();
                }
                self.suites.push(suite);
                Element::Suite
            }
            (None, "testcase") => return Err(xml::malformed("a test case is outside any suite")),
            (None, _) => return Err(ReadError::Unrecognised),
            (_, "testcase") if self.case.is_none() => {
                self.case = Some(Case::open(tag)?);
                Element::Case
            }
            (_, "testcase") => return Err(xml::malformed("a test case is inside another")),
            // TestLink exports cases under the same element names. They would all read as passes.
            (Some(Element::Case | Element::Suite), "node_order" | "externalid")
            | (Some(Element::Case), "summary" | "preconditions") => {
                return Err(ReadError::Unrecognised);
            }
            (Some(Element::Case), "properties" | "tags") => Element::Labels,
            (Some(Element::Case | Element::Labels), name)
            | (Some(Element::Suite), name @ ("error" | "failure")) => {
                Note::open(tag, name)?.map_or(Element::Other, Element::Note)
            }
            _ => Element::Other,
        };
        self.open.push(element);
        Ok(())
    }

    fn end(&mut self) {
        match self.open.pop() {
            Some(Element::Note(note)) => match (&mut self.case, self.suites.last()) {
                (Some(case), _) => case.add(note),
                (None, Some(suite)) => self.report.problems.push(format!(
                    "{suite} failed outside its tests: {}",
                    text::gist(&note.message().unwrap_or_default())
                )),
                (None, None) => {}
            },
            Some(Element::Case) => {
                if let (Some(case), Some(suite)) = (self.case.take(), self.suites.last_mut()) {
                    let is_of_node = case.is_of_node(suite);
                    let mut result = case.close(suite);
                    suite.count(result.outcome);
                    if suite.name == "pytest" {
                        // Its names are unique, and pytest-rerunfailures writes a case for each
                        // try. Under xdist, other tests come between them.
                        result.flaky |= !self.tried.insert(result.test.clone());
                    } else if is_of_node || is_of_javascript(&result, suite) {
                        self.namesakes.number(&mut result);
                    }
                    self.report.results.push(result);
                }
            }
            Some(Element::Suite) => {
                if let Some(suite) = self.suites.pop() {
                    self.report.warnings.extend(suite.close(self.suites.last_mut()));
                }
            }
            Some(Element::Labels | Element::Other) | None => {}
        }
    }
}

/// Other runners repeat a case for a retry or a second failure, and not for a second test.
fn is_of_javascript(result: &TestResult, suite: &Suite) -> bool {
    node::is_script(&result.test.file) || suite.name == "Mocha Tests"
}
