//! The step language: a sentence in, typed instructions out. It knows no page.

mod checks;
mod deeds;
mod rule;
mod sentence;
mod table;
mod target;

use greenproof_formats::gherkin;

pub(crate) use self::deeds::key;
use self::sentence::Sentence;
pub use self::target::{Kind, Position, Target};
use crate::text::clip;

/// Text in it may mention a secret as `{{NAME}}`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Instruction {
    /// The part of the page that is meant, from the outside in.
    pub within: Vec<Target>,
    pub action: Action,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    /// An empty path is the home page.
    GoTo(String),
    Reload,
    Back,
    Forward,
    WaitForLoad,
    Point(Gesture, Target),
    Fill(Target, String),
    /// An option, and the field that has it.
    Select(String, Option<Target>),
    Tick(Target, bool),
    /// A key as Playwright spells it, and where.
    Press(String, Option<Target>),
    Upload(String, Target),
    /// Accepts or dismisses the browser's own alert or confirmation.
    Answer(bool),
    /// The check holds, or does not.
    Expect(Check, bool),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Gesture {
    Click,
    DoubleClick,
    RightClick,
    Hover,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Check {
    Visible(Target),
    Count(Target, u32),
    Value(Target, Match, String),
    State(Target, State),
    Title(Match, String),
    Url(Match, String),
    /// The URL has this path, whatever its query.
    Path(String),
    /// A heading or the title has these words.
    Page(String),
    /// A row has all these cells.
    Row(Vec<String>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Match {
    Is,
    Contains,
    StartsWith,
    EndsWith,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Checked,
    Enabled,
    Focused,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A model may still understand it.
    #[error(
        "{0:?} is not in the step language. Say what to do or see, with names in quotes, as in: \
         I click \"Save\", I fill in \"Name\" with \"Tea\", I should see \"Saved\"."
    )]
    Unknown(String),
    #[error("{0}")]
    Invalid(String),
}

impl From<Action> for Instruction {
    fn from(action: Action) -> Self {
        Self { within: Vec::new(), action }
    }
}

/// Reads a sentence, with or without a Gherkin keyword. One with `and` gives several instructions.
pub fn parse(sentence: &str) -> Result<Vec<Instruction>, Error> {
    Sentence::read(sentence, None)?.instructions().ok_or_else(|| unknown(sentence))
}

/// Reads a step with its table or doc string.
pub fn parse_step(step: &gherkin::Step) -> Result<Vec<Instruction>, Error> {
    let long_text = step.doc_string.as_ref().map(|text| text.content.as_str());
    let mut sentence = Sentence::read(&step.text, long_text)?;
    sentence.is_outcome |= step.kind == Some(gherkin::Kind::Then);
    let instructions = match step.table.as_slice() {
        [] => sentence.instructions(),
        rows => table::instructions(&sentence, rows)?,
    };
    instructions.ok_or_else(|| unknown(&step.text))
}

fn unknown(sentence: &str) -> Error {
    Error::Unknown(clip(sentence, 200))
}
