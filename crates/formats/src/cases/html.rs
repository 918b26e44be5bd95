//! The rich text of other tools as plain text, and back.

use html5gum::{Token, Tokenizer};
use quick_xml::escape::partial_escape;

const BLOCKS: [&str; 16] = [
    "p",
    "div",
    "ul",
    "ol",
    "li",
    "pre",
    "table",
    "tr",
    "blockquote",
    "hr",
    "h1",
    "h2",
    "h3",
    "h4",
    "h5",
    "h6",
];
const INLINE: [&str; 12] =
    ["br", "a", "b", "i", "u", "em", "strong", "span", "font", "code", "img", "sub"];

/// Keeps the words, lines, list marks, table cells and addresses of links and images.
pub fn html_to_text(html: &str) -> String {
    let is_tag = |rest: &str| {
        let name = rest.split([' ', '>', '/']).next().unwrap_or_default();
        BLOCKS.iter().chain(&INLINE).any(|known| known.eq_ignore_ascii_case(name))
    };
    if html.split('<').skip(1).any(is_tag) {
        render(html)
    } else {
        // Text from an API or a plain editor: its lines count, and `<name>` is no tag.
        render(&format!("<pre>{}", html.replace('<', "&lt;")))
    }
}

/// HTML that reads back as this text.
pub(super) fn from_text(text: &str) -> String {
    let escaped = partial_escape(text);
    let paragraph = format!("<p>{}</p>", escaped.replace('\n', "<br/>"));
    match text {
        "" => String::new(),
        _ if render(&paragraph) == text => paragraph,
        _ => format!("<pre>{escaped}</pre>"),
    }
}

fn render(html: &str) -> String {
    let mut page = Page::default();
    for Ok(token) in Tokenizer::new(html) {
        match token {
            Token::StartTag(tag) => {
                let address =
                    tag.attributes.iter().find(|(key, _)| matches!(&key[..], b"href" | b"src"));
                let address = address.map(|(_, value)| String::from_utf8_lossy(&value.value));
                page.open(&String::from_utf8_lossy(&tag.name), &address.unwrap_or_default());
            }
            Token::EndTag(tag) => page.close(&String::from_utf8_lossy(&tag.name)),
            Token::String(text) => page.words(&String::from_utf8_lossy(&text.value)),
            _ => {}
        }
    }
    page.text.trim().to_owned()
}

#[derive(Default)]
struct Page {
    text: String,
    /// For each open list, the number of its last item if it has numbers.
    lists: Vec<Option<usize>>,
    link: String,
    verbatim: bool,
    hidden: bool,
    /// An item or cell was opened and has no words yet, so a paragraph in it starts no line.
    fresh: bool,
}

impl Page {
    fn open(&mut self, name: &str, address: &str) {
        if BLOCKS.contains(&name) && (!self.fresh || matches!(name, "li" | "tr")) {
            self.end_line();
        }
        match name {
            "br" => {
                self.end_words();
                self.text.push('\n');
            }
            "pre" => self.verbatim = true,
            "style" | "script" => self.hidden = true,
            "ul" | "ol" => self.lists.push((name == "ol").then_some(0)),
            "li" => {
                self.text += &"  ".repeat(self.lists.len().clamp(1, 8) - 1);
                match self.lists.last_mut() {
                    Some(Some(number)) => {
                        *number += 1;
                        self.text += &format!("{number}. ");
                    }
                    _ => self.text += "- ",
                }
            }
            "td" | "th" => self.words(" | "),
            "a" => self.link = address.to_owned(),
            "img" if address.starts_with("data:") => self.words("[image]"),
            "img" => self.words(&format!("[image: {address}]")),
            _ => {}
        }
        self.fresh |= matches!(name, "li" | "td" | "th");
    }

    fn close(&mut self, name: &str) {
        match name {
            "pre" => self.verbatim = false,
            "style" | "script" => self.hidden = false,
            "ul" | "ol" => drop(self.lists.pop()),
            "a" => {
                let link = std::mem::take(&mut self.link);
                if !self.text.ends_with(&link) {
                    self.words(&format!(" ({link})"));
                }
            }
            _ => {}
        }
        if BLOCKS.contains(&name) {
            self.end_line();
        }
    }

    fn words(&mut self, words: &str) {
        for c in words.chars().filter(|_| !self.hidden) {
            if self.verbatim || !(c.is_ascii_whitespace() || c == '\u{a0}') {
                self.text.push(c);
                self.fresh = false;
            } else if !self.text.ends_with([' ', '\n']) {
                self.text.push(' ');
            }
        }
    }

    fn end_words(&mut self) {
        self.text.truncate(self.text.trim_end_matches(' ').len());
    }

    fn end_line(&mut self) {
        self.end_words();
        if !self.text.ends_with('\n') {
            self.text.push('\n');
        }
    }
}
