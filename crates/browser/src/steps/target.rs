//! How a sentence names an element: `the second "Delete" button`, `the field labelled "Name"`.

use std::fmt;

use super::sentence::Sentence;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    pub kind: Kind,
    pub name: Option<String>,
    pub position: Option<Position>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// From 0.
    Nth(usize),
    Last,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The sentence has no noun.
    Any,
    Text,
    Button,
    Link,
    Field,
    Username,
    Password,
    File,
    Checkbox,
    Radio,
    Select,
    Option,
    Tab,
    MenuItem,
    Heading,
    Image,
    Alert,
    Row,
    Item,
    Dialog,
    Form,
    Table,
    List,
    Menu,
    Section,
    Navigation,
    Header,
    Footer,
    Main,
    Sidebar,
}

/// The first noun of a kind is the one for messages.
const NOUNS: [(Kind, &str); 30] = [
    (Kind::Any, "element"),
    (Kind::Text, "text|message|error|error message|success message|warning|label|word|words"),
    (Kind::Button, "button|icon"),
    (Kind::Link, "link|filter"),
    (Kind::Field, "field|input|input field|text field|box|text box|textbox|textarea|text area"),
    (Kind::Username, "field for the user's name"),
    (Kind::Password, "field for the password"),
    (Kind::File, "file field|file input"),
    (Kind::Checkbox, "checkbox|check box|tick box|toggle|switch"),
    (Kind::Radio, "radio button|radio"),
    (Kind::Select, "dropdown|drop-down|drop down|dropdown list|select|select box|combobox"),
    (Kind::Option, "option"),
    (Kind::Tab, "tab"),
    (Kind::MenuItem, "menu item"),
    (Kind::Heading, "heading|headline|page heading"),
    (Kind::Image, "image|picture|logo"),
    (Kind::Alert, "alert|notification|toast"),
    (Kind::Row, "row|table row|line"),
    (Kind::Item, "item|list item|entry|card|todo|task"),
    (Kind::Dialog, "dialog|modal|popup|pop-up|modal dialog"),
    (Kind::Form, "form"),
    (Kind::Table, "table|grid"),
    (Kind::List, "list"),
    (Kind::Menu, "menu"),
    (Kind::Section, "section|panel|region|area|group|fieldset"),
    (Kind::Navigation, "navigation|nav|navigation bar|navbar"),
    (Kind::Header, "header"),
    (Kind::Footer, "footer"),
    (Kind::Main, "main content"),
    (Kind::Sidebar, "sidebar"),
];
const ORDINALS: [&str; 10] =
    ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"];
const LINKS: &str = "|named|called|labelled|labeled|titled|for|with|to|containing|saying|that says|\
                     that contain|with text|with the text|with the label|with the name";
/// Words that make a phrase a description, where a name without quotes was expected.
const NOT_IN_NAMES: [&str; 9] = ["the", "a", "an", "that", "which", "no", "any", "all", "every"];

impl Kind {
    pub(crate) fn of(noun: &str) -> Option<Self> {
        let is_it = |nouns: &str| nouns.split('|').any(|known| known.eq_ignore_ascii_case(noun));
        NOUNS.iter().find(|(_, nouns)| is_it(nouns)).map(|(kind, _)| *kind)
    }

    pub(crate) fn is_row(self) -> bool {
        matches!(self, Self::Row | Self::Item)
    }

    /// A part of a page that holds other things.
    pub(crate) fn is_container(self) -> bool {
        use Kind::*;
        matches!(self, Alert | Row | Item | Dialog | Form | Table | List | Menu | Section)
            || matches!(self, Navigation | Header | Footer | Main | Sidebar)
    }
}

impl Target {
    pub fn new(kind: Kind, name: Option<&str>) -> Self {
        Self { kind, name: name.map(str::to_owned), position: None }
    }

    /// Of this kind, if the sentence named none.
    pub(crate) fn or(&self, kind: Kind) -> Self {
        Self { kind: if self.kind == Kind::Any { kind } else { self.kind }, ..self.clone() }
    }

    pub(super) fn read(phrase: &str, sentence: &Sentence) -> Option<Self> {
        let words: Vec<_> = phrase.split_whitespace().collect();
        let words = match words.as_slice() {
            [first, rest @ ..] if is_article(first) => rest,
            all => all,
        };
        let (first, rest) = words.split_first()?;
        // `the first name field` has no position.
        let counts = rest.iter().any(|word| word.starts_with('"'))
            || Kind::of(&rest.join(" ")).is_some()
            || (!is_capital(first) && rest.first().is_some_and(|word| is_capital(word)));
        match position(first).filter(|_| counts) {
            Some(position) => Some(Self { position: Some(position), ..named(rest, sentence)? }),
            None => named(words, sentence),
        }
    }
}

fn named(words: &[&str], sentence: &Sentence) -> Option<Target> {
    let noun = |words: &[&str]| Kind::of(&words.join(" "));
    if let Some(at) = words.iter().position(|word| word.starts_with('"')) {
        let name = sentence.quoted(words[at]).filter(|name| !name.trim().is_empty())?;
        let is_link = |words: &[&str]| LINKS.split('|').any(|link| words.join(" ") == link);
        let kind = match (&words[..at], &words[at + 1..]) {
            ([], []) => Kind::Any,
            ([], after) => noun(after)?,
            (before, []) => {
                (1..=at).find_map(|end| noun(&before[..end]).filter(|_| is_link(&before[end..])))?
            }
            _ => return None,
        };
        return Some(Target::new(kind, Some(name)));
    }
    if words.len() > 7 || words.iter().any(|word| NOT_IN_NAMES.contains(word)) {
        return None;
    }
    match (0..words.len()).find_map(|at| Some((noun(&words[at..])?, &words[..at]))) {
        // `an error message` describes text, and does not quote it.
        Some((Kind::Text | Kind::Any, _)) => None,
        Some((kind, [])) => Some(Target::new(kind, None)),
        Some((kind, name)) => Some(Target::new(kind, Some(&name.join(" ")))),
        None => is_capital(words.first()?).then(|| Target::new(Kind::Any, Some(&words.join(" ")))),
    }
}

fn position(word: &str) -> Option<Position> {
    let word = word.to_lowercase();
    let number =
        ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end)?.parse().ok());
    let index = ORDINALS.iter().position(|ordinal| *ordinal == word);
    let index = index.or(number.and_then(|number: u16| usize::from(number).checked_sub(1)));
    index.map(Position::Nth).or((word == "last").then_some(Position::Last))
}

pub(super) fn is_article(word: &str) -> bool {
    ["the", "a", "an", "my", "its"].iter().any(|article| article.eq_ignore_ascii_case(word))
}

pub(super) fn is_capital(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nouns =
            NOUNS.iter().find(|(kind, _)| *kind == self.kind).map_or("", |(_, nouns)| nouns);
        match self.position {
            Some(Position::Last) => write!(f, "last ")?,
            Some(Position::Nth(index)) => match ORDINALS.get(index) {
                Some(ordinal) => write!(f, "{ordinal} ")?,
                None => write!(f, "no. {} ", index + 1)?,
            },
            None => {}
        }
        f.write_str(nouns.split('|').next().unwrap_or_default())?;
        self.name.as_ref().map_or(Ok(()), |name| write!(f, " {name:?}"))
    }
}
