//! Reports that are one JSON value, told apart by their keys in whatever order they come.

mod ctrf;
mod cucumber;
mod playwright;

use greenproof_core::report::Report;
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::Deserializer;

use super::{ReadError, detect, text};

/// How much of a value is searched for the keys that tell its format.
const HEAD_BYTES: usize = 16 * 1024;

/// Adds the value at the start of the text to the report, and gives its length.
type Reader = fn(&str, &mut Report) -> Result<usize, ReadError>;

/// The reader for the value that starts this line.
pub(super) fn start(line: &str, tail: &str) -> Option<Reader> {
    if !line.starts_with(['{', '[']) {
        return None;
    }
    let head = &tail[..tail.floor_char_boundary(HEAD_BYTES)];
    let is_list = head.starts_with('[');
    let object = head.strip_prefix('[').unwrap_or(head).trim_start();
    object.strip_prefix('{')?.trim_start().strip_prefix('"')?;
    // A line of a JSON log must not be judged by the keys of what follows it.
    let mut values = Deserializer::from_str(head).into_iter::<IgnoredAny>();
    let head = if let Some(Ok(_)) = values.next() { &head[..values.byte_offset()] } else { head };
    let has = |keys: &[&str]| keys.iter().all(|key| head.contains(&format!("\"{key}\"")));
    if is_list {
        has(&["elements", "keyword"]).then_some(|json, to| add(json, to, cucumber::add))
    } else if has(&["config", "rootDir", "projects"]) || has(&["suites", "specs"]) {
        Some(|json, to| add(json, to, playwright::add))
    } else if has(&["reportFormat", "CTRF"]) || has(&["results", "summary", "tests"]) {
        Some(|json, to| add(json, to, ctrf::add))
    } else {
        None
    }
}

/// Reads every report in the text, since each shard or package writes its own.
pub(super) fn read(mut text: &str) -> Result<Report, ReadError> {
    let mut report = Report::default();
    while let Some((reader, json)) =
        detect::tails(text).find_map(|(line, tail)| Some((start(line, tail)?, tail)))
    {
        text = &json[reader(json, &mut report)?..];
    }
    Ok(report)
}

/// Reads the value at the start of the text with `translate`, and gives its length.
pub(super) fn add<T: DeserializeOwned>(
    json: &str,
    report: &mut Report,
    translate: fn(T, &mut Report),
) -> Result<usize, ReadError> {
    let mut values = Deserializer::from_str(json).into_iter::<T>();
    match values.next() {
        Some(Ok(value)) => translate(value, report),
        Some(Err(error)) if !error.is_eof() => {
            return Err(ReadError::Malformed(text::gist(&error.to_string())));
        }
        _ => return Err(ReadError::Malformed("the JSON ends early".into())),
    }
    Ok(values.byte_offset())
}

/// What one writer gives as a text and another as a list of texts.
#[derive(Deserialize)]
#[serde(untagged)]
enum Texts {
    One(String),
    Many(Vec<String>),
}

impl Texts {
    fn join(texts: Option<&Self>, between: &str) -> String {
        match texts {
            Some(Self::One(text)) => text.clone(),
            Some(Self::Many(texts)) => texts.join(between),
            None => String::new(),
        }
    }
}
