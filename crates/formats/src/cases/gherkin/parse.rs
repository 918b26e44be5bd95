//! Gherkin's grammar, line by line.

use super::dialect::{Dialect, Heading};
use crate::cases::{FileError, draft, imported::append};

/// A heading and all that stands below it, up to the next heading.
pub(super) struct Block<'a> {
    pub heading: Heading,
    pub line: usize,
    pub keyword: &'a str,
    pub name: &'a str,
    pub tags: Vec<&'a str>,
    /// The `# greenproof-name: value` comments above the heading.
    pub fields: Vec<(&'a str, &'a str)>,
    pub description: String,
    pub steps: Vec<Line>,
    /// The table of examples, with its header.
    pub rows: Vec<Vec<String>>,
}

/// A step as it was written, with its table or doc string on further lines.
#[derive(Clone)]
pub(super) struct Line {
    pub text: String,
    pub is_outcome: bool,
}

/// The language that a comment at the top names.
pub(super) fn language(text: &str) -> Option<&str> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let mut comments = lines.map_while(|line| line.strip_prefix('#'));
    comments.find_map(|comment| {
        let code = comment.trim_start().strip_prefix("language")?.trim_start().strip_prefix(':')?;
        Some(code.trim())
    })
}

pub(super) fn blocks(text: &str) -> Result<Vec<Block<'_>>, FileError> {
    let language = language(text).unwrap_or("en");
    let dialect = Dialect::new(language).ok_or_else(|| {
        let cause = format!("Gherkin has no language {}", crate::report::text::gist(language));
        FileError::new(cause, "Give a code such as de or pt in the `# language:` line.")
    })?;
    let mut parser = Parser {
        dialect,
        blocks: Vec::new(),
        tags: Vec::new(),
        fields: Vec::new(),
        width: None,
        quoted: false,
    };
    let mut lines = text.lines().zip(1..);
    let wrong = |number: usize, cause| draft::wrong(&format!("line {number}"), cause);
    while let Some((line, number)) = lines.next() {
        let mut rest = lines.by_ref().map(|(line, _)| line);
        parser.line(line, number, &mut rest).map_err(|cause| wrong(number, cause))?;
    }
    if !parser.tags.is_empty() {
        return Err(wrong(text.lines().count(), "the file ends after a tag"));
    }
    Ok(parser.blocks)
}

struct Parser<'a> {
    dialect: Dialect,
    blocks: Vec<Block<'a>>,
    /// These two wait for their heading.
    tags: Vec<&'a str>,
    fields: Vec<(&'a str, &'a str)>,
    /// How many cells the rows of the open table have.
    width: Option<usize>,
    /// The latest step has a doc string.
    quoted: bool,
}

type Outcome = Result<(), &'static str>;

impl<'a> Parser<'a> {
    fn line(
        &mut self,
        raw: &'a str,
        number: usize,
        rest: &mut dyn Iterator<Item = &'a str>,
    ) -> Outcome {
        let line = raw.trim();
        if line.is_empty() || line.starts_with('#') {
            let field =
                raw.trim_start().strip_prefix("# greenproof-").and_then(|f| f.split_once(':'));
            self.fields.extend(
                field.map(|(name, value)| (name, value.strip_prefix(' ').unwrap_or(value))),
            );
            return Ok(());
        }
        if line.starts_with('@') {
            let tags = line.split(" #").next().unwrap_or_default().split('@').map(str::trim);
            let before = self.tags.len();
            self.tags.extend(tags.filter(|tag| !tag.is_empty()));
            let spaced = self.tags[before..].iter().any(|tag| tag.contains(char::is_whitespace));
            return if spaced { Err("a tag holds a space") } else { Ok(()) };
        }
        let last = self.blocks.last().map(|block| block.heading);
        if let Some((heading, keyword, name)) = self.dialect.heading(line) {
            let fits = match heading {
                Heading::Feature => last.is_none(),
                Heading::Background => matches!(last, Some(Heading::Feature | Heading::Rule)),
                Heading::Examples => matches!(last, Some(Heading::Scenario | Heading::Examples)),
                Heading::Rule | Heading::Scenario => last.is_some(),
            };
            if !fits {
                return Err("this heading cannot stand here");
            }
            let (tags, fields) = (std::mem::take(&mut self.tags), std::mem::take(&mut self.fields));
            let (description, steps, rows) = Default::default();
            self.blocks.push(Block {
                heading,
                line: number,
                keyword,
                name,
                tags,
                fields,
                description,
                steps,
                rows,
            });
            self.width = None;
            return Ok(());
        }
        if !self.tags.is_empty() {
            return Err("a heading must follow a tag");
        }
        self.body(raw, rest)
    }

    fn body(&mut self, raw: &str, rest: &mut dyn Iterator<Item = &'a str>) -> Outcome {
        let line = raw.trim();
        let block = self.blocks.last_mut().ok_or("the file must start with `Feature:`")?;
        if line.starts_with('|') && (block.heading == Heading::Examples || !block.steps.is_empty())
        {
            let cells = cells(line);
            if *self.width.get_or_insert(cells.len()) != cells.len() {
                return Err("this row has not as many cells as the one above");
            }
            match block.steps.last_mut() {
                Some(step) => append(&mut step.text, "\n", line),
                None => block.rows.push(cells),
            }
            return Ok(());
        }
        let fence = ["\"\"\"", "```"].into_iter().find(|fence| line.starts_with(fence));
        if let (Some(fence), Some(step)) = (fence, block.steps.last_mut()) {
            if std::mem::replace(&mut self.quoted, true) {
                return Err("a step has a second doc string");
            }
            let indent = raw.len() - raw.trim_start().len();
            append(&mut step.text, "\n", line);
            for inner in rest {
                let spaces = inner.len() - inner.trim_start_matches([' ', '\t']).len();
                let closes = inner.trim_start().starts_with(fence);
                step.text.extend(["\n", if closes { fence } else { &inner[spaces.min(indent)..] }]);
                if closes {
                    return Ok(());
                }
            }
            return Err("this doc string is never closed");
        }
        let after_outcome = block.steps.last().is_some_and(|step| step.is_outcome);
        let takes_steps = matches!(block.heading, Heading::Scenario | Heading::Background);
        if takes_steps && let Some(is_outcome) = self.dialect.step(line, after_outcome) {
            block.steps.push(Line { text: raw.trim_start().to_owned(), is_outcome });
            (self.width, self.quoted) = (None, false);
        } else if block.steps.is_empty() && block.rows.is_empty() {
            append(&mut block.description, "\n", line);
        } else {
            return Err("it is no step, table, tag or heading");
        }
        Ok(())
    }
}

/// What stands after the last bar is no cell.
fn cells(row: &str) -> Vec<String> {
    let (mut cells, mut cell) = (Vec::new(), String::new());
    let mut chars = row.chars().skip(1);
    while let Some(c) = chars.next() {
        match c {
            '|' => {
                cells.push(cell.trim_matches(|c: char| c.is_whitespace() && c != '\n').to_owned());
                cell.clear();
            }
            '\\' => match chars.next() {
                Some('n') => cell.push('\n'),
                Some(escaped @ ('|' | '\\')) => cell.push(escaped),
                other => cell.extend(['\\'].into_iter().chain(other)),
            },
            _ => cell.push(c),
        }
    }
    cells
}
