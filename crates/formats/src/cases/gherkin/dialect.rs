//! Gherkin's keywords in some seventy languages.
//!
//! The `gherkin` crate knows them but does not show them, and its parser refuses valid tables and
//! doc strings. So it is only asked what one line is, in a feature of two or three lines.

use std::collections::HashMap;

use gherkin::{Feature, GherkinEnv, StepType};

/// More than any keyword has.
const KEYWORD_BYTES: usize = 120;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Heading {
    Feature,
    Rule,
    Background,
    Scenario,
    Examples,
}

pub(super) struct Dialect {
    language: String,
    /// The keywords of the feature and of the latest scenario or background.
    feature: String,
    scenario: String,
    headings: HashMap<String, Option<Heading>>,
    /// Step keywords so far, with whether one followed an outcome, and whether it was one.
    steps: Vec<(String, bool, bool)>,
    /// A line that states an outcome.
    then: String,
}

impl Dialect {
    pub fn new(language: &str) -> Option<Self> {
        gherkin::is_language_supported(language).then(|| Self {
            language: language.to_owned(),
            feature: String::new(),
            scenario: String::new(),
            headings: HashMap::new(),
            steps: Vec::new(),
            then: String::new(),
        })
    }

    /// The line's kind, keyword and name, if it is a heading.
    pub fn heading<'a>(&mut self, line: &'a str) -> Option<(Heading, &'a str, &'a str)> {
        let (word, name) = line.split_once(':').filter(|(word, _)| word.len() < KEYWORD_BYTES)?;
        let heading = match self.headings.get(word) {
            Some(known) => *known,
            None => self.ask(word),
        };
        // Only below a scenario is every keyword known for what it is.
        if heading.is_some() || !self.scenario.is_empty() {
            self.headings.insert(word.to_owned(), heading);
        }
        match heading? {
            Heading::Feature => word.clone_into(&mut self.feature),
            Heading::Scenario | Heading::Background => word.clone_into(&mut self.scenario),
            Heading::Rule | Heading::Examples => {}
        }
        Some((heading?, word, name.trim()))
    }

    fn ask(&self, word: &str) -> Option<Heading> {
        let Self { feature, scenario, .. } = self;
        if self.parse(&format!("{word}: x")).is_some_and(|parsed| parsed.keyword == word) {
            return Some(Heading::Feature);
        }
        let alone = self.parse(&format!("{feature}: x\n{word}: x"));
        let heading = alone.and_then(|parsed| match parsed {
            _ if parsed.background.is_some() => Some(Heading::Background),
            _ if !parsed.scenarios.is_empty() => Some(Heading::Scenario),
            _ => (!parsed.rules.is_empty()).then_some(Heading::Rule),
        });
        heading.or_else(|| {
            let below = self.parse(&format!("{feature}: x\n{scenario}: x\n{word}: x"))?;
            (!below.scenarios.first()?.examples.is_empty()).then_some(Heading::Examples)
        })
    }

    /// If the line is a step: whether it states an outcome, as `Then` does and `And` after it.
    pub fn step(&mut self, line: &str, after_outcome: bool) -> Option<bool> {
        if line.starts_with("* ") {
            return Some(after_outcome);
        }
        let mut known = self.steps.iter().filter(|(_, after, _)| *after == after_outcome);
        if let Some((.., is_outcome)) = known.find(|(keyword, ..)| line.starts_with(keyword)) {
            return Some(*is_outcome);
        }
        let Self { feature, scenario, .. } = &*self;
        let start = &line[..line.floor_char_boundary(KEYWORD_BYTES)];
        let before = if after_outcome { &self.then } else { "" };
        let parsed = self.parse(&format!("{feature}: x\n{scenario}: x\n{before}{start}"))?;
        let in_scenario = || Some(parsed.scenarios.into_iter().next()?.steps);
        let steps = parsed.background.map(|background| background.steps).or_else(in_scenario)?;
        let step = steps.into_iter().nth(usize::from(after_outcome))?;
        let is_outcome = step.ty == StepType::Then;
        if is_outcome && !after_outcome {
            self.then = format!("{start}\n");
        }
        // The crate trims some keywords, and `Andrew` is no step.
        let keyword = step.keyword.trim_end();
        let space = if line.strip_prefix(keyword)?.starts_with(' ') { " " } else { "" };
        self.steps.push((format!("{keyword}{space}"), after_outcome, is_outcome));
        Some(is_outcome)
    }

    fn parse(&self, lines: &str) -> Option<Feature> {
        // The crate looks as far ahead as a keyword is long.
        let padding = " ".repeat(16);
        Feature::parse(format!("{lines}\n{padding}\n"), GherkinEnv::new(&self.language).ok()?).ok()
    }
}
