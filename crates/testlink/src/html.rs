//! TestLink keeps HTML, and models read and write its words. An edit of the words keeps the markup.

use std::{borrow::Cow, sync::LazyLock, time::Duration};

use greenproof_formats::cases::html_to_text;
use regex::Regex;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// Only what an editor writes is markup. `a < 1`, `<username>` and `<script>` are a tester's words.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let names = "a|abbr|address|b|big|blockquote|br|caption|center|cite|code|col|colgroup|dd|del|\
        div|dl|dt|em|figcaption|figure|font|h[1-6]|hr|i|img|ins|kbd|li|mark|o:p|ol|p|pre|q|s|samp|\
        small|span|strike|strong|sub|sup|table|tbody|td|tfoot|th|thead|tr|tt|u|ul|var|wbr";
    let space = r"[ \t\r\n]";
    let value = r#"(?:"[^"]*"|'[^']*'|[^ \t\r\n"'<>]+)"#;
    let attribute = format!("{space}+(?:[a-z0-9:_-]+{space}*={space}*{value}|nowrap|compact)");
    // A comment holds no other, or each unclosed one would be read to the end of the text.
    let comment = "<!--(?:[^<]|<[^!]|<![^-])*?-->";
    pattern(&format!("(?i){comment}|</?({names})(?:{attribute})*{space}*/?>"))
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the patterns are constant, and tested")
}

/// The words, with one space wherever tags or white space part them. Entities stay as they are.
pub fn shown(html: &str) -> String {
    let text = if html.contains('<') { MARKUP.replace_all(html, " ") } else { html.into() };
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn decoded(text: &str) -> Cow<'_, str> {
    if text.contains('&') { html_to_text(text).into() } else { text.into() }
}

/// What to store so that a field reads `wanted`. If that holds markup, it is stored as it is.
pub fn edited(stored: &str, wanted: &str) -> String {
    if wanted == stored || wanted == shown(stored) {
        return stored.to_owned();
    }
    let wanted = printable(wanted);
    if wanted.trim().is_empty() || MARKUP.is_match(&wanted) {
        return three_byte(wanted.trim());
    }
    let mut pieces = pieces(stored);
    let places: Vec<_> = (0..pieces.len()).filter(|&at| pieces[at].kind == Kind::Word).collect();
    let new = words(
        &wanted,
        if stored.contains('\n') && !MARKUP.is_match(stored) { "\n" } else { "<br />" },
    );
    let meaning = |word: &str| decoded(word).into_owned();
    let before: Vec<_> = places.iter().map(|&at| meaning(&pieces[at].text)).collect();
    let after: Vec<_> = new.iter().map(|(_, word)| meaning(word)).collect();
    // Past the deadline the words are still right, only more of them are written anew.
    let deadline = std::time::Instant::now() + Duration::from_secs(1);
    for change in capture_diff_slices_deadline(Algorithm::Myers, &before, &after, Some(deadline)) {
        let (tag, old, fresh) = change.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        let (paired, extra) = new[fresh.clone()].split_at(old.len().min(fresh.len()));
        for (number, &at) in places[old.clone()].iter().enumerate() {
            match paired.get(number) {
                Some((_, word)) => pieces[at].text = inert(word).into(),
                None => pieces[at].kind = Kind::Deleted,
            }
        }
        let extra: String =
            extra.iter().map(|(gap, word)| format!("{gap}{}", inert(word))).collect();
        match (old.end.checked_sub(1), places.first()) {
            (Some(last), _) => pieces[places[last]].text.to_mut().push_str(&extra),
            (None, Some(&first)) => {
                pieces[first].text =
                    format!("{} {}", extra.trim_start(), pieces[first].text).into();
            }
            (None, None) => return format!("{stored}{}", extra.trim_start()),
        }
    }
    joined(&pieces)
}

/// Text as TestLink can store it, in which nothing becomes markup.
pub fn inert(text: &str) -> String {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| pattern("<([a-zA-Z/!?])"));
    three_byte(&OPENING.replace_all(&printable(text), "&lt;$1"))
}

/// Without colour codes and control characters, for which TestLink refuses the whole request.
pub fn printable(text: &str) -> Cow<'_, str> {
    static CONTROLS: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"\x1b\[[0-9;?]*[a-zA-Z]|[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]")
    });
    CONTROLS.replace_all(text, "")
}

/// TestLink's tables take three bytes a character. An emoji is a database error, and its entity not.
fn three_byte(text: &str) -> String {
    let mut stored = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter.len_utf8() {
            4 => stored += &format!("&#{};", u32::from(letter)),
            _ => stored.push(letter),
        }
    }
    stored
}

struct Piece<'a> {
    kind: Kind,
    text: Cow<'a, str>,
}

#[derive(PartialEq)]
enum Kind {
    Opens(String),
    Closes(String),
    Space,
    Word,
    Deleted,
}

fn pieces(html: &str) -> Vec<Piece<'_>> {
    static RUNS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s+|\S+"));
    let runs = |from: usize, to: usize| {
        RUNS.find_iter(&html[from..to]).map(|run| {
            let kind = if run.as_str().trim().is_empty() { Kind::Space } else { Kind::Word };
            Piece { kind, text: run.as_str().into() }
        })
    };
    let (mut pieces, mut from) = (Vec::new(), 0);
    for found in MARKUP.captures_iter(html) {
        let tag = found.get_match();
        let name = found.get(1).map_or("", |name| name.as_str()).to_ascii_lowercase();
        let kind =
            if tag.as_str().starts_with("</") { Kind::Closes(name) } else { Kind::Opens(name) };
        pieces.extend(runs(from, tag.start()));
        pieces.push(Piece { kind, text: tag.as_str().into() });
        from = tag.end();
    }
    pieces.extend(runs(from, html.len()));
    pieces
}

/// Each word, after what parts it from the one before.
fn words<'a>(text: &'a str, line_break: &'a str) -> Vec<(&'a str, &'a str)> {
    let mut words = Vec::new();
    for line in text.lines() {
        for (number, word) in line.split_whitespace().enumerate() {
            words.push((if number == 0 && !words.is_empty() { line_break } else { " " }, word));
        }
    }
    words
}

/// An element whose last word was deleted goes with it, unless it is a cell of a table.
fn joined(pieces: &[Piece]) -> String {
    let mut html = String::new();
    // Those since the last word or picture: each with where it starts, and whether it lost a word.
    let mut bare: Vec<(&str, usize, bool)> = Vec::new();
    let mut after_deleted = false;
    for Piece { kind, text } in pieces {
        let follows_deleted = std::mem::replace(&mut after_deleted, *kind == Kind::Deleted);
        match kind {
            Kind::Deleted => {
                bare.last_mut().into_iter().for_each(|element| element.2 = true);
                continue;
            }
            Kind::Space if follows_deleted && text == " " => continue,
            Kind::Space => {}
            Kind::Opens(name)
                if !matches!(name.as_str(), "" | "br" | "hr" | "img" | "td" | "th") =>
            {
                bare.push((name, html.len(), false));
            }
            Kind::Closes(name) => match bare.pop() {
                Some((open, start, true)) if open == name => {
                    html.truncate(start);
                    bare.last_mut().into_iter().for_each(|element| element.2 = true);
                    continue;
                }
                _ => bare.clear(),
            },
            Kind::Opens(_) | Kind::Word => bare.clear(),
        }
        html += text;
    }
    html
}
