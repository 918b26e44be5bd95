//! A wording, and what it means.

use regex::{Captures, Regex};

use super::{Instruction, Target, sentence::Sentence};

/// In a pattern, `<t>` and `<u>` stand for phrases, and `<v>` and `<w>` for a quoted text or a number.
pub(super) type Rule = (&'static str, fn(&Parts) -> Option<Vec<Instruction>>);

pub(super) struct Rules(Vec<(Regex, Rule)>);

impl Rules {
    pub(super) fn new(rules: &[Rule]) -> Self {
        let whole = |pattern: &str| {
            let value = r#""[0-9]+"|-?[0-9][0-9.,]*"#;
            let parts = [("t", ".+?"), ("u", ".+?"), ("v", value), ("w", value)];
            let pattern = parts.iter().fold(pattern.to_owned(), |pattern, (name, part)| {
                pattern.replace(&format!("<{name}>"), &format!("(?P<{name}>{part})"))
            });
            compile(&format!("^(?:{pattern})$"))
        };
        Self(rules.iter().map(|rule| (whole(rule.0), *rule)).collect())
    }

    /// By the first rule that fits.
    pub(super) fn read(&self, clause: &str, sentence: &Sentence) -> Option<Vec<Instruction>> {
        self.0.iter().find_map(|(pattern, (_, meaning))| {
            meaning(&Parts { captures: pattern.captures(clause)?, sentence })
        })
    }
}

pub(super) fn compile(pattern: &str) -> Regex {
    Regex::new(&format!("(?i){pattern}")).expect("the step language's patterns are valid")
}

pub(super) struct Parts<'a> {
    captures: Captures<'a>,
    pub(super) sentence: &'a Sentence,
}

impl Parts<'_> {
    pub(super) fn raw(&self, name: &str) -> Option<&str> {
        self.captures.name(name).map(|part| part.as_str())
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.raw(name).is_some()
    }

    /// A quoted text, or words without any.
    pub(super) fn text(&self, name: &str) -> Option<String> {
        let raw = self.raw(name)?;
        self.sentence.quoted(raw).or((!raw.contains('"')).then_some(raw)).map(str::to_owned)
    }

    pub(super) fn target(&self) -> Option<Target> {
        Target::read(self.raw("t")?, self.sentence)
    }

    /// Some(None) if the sentence names none.
    pub(super) fn optional_target(&self) -> Option<Option<Target>> {
        if self.has("t") { self.target().map(Some) } else { Some(None) }
    }

    /// Where only a field can be meant, its name needs neither quotes nor a noun.
    pub(super) fn field(&self) -> Option<Target> {
        let phrase = self.raw("t")?;
        let is_short = phrase.split(' ').count() <= 3 && !["it", "them"].contains(&phrase);
        let noun = || Target::read(&format!("{phrase} field"), self.sentence).filter(|_| is_short);
        self.target().or_else(noun)
    }
}

pub(super) fn one(action: super::Action) -> Option<Vec<Instruction>> {
    Some(vec![action.into()])
}
