//! Gherkin: a case for each scenario, and for each row of an outline's examples.

mod dialect;
mod own;
mod parse;

use greenproof_core::spec::{Execution, Step};

pub(super) use self::own::write;
use self::{
    dialect::{Dialect, Heading},
    parse::{Block, Line},
};
use super::{
    FileError,
    draft::{self, Draft, Drafts, MAX_PROSE},
    imported::append,
};

/// The text starts as a feature does.
pub(super) fn opens(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(['#', '@']));
    parse::language(text).is_some()
        || Dialect::new("en").zip(first).is_some_and(|(mut en, line)| en.heading(line).is_some())
}

pub(super) fn suggests(text: &str) -> bool {
    text.lines().any(|line| line.trim_start().starts_with("Scenario:"))
        || text.lines().any(|line| line.trim_start().starts_with("Scenario Outline:"))
}

/// What a feature or a rule gives to its scenarios.
#[derive(Clone, Default)]
struct Scope<'a> {
    folder: String,
    tags: Vec<&'a str>,
    background: String,
}

pub(super) fn read(text: &str) -> Result<Drafts, FileError> {
    let blocks = parse::blocks(text)?;
    let mut drafts = Drafts::default();
    let (mut feature, mut scope) = (None, Scope::default());
    for (at, block) in blocks.iter().enumerate() {
        if block.heading != Heading::Scenario && !block.description.is_empty() {
            drafts.unread(&format!("the description below line {}", block.line));
        }
        match block.heading {
            Heading::Feature | Heading::Rule => {
                if block.heading == Heading::Rule {
                    scope = feature.get_or_insert(scope).clone();
                }
                scope.folder = draft::subfolder(&scope.folder, block.name);
                scope.tags.extend(&block.tags);
            }
            Heading::Background => {
                block
                    .steps
                    .iter()
                    .for_each(|line| append(&mut scope.background, "\n", line.text.trim()));
            }
            Heading::Scenario => {
                let examples =
                    blocks[at + 1..].iter().take_while(|b| b.heading == Heading::Examples);
                scenario(block, &examples.collect::<Vec<_>>(), &scope, &mut drafts)?;
            }
            Heading::Examples => {}
        }
    }
    Ok(drafts)
}

fn scenario(
    block: &Block,
    examples: &[&Block],
    scope: &Scope,
    drafts: &mut Drafts,
) -> Result<(), FileError> {
    let place = format!("the scenario in line {}", block.line);
    let mut rows = Vec::new();
    for examples in examples {
        if let Some((names, body)) = examples.rows.split_first() {
            rows.extend(body.iter().map(|values| (&examples.tags[..], &names[..], &values[..])));
        }
    }
    if examples.is_empty() {
        rows.push((&[], &[], &[]));
    } else if rows.is_empty() {
        drafts.warn(&format!("Not read: {place}, whose examples have no rows."));
    }
    for (tags, names, values) in &rows {
        let fill = |text: &str| fill(text, names, values);
        let lines: Vec<_> =
            block.steps.iter().map(|line| Line { text: fill(&line.text), ..*line }).collect();
        let first_line = block.steps.first().and_then(|line| line.text.lines().next());
        let name =
            if block.name.is_empty() { first_line.unwrap_or(block.keyword) } else { block.name };
        let mut title = fill(name);
        if rows.len() > 1 && title == name {
            title = format!("{name} ({:.200})", values.join(", "));
        }
        let tags: Vec<_> =
            [&scope.tags[..], &block.tags, tags].concat().into_iter().map(String::from).collect();
        let manual = tags.iter().any(|tag| tag.eq_ignore_ascii_case("manual"));
        let mut draft = Draft {
            place: place.clone(),
            folder: Some(scope.folder.clone()),
            title,
            preconditions: Some(scope.background.clone()),
            steps: Some(steps(&lines)),
            execution: Some(if manual { Execution::Manual } else { Execution::Automated }),
            tags: Some(tags),
            ..Draft::default()
        };
        own::read(block, &lines, &mut draft, drafts)
            .map_err(|error| draft::wrong(&place, error))?;
        if rows.len() > 1 {
            // An exported case that was made an outline is several new ones.
            draft.id = None;
        }
        draft.note("Description", &block.description);
        drafts.add(draft)?;
    }
    Ok(())
}

/// Puts each value in place of its `<name>`.
fn fill(text: &str, names: &[String], values: &[String]) -> String {
    let mut pieces = text.split('<');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let mut columns = names.iter().zip(values);
        let found = columns.find_map(|(name, value)| {
            Some([value.as_str(), piece.strip_prefix(name)?.strip_prefix('>')?])
        });
        // What is too long is refused later, and need not grow further.
        filled.extend(found.filter(|_| filled.len() <= 4 * MAX_PROSE).unwrap_or(["<", piece]));
    }
    filled
}

/// Each line is an action, but for outcomes, which are what the action before them expects.
fn steps(lines: &[Line]) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for Line { text, is_outcome } in lines {
        let text = text.trim_end();
        match steps.last_mut() {
            Some(last) if *is_outcome => append(&mut last.expected, "\n", text),
            None if *is_outcome => steps.push(draft::step("", "", text)),
            _ => steps.push(draft::step(text, "", "")),
        }
    }
    steps
}

/// The steps of a text that is the body of one scenario. Its examples are kept as a note.
pub(super) fn script(text: &str, draft: &mut Draft) -> Option<Vec<Step>> {
    let feature = format!("Feature: x\nScenario: x\n{text}");
    let blocks = parse::blocks(&feature).ok()?;
    let [_, scenario, examples @ ..] = &blocks[..] else { return None };
    let is_body = examples.iter().all(|block| block.heading == Heading::Examples);
    if !is_body || scenario.steps.is_empty() || !scenario.description.is_empty() {
        return None;
    }
    if let Some(first) = examples.first() {
        let table: Vec<_> = feature.lines().skip(first.line).map(str::trim).collect();
        draft.note("Examples", &table.join("\n"));
    }
    Some(steps(&scenario.steps))
}
