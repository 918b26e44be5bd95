//! Our own JSON, which has the fields of `case.create_batch` and `case.get`.

use std::collections::BTreeMap;

use greenproof_core::{
    id::{CaseId, StoryId},
    spec::{Case, Execution, Level, Step},
};
use serde::{Deserialize, Serialize, de::IgnoredAny};

use super::{
    FileError,
    draft::{self, Draft, Drafts},
};

#[derive(Serialize, Deserialize)]
struct File {
    #[serde(skip_serializing)]
    story: Option<StoryId>,
    #[serde(skip_serializing)]
    folder: Option<String>,
    cases: Vec<Entry>,
    #[serde(flatten, skip_serializing)]
    rest: BTreeMap<String, IgnoredAny>,
}

/// A [`File`] that takes no memory.
#[derive(Deserialize)]
struct Skimmed {
    cases: Vec<IgnoredAny>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    id: Option<CaseId>,
    story: Option<StoryId>,
    folder: Option<String>,
    title: String,
    preconditions: Option<String>,
    steps: Option<Vec<Step>>,
    execution: Option<Execution>,
    priority: Option<Level>,
    tags: Option<Vec<String>>,
    test_ids: Option<Vec<String>>,
    #[serde(flatten, skip_serializing)]
    rest: BTreeMap<String, IgnoredAny>,
}

pub(super) fn opens(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with('{')
        || text.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', ']']))
}

pub(super) fn read(text: &str) -> Result<Drafts, FileError> {
    let is_list = text.trim_start().starts_with('[');
    // Each case takes two bytes at least.
    if text.len() > 2 * draft::MAX_CASES {
        let skimmed = if is_list {
            serde_json::from_str(text).map(|cases| Skimmed { cases })
        } else {
            serde_json::from_str(text)
        };
        draft::check_count(skimmed.map_or(0, |file: Skimmed| file.cases.len()))?;
    }
    let file =
        if is_list { serde_json::from_str(text).map(of) } else { serde_json::from_str(text) };
    let file: File = file.map_err(|error| {
        let cause = crate::report::text::gist(&error.to_string());
        let hint = "Give it the shape of a JSON export: {\"cases\": [{\"title\": \"…\"}]}.";
        FileError::new(format!("the JSON cannot be read: {cause}"), hint)
    })?;
    let mut drafts = Drafts::default();
    file.rest.keys().for_each(|name| drafts.unread(name));
    for (entry, number) in file.cases.into_iter().zip(1..) {
        entry.rest.keys().for_each(|name| drafts.unread(name));
        drafts.add(Draft {
            place: format!("case {number}"),
            key: None,
            id: entry.id,
            story: entry.story.or(file.story),
            folder: entry.folder.or_else(|| file.folder.clone()),
            title: entry.title,
            preconditions: entry.preconditions,
            steps: entry.steps,
            execution: entry.execution,
            priority: entry.priority,
            tags: entry.tags,
            test_ids: entry.test_ids,
        })?;
    }
    Ok(drafts)
}

pub(super) fn write(cases: &[Case]) -> Result<Vec<u8>, FileError> {
    let entry = |case: Case| Entry {
        id: Some(case.id),
        story: case.story,
        folder: Some(case.folder.to_string()),
        title: case.title,
        preconditions: Some(case.preconditions),
        steps: Some(case.steps),
        execution: Some(case.execution),
        priority: Some(case.priority),
        tags: Some(case.tags),
        test_ids: Some(case.test_ids),
        rest: BTreeMap::new(),
    };
    let file = of(cases.iter().cloned().map(entry).collect());
    let json = serde_json::to_string_pretty(&file).map_err(FileError::unwritten)?;
    Ok((json + "\n").into_bytes())
}

fn of(cases: Vec<Entry>) -> File {
    File { story: None, folder: None, cases, rest: BTreeMap::new() }
}
