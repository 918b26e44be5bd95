//! The wordings of what a person expects. `should` and `not` are gone by now.

use std::sync::LazyLock;

use super::{
    Action::Expect,
    Check, Instruction, Kind, Match, State, Target,
    deeds::{Place, on_checkbox, place},
    rule::{Parts, Rule, Rules, one},
    sentence::Sentence,
    target::is_capital,
};

pub(super) fn read(clause: &str, sentence: &Sentence) -> Option<Vec<Instruction>> {
    static COMPILED: LazyLock<Rules> = LazyLock::new(|| Rules::new(RULES));
    let leads =
        ["see that ", "sees that ", "verify that ", "check that ", "expect that ", "wait until "];
    let lead = leads.iter().find_map(|lead| clause.strip_prefix(lead));
    COMPILED.read(lead.map_or(clause, |rest| rest.trim_start_matches("I ")), sentence)
}

const RULES: &[Rule] = &[
    (
        "(?:the )?(?:(?:page|document|browser|current)(?:'s)? )?(?:(?P<title>title)|url|address|path) <u> <v>",
        |p| {
            let check = if p.has("title") { Check::Title } else { Check::Url };
            holds(check(comparison(p.raw("u")?)?, p.text("v")?))
        },
    ),
    ("the page (?:have(?: the| a)? title|be titled) <v>", |p| {
        holds(Check::Title(Match::Is, p.text("v")?))
    }),
    (
        "(?:be (?:on|at)|(?:be|gets?) (?:redirected|taken|sent)(?: back)? to|(?:lands?|stay|ends? up) on) <t>",
        |p| match place(p.raw("t")?, p.sentence)? {
            Place::Address(path) => holds(Check::Path(path)),
            Place::Named(name) => holds(Check::Page(name)),
        },
    ),
    ("sees? <t> (?P<n>once|twice|\\S+ times?)", |p| {
        holds(Check::Count(p.target()?.or(Kind::Text), number(p.raw("n")?.split(' ').next()?)?))
    }),
    ("(?:sees?|there be|waits? for|the page (?:shows?|displays?|contain|have|says?)) <t>", seen),
    (
        "<t> (?:be (?:visible|shown|displayed|present|open|listed|there)|appears?|opens?|exists?)",
        seen,
    ),
    (
        "(?:waits? for )?<t> (?:be (?:hidden|gone|closed|invisible|absent|removed)|(?:to )?(?:disappear|close)s?)",
        |p| one(Expect(Check::Visible(visible(p.raw("t")?, p.sentence)?), false)),
    ),
    ("waits? for <t> to (?:appear|be visible|load|open)", seen),
    ("<t> be (?:(?P<on>checked|ticked|selected|on|completed?|done)|unchecked|unticked|off)", |p| {
        let expect = |checkbox| Expect(Check::State(checkbox, State::Checked), p.has("on"));
        Some(vec![on_checkbox(p.target()?, expect)?])
    }),
    ("(?:waits? for )?<t> (?:to )?be (?:(?P<on>enabled)|disabled)", |p| {
        one(Expect(Check::State(p.target()?, State::Enabled), p.has("on")))
    }),
    ("<t> (?:be focused|have(?: the)? focus)", |p| {
        holds(Check::State(p.target()?, State::Focused))
    }),
    ("<t> be (?:empty|blank)", |p| {
        let target = p.target()?;
        let row = match target.kind {
            Kind::Table => Kind::Row,
            Kind::List => Kind::Item,
            _ => return value(target, Match::Is, String::new()),
        };
        inside(target, holds(Check::Count(Target::new(row, None), 0))?)
    }),
    ("<v> be selected (?:in|for|from) <t>", |p| value(p.field()?, Match::Is, p.text("v")?)),
    ("<t> have <v> selected", |p| value(p.field()?, Match::Is, p.text("v")?)),
    ("the value of <t> (?:be|equals?) <v>", |p| value(p.field()?, Match::Is, p.text("v")?)),
    ("<t> (?:(?P<part>contain)|be|equals?|shows?|have(?: the| a)? value(?: of)?) <v>", |p| {
        value(p.target()?, if p.has("part") { Match::Contains } else { Match::Is }, p.text("v")?)
    }),
    ("<t> (?:be|says?|reads?|shows?) <v>", |p| {
        let unnamed = p.target().filter(|t| t.kind == Kind::Heading && t.name.is_none())?;
        holds(Check::Visible(Target { name: Some(p.text("v")?), ..unnamed }))
    }),
    ("<u> (?:contain|have|shows?|displays?|says?) <t>", contained),
    ("<u> lists <t>", contained),
    ("<u> list <t>", contained),
];

fn contained(parts: &Parts) -> Option<Vec<Instruction>> {
    let part = Target::read(parts.raw("u")?, parts.sentence)?;
    inside(part.kind.is_container().then_some(part)?, seen(parts)?)
}

fn holds(check: Check) -> Option<Vec<Instruction>> {
    one(Expect(check, true))
}

fn inside(part: Target, mut instructions: Vec<Instruction>) -> Option<Vec<Instruction>> {
    for instruction in &mut instructions {
        instruction.within.insert(0, part.clone());
    }
    Some(instructions)
}

fn value(field: Target, how: Match, value: String) -> Option<Vec<Instruction>> {
    let has_value = matches!(field.kind, Kind::Any | Kind::Field | Kind::Select);
    holds(Check::Value(has_value.then(|| field.or(Kind::Field))?, how, value))
}

/// `3 rows`, `no "Delete" button`, `"Tea" and "Milk"`, or one thing.
fn seen(parts: &Parts) -> Option<Vec<Instruction>> {
    let (phrase, sentence) = (parts.raw("t")?, parts.sentence);
    if let Some(count) = counted(phrase, sentence) {
        return holds(count);
    }
    let (phrase, expected) =
        phrase.strip_prefix("no ").map_or((phrase, true), |rest| (rest, false));
    // `or` is clear only after `not`.
    let denied = !expected || sentence.words.iter().any(|word| word == "not");
    let list = if denied { phrase.replace(" or ", " , ") } else { phrase.to_owned() };
    let list =
        if list.contains('"') { list.replace(" and ", " , ").replace(", , ", ", ") } else { list };
    let each = list.split(" , ").map(|phrase| visible(phrase, sentence));
    each.map(|target| Some(Expect(Check::Visible(target?), expected).into())).collect()
}

/// That `the red button` is absent would hold of any page, so a denial takes no such description.
fn visible(phrase: &str, sentence: &Sentence) -> Option<Target> {
    let target = Target::read(phrase, sentence)?.or(Kind::Text);
    let denials = ["not", "no", "hidden", "gone", "closed", "invisible", "absent", "removed"];
    let denies = |word: &String| denials.contains(&&**word) || word.starts_with("disappear");
    let is_description =
        !phrase.contains('"') && target.name.as_ref().is_some_and(|n| !is_capital(n));
    (!(is_description && sentence.words.iter().any(denies))).then_some(target)
}

fn counted(phrase: &str, sentence: &Sentence) -> Option<Check> {
    let phrase = phrase.strip_prefix("exactly ").or(phrase.strip_prefix("only ")).unwrap_or(phrase);
    let (count, things) = phrase.split_once(' ')?;
    let count = number(count)?;
    let singulars = [("ies", "y"), ("es", ""), ("s", ""), ("", "")];
    let things = singulars.iter().find_map(|(plural, singular)| {
        let thing = Target::read(&format!("{}{singular}", things.strip_suffix(plural)?), sentence)?;
        // `2 completed items` is not a count of those that say "completed".
        let is_clear = thing.name.is_none() || things.contains('"');
        (is_clear && thing.position.is_none()).then_some(thing)
    })?;
    Some(match (count, &things.name) {
        (0, Some(_)) => return None,
        _ => Check::Count(things.or(Kind::Text), count),
    })
}

fn number(word: &str) -> Option<u32> {
    const WORDS: &str = "zero one two three four five six seven eight nine ten eleven twelve";
    match &*word.to_lowercase() {
        "no" => Some(0),
        "once" => Some(1),
        "twice" => Some(2),
        word => (0..)
            .zip(WORDS.split(' '))
            .find(|(_, w)| *w == word)
            .map(|(n, _)| n)
            .or(word.parse().ok()),
    }
}

fn comparison(verb: &str) -> Option<Match> {
    match &*verb.to_lowercase() {
        "be" | "equal" | "equals" | "read" | "reads" => Some(Match::Is),
        "contain" => Some(Match::Contains),
        "start with" | "starts with" | "begin with" | "begins with" => Some(Match::StartsWith),
        "end with" | "ends with" | "end in" | "ends in" => Some(Match::EndsWith),
        _ => None,
    }
}
