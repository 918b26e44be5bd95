//! A step with a table: fields to fill, values to expect, or texts and rows to see.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    Action, Check, Error, Instruction, Kind, Match, Target, rule,
    sentence::{Sentence, without},
};

static WORDING: LazyLock<Regex> = LazyLock::new(|| {
    rule::compile(
        "^(?:(?P<fill>fills?(?: in| out)?|enters?|completes?)(?: (?P<form>.*form.*?))??\
         |sees?|there be|(?P<part>.+?) (?:contain|shows?|have|lists?|displays?))\
         (?: with| as follows)?(?: the following| these| this| the)?\
         (?: (?P<noun>fields|values|details|data|rows?|texts?|items|entries|table|todos|links|buttons))?$",
    )
});

pub(super) fn instructions(
    sentence: &Sentence,
    table: &[Vec<String>],
) -> Result<Option<Vec<Instruction>>, Error> {
    let scopes = sentence.scopes(&sentence.words);
    let (clause, holds) = without(&sentence.words, &scopes);
    let Some(wording) = WORDING.captures(&clause) else { return Ok(None) };
    let mut within: Vec<_> = scopes.into_iter().rev().map(|(_, scope)| scope).collect();
    let part = wording.name("form").or(wording.name("part")).map(|part| part.as_str());
    if let Some(phrase) = part.filter(|phrase| !phrase.eq_ignore_ascii_case("the page")) {
        let part = Target::read(phrase, sentence).filter(|part| part.kind.is_container());
        let Some(part) = part else { return Ok(None) };
        within.push(part);
    }
    let noun = wording.name("noun").map_or(String::new(), |noun| noun.as_str().to_lowercase());
    let is_form = within.last().is_some_and(|part| part.kind == Kind::Form);
    // `the form` is whichever has these fields.
    within.retain(|part| *part != Target::new(Kind::Form, None));

    let rows: Vec<_> = table.iter().filter(|row| row.iter().any(|cell| !cell.is_empty())).collect();
    let field = |name: &str| Target::new(Kind::Field, Some(name));
    let actions: Vec<_> = if wording.name("fill").is_some() {
        if !holds {
            return Ok(None);
        }
        pairs(&rows)?
            .into_iter()
            .map(|(name, value)| Action::Fill(field(name), value.into()))
            .collect()
    } else if is_form || matches!(&*noun, "values" | "fields") {
        let check =
            |(name, value): (&str, &str)| Check::Value(field(name), Match::Is, value.into());
        pairs(&rows)?.into_iter().map(|pair| Action::Expect(check(pair), holds)).collect()
    } else {
        let kind = Kind::of(noun.trim_end_matches('s')).filter(|kind| *kind != Kind::Table);
        let check = |row: &&Vec<String>| match row.as_slice() {
            [text] => Check::Visible(Target::new(kind.unwrap_or(Kind::Text), Some(text))),
            cells => Check::Row(cells.iter().filter(|cell| !cell.is_empty()).cloned().collect()),
        };
        rows.iter().map(|row| Action::Expect(check(row), holds)).collect()
    };
    if actions.is_empty() {
        return Err(Error::Invalid("The step's table has no values.".into()));
    }
    Ok(Some(
        actions.into_iter().map(|action| Instruction { within: within.clone(), action }).collect(),
    ))
}

/// Fields with their values: a row for each, or a row of names above one of values.
fn pairs<'a>(rows: &[&'a Vec<String>]) -> Result<Vec<(&'a str, &'a str)>, Error> {
    let pairs: Vec<_> = match rows {
        [names, values] if names.len() != 2 => {
            names.iter().zip(*values).map(|(name, value)| (&**name, &**value)).collect()
        }
        _ => (rows.iter())
            .map(|row| match row.as_slice() {
                [name, value] => Ok((&**name, &**value)),
                _ => Err(Error::Invalid(
                    "A table of fields has two columns, the field and its value, \
                     or two rows, the fields and their values."
                        .into(),
                )),
            })
            .collect::<Result<_, _>>()?,
    };
    if pairs.iter().any(|(name, _)| name.is_empty()) {
        return Err(Error::Invalid("A value in the step's table has no field.".into()));
    }
    let is_header = |(name, value): &(&str, &str)| {
        matches!(&*name.to_lowercase(), "field" | "label" | "name" | "key")
            && value.eq_ignore_ascii_case("value")
    };
    Ok(pairs[usize::from(pairs.first().is_some_and(is_header))..].to_vec())
}
