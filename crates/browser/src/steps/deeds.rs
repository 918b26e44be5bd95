//! The wordings of what a person does.

use std::sync::LazyLock;

use super::{
    Action::{self, *},
    Gesture, Instruction, Kind, Target,
    rule::{Parts, Rule, Rules, one},
    sentence::Sentence,
};

pub(super) fn read(clause: &str, sentence: &Sentence) -> Option<Vec<Instruction>> {
    static COMPILED: LazyLock<Rules> = LazyLock::new(|| Rules::new(RULES));
    COMPILED.read(clause, sentence)
}

const RULES: &[Rule] = &[
    ("(?:reload|refresh)(?:e?s)?(?: the page)?", |_| one(Reload)),
    ("(?:go(?:es)?|navigates?) back(?: to the previous page)?", |_| one(Back)),
    ("(?:go(?:es)?|navigates?) forward", |_| one(Forward)),
    ("waits? (?:for|until) the page (?:to load|loads|have loaded|be loaded)", |_| one(WaitForLoad)),
    (
        "(?:(?P<be>be (?:on|at))|(?:go(?:es)?|navigates?|browses?|returns?)(?: back)? to|\
         (?:have )?(?:open|visit|load)(?:s|ed)?) <t>",
        go_to,
    ),
    (
        "(?:(?:signs?|logs?|be signed|be logged) ?in) (?:as|with|using)(?: the)?\
         (?: user(?: ?name)?| e-?mail)? <v> (?:with|and|using)(?: the)?(?: password)? <w>",
        |p| {
            let [user, password] = [Kind::Username, Kind::Password].map(|k| Target::new(k, None));
            let enter = Press("Enter".into(), Some(password.clone()));
            let actions = [Fill(user, p.text("v")?), Fill(password, p.text("w")?), enter];
            Some(actions.map(Instruction::from).into())
        },
    ),
    ("(?:logs?|(?P<sign>signs?)) ?(?:out|off)", |p| {
        let name = if p.has("sign") { "sign out" } else { "log out" };
        one(Point(Gesture::Click, Target::new(Kind::Any, Some(name))))
    }),
    (
        "(?:(?P<yes>accepts?|confirms?)|dismiss(?:es)?|cancels?)\
         (?: it| the (?:browser )?(?:alert|confirmation|confirm|prompt|dialog)(?: dialog)?)?",
        |p| one(Answer(p.has("yes"))),
    ),
    ("(?:press(?:es)?|hits?)(?: the)? <u>(?P<key> key)?(?: (?:in|on) <t>)?", |p| {
        one(Press(key(&p.text("u")?, p.has("key"))?, p.optional_target()?))
    }),
    ("double[- ]?(?:click|tap)s?(?: on)? <t>", |p| point(Gesture::DoubleClick, p)),
    ("right[- ]?clicks?(?: on)? <t>", |p| point(Gesture::RightClick, p)),
    ("(?:hovers?|moves? the (?:mouse|pointer))(?: over| on| to)? <t>", |p| {
        point(Gesture::Hover, p)
    }),
    ("(?:clicks?|taps?|press(?:es)?|push(?:es)?|hits?|follows?)(?: on)? <t>", |p| {
        point(Gesture::Click, p)
    }),
    ("(?:opens?|selects?|chooses?|switch(?:es)? to|go(?:es)? to|expands?) <t>", |p| {
        let opens = [Kind::Tab, Kind::Link, Kind::Button, Kind::MenuItem];
        let target = p.target()?;
        let target = match target.kind {
            Kind::Menu => Target { kind: Kind::Any, ..target },
            kind => opens.contains(&kind).then_some(target)?,
        };
        one(Point(Gesture::Click, target))
    }),
    ("submits? <t>", |p| {
        let form = p.target().filter(|form| form.kind == Kind::Form)?;
        let action = Point(Gesture::Click, Target::new(Kind::Button, Some("submit")));
        Some(vec![Instruction { within: vec![form], action }])
    }),
    ("(?:deletes?|removes?) <t>", |p| {
        let row = p.target().map(|row| row.or(Kind::Item)).filter(|row| row.kind.is_row())?;
        let action = Point(Gesture::Click, Target::new(Kind::Button, Some("delete")));
        Some(vec![Instruction { within: vec![row], action }])
    }),
    (
        "(?:fills?(?: in| out)?|sets?|changes?|updates?|replaces?) <t>(?: in)? (?:with|to|as) <v>",
        |p| {
            let unnamed = matches!(p.raw("t")?, "it" | "the text" | "the value");
            one(Fill(if unnamed { any_field() } else { p.field()? }, p.text("v")?))
        },
    ),
    (
        "(?:types?|enters?|inputs?|writes?|puts?|fills?(?: in)?)(?: the (?:text|value))? <v>\
         (?: (?:in|into|in to|for|as|on) <t>)?",
        |p| one(Fill(if p.has("t") { p.field()? } else { any_field() }, p.text("v")?)),
    ),
    ("(?:types?|enters?) <t> <v>", |p| one(Fill(p.field()?, p.text("v")?))),
    ("(?:clears?|empty|empties) <t>", |p| {
        let field = p.target().filter(|field| matches!(field.kind, Kind::Any | Kind::Field))?;
        one(Fill(field, String::new()))
    }),
    ("search(?:es)? for <v>", |p| {
        let field = Target::new(Kind::Field, Some("search"));
        Some(vec![
            Fill(field.clone(), p.text("v")?).into(),
            Press("Enter".into(), Some(field)).into(),
        ])
    }),
    (
        "(?:uploads?|attach(?:es)?)(?: the| a)?(?: file)? <v>(?: (?:to|in|into|as|for|using) <t>)?",
        |p| {
            let field = if p.has("t") { p.field()? } else { any_field() };
            one(Upload(p.text("v")?, Target { kind: Kind::File, ..field }))
        },
    ),
    (
        "(?:selects?|chooses?|picks?)(?: the)?(?: option)? <v>(?: option)?(?: (?:from|in|as|for) <t>)?",
        |p| {
            let field = if p.has("t") { Some(p.field()?) } else { None };
            one(Select(p.text("v")?, field.map(|field| Target { kind: Kind::Select, ..field })))
        },
    ),
    ("(?:un-?checks?|un-?ticks?|deselects?|clears?|(?:turns?|switch(?:es)?) off) <t>", |p| {
        tick(p, false)
    }),
    (
        "(?:checks?(?: off)?|ticks?(?: off)?|selects?|chooses?|(?:turns?|switch(?:es)?) on) <t>",
        |p| tick(p, true),
    ),
    ("marks? <t> as (?:(?P<done>done|completed?)|active|incomplete|undone)", |p| {
        tick(p, p.has("done"))
    }),
];

fn any_field() -> Target {
    Target::new(Kind::Field, None)
}

fn point(gesture: Gesture, parts: &Parts) -> Option<Vec<Instruction>> {
    one(Point(gesture, parts.target()?))
}

fn tick(parts: &Parts, on: bool) -> Option<Vec<Instruction>> {
    Some(vec![on_checkbox(parts.target()?, |checkbox| Tick(checkbox, on))?])
}

/// To tick a row is to tick its checkbox.
pub(super) fn on_checkbox(
    target: Target,
    action: impl Fn(Target) -> Action,
) -> Option<Instruction> {
    match target.kind {
        Kind::Row | Kind::Item => {
            let action = action(Target::new(Kind::Checkbox, None));
            Some(Instruction { within: vec![target], action })
        }
        Kind::Checkbox | Kind::Radio => Some(action(target).into()),
        Kind::Any | Kind::Field | Kind::Option => {
            Some(action(Target { kind: Kind::Checkbox, ..target }).into())
        }
        _ => None,
    }
}

pub(super) enum Place {
    Address(String),
    Named(String),
}

/// `the home page`, `"/cart"`, `the "Cart" page`.
pub(super) fn place(phrase: &str, sentence: &Sentence) -> Option<Place> {
    let mut words: Vec<_> = phrase.split(' ').collect();
    let is_one_of = |word: &str, known: &[&str]| known.contains(&&*word.to_lowercase());
    let is_page = words.iter().any(|word| is_one_of(word, &["page", "screen"]));
    words.retain(|word| {
        !is_one_of(word, &["the", "page", "screen", "url", "path", "address", "at"])
    });
    let phrase = words.join(" ");
    let homes = ["", "home", "homepage", "start", "main", "front", "landing", "index"];
    if is_one_of(&phrase, &homes) || is_one_of(&phrase, &["app", "application", "site", "website"])
    {
        return Some(Place::Address(String::new()));
    }
    let quoted = sentence.quoted(&phrase);
    let text = quoted.or((!phrase.contains('"') && words.len() <= 3).then_some(&phrase))?;
    let is_address = text.starts_with(['/', '#', '?']) || text.contains("://");
    match (is_address, is_page, quoted) {
        (true, ..) if quoted.is_some() || words.len() == 1 => Some(Place::Address(text.into())),
        (false, false, Some(_)) if text.contains(['/', '.', ':']) => {
            Some(Place::Address(text.into()))
        }
        (false, true, _) | (false, _, Some(_)) if !text.trim().is_empty() => {
            Some(Place::Named(text.into()))
        }
        _ => None,
    }
}

fn go_to(parts: &Parts) -> Option<Vec<Instruction>> {
    if parts.has("be") && parts.sentence.is_outcome {
        return None;
    }
    one(match place(parts.raw("t")?, parts.sentence)? {
        Place::Address(path) => GoTo(path),
        Place::Named(name) => Point(Gesture::Click, Target::new(Kind::Link, Some(&name))),
    })
}

/// `ctrl+a` as `Control+a`. What could be a button's name is a key only if the sentence says so.
pub(crate) fn key(name: &str, said_key: bool) -> Option<String> {
    const KEYS: &str = "Enter Escape Tab Space Backspace ArrowUp ArrowDown ArrowLeft ArrowRight \
                        PageUp PageDown Control Shift Alt Meta";
    const ALSO_BUTTONS: &str = "Delete Home End Insert F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12";
    let is_sure = said_key || name.contains('+');
    let part = |part: &str| {
        let plain = part.to_lowercase().replace([' ', '-'], "");
        let plain = match &*plain {
            "return" => "enter",
            "esc" => "escape",
            "ctrl" => "control",
            "cmd" | "command" => "meta",
            "spacebar" => "space",
            other => other,
        };
        let arrow = plain.strip_suffix("arrow").or(is_sure.then_some(plain));
        let arrow = format!("arrow{}", arrow.unwrap_or_default());
        let mut known = KEYS.split(' ').chain(ALSO_BUTTONS.split(' ').filter(|_| is_sure));
        let found =
            known.find(|key| key.eq_ignore_ascii_case(plain) || key.eq_ignore_ascii_case(&arrow));
        found.or((is_sure && plain.chars().count() == 1).then_some(plain)).map(str::to_owned)
    };
    Some(name.split('+').map(part).collect::<Option<Vec<_>>>()?.join("+"))
}
