//! A project's secrets. In steps and in all that is shown, one is written `{{NAME}}`.

use std::{cmp::Reverse, collections::BTreeMap, sync::LazyLock};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use regex::{Captures, Regex, RegexBuilder};

use crate::Error;

static MENTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{ *([A-Za-z_][A-Za-z0-9_]*) *\}\}").expect("the pattern is valid")
});

#[derive(Clone)]
pub(crate) struct Secrets {
    /// By name in upper case.
    values: BTreeMap<String, String>,
    /// Matches a mention, or a value. Group N is the value of `names[N - 1]`.
    spellings: Option<Regex>,
    names: Vec<String>,
}

pub(crate) enum Piece<'a> {
    Text(&'a str),
    Secret(String),
}

impl Secrets {
    pub(crate) fn new(secrets: &BTreeMap<String, String>) -> Result<Self, Error> {
        let mut values = BTreeMap::new();
        for (name, value) in secrets {
            let key = name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            if values.insert(key.clone(), value.clone()).is_some() {
                return Err(Error::Invalid(format!("Two secrets would both be named {key}.")));
            }
        }
        // The longest first, since one value may start with another.
        let mut hidden: Vec<_> = values.iter().filter(|(_, v)| !v.trim().is_empty()).collect();
        hidden.sort_by_key(|(_, value)| Reverse(value.len()));
        let names: Vec<_> = hidden.iter().map(|(name, _)| (*name).clone()).collect();
        let groups: Vec<_> = hidden.iter().map(|(_, value)| spellings(value.trim())).collect();
        let pattern = format!(r"\{{\{{(?:{})\}}\}}|({})", names.join("|"), groups.join(")|("));
        let spellings = (!names.is_empty())
            .then(|| RegexBuilder::new(&pattern).size_limit(1 << 28).build())
            .transpose()
            .map_err(|_| Error::Invalid("The project's secrets are too long.".into()))?;
        Ok(Self { values, spellings, names })
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = (String, &str)> {
        self.values.iter().map(|(name, value)| (format!("GREENPROOF_SECRET_{name}"), &**value))
    }

    /// The names that `text` mentions, in upper case, whether or not there are such secrets.
    pub(crate) fn mentioned(text: &str) -> impl Iterator<Item = String> {
        MENTION.captures_iter(text).map(|mention| mention[1].to_uppercase())
    }

    pub(crate) fn check(&self, text: &str) -> Result<(), String> {
        let Some(name) = Self::mentioned(text).find(|name| !self.values.contains_key(name)) else {
            return Ok(());
        };
        let known: Vec<_> = self.values.keys().map(String::as_str).collect();
        let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
        Err(format!(
            "The project has no secret {name}. It has {known}. A person sets it with `greenproof browser secret {name}`."
        ))
    }

    pub(crate) fn pieces<'a>(&self, text: &'a str) -> Vec<Piece<'a>> {
        let (mut pieces, mut done) = (Vec::new(), 0);
        for mention in MENTION.captures_iter(text) {
            let (whole, name) = (mention.get_match(), mention[1].to_uppercase());
            if self.values.contains_key(&name) {
                pieces.extend([Piece::Text(&text[done..whole.start()]), Piece::Secret(name)]);
                done = whole.end();
            }
        }
        pieces.push(Piece::Text(&text[done..]));
        pieces.retain(|piece| !matches!(piece, Piece::Text("")));
        pieces
    }

    /// With values in place of mentions. Only for comparing.
    pub(crate) fn reveal(&self, text: &str) -> String {
        let value = |mention: &Captures| {
            let value = self.values.get(&mention[1].to_uppercase());
            value.map_or(&mention[0], String::as_str).to_owned()
        };
        MENTION.replace_all(text, value).into_owned()
    }

    /// With mentions in place of values, and without a terminal's colours, which may split a value.
    pub(crate) fn hide(&self, text: &str) -> String {
        let text = anstream::adapter::strip_str(text).to_string();
        let Some(spellings) = &self.spellings else { return text };
        let mention = |found: &Captures| {
            let name = self.names.iter().zip(found.iter().skip(1)).find(|(_, v)| v.is_some());
            name.map_or_else(|| found[0].to_owned(), |(name, _)| format!("{{{{{name}}}}}"))
        };
        let hidden = spellings.replace_all(&text, mention);
        hidden.split_inclusive('…').map(|part| self.hide_cut(part)).collect()
    }

    /// Playwright and axe shorten what they quote, which may leave the start of a value.
    fn hide_cut(&self, part: &str) -> String {
        let start = part.strip_suffix('…').and_then(|before| {
            self.values.iter().find_map(|(name, value)| {
                let mut ends = value.char_indices().map(|(at, _)| at).filter(|at| *at >= 6).rev();
                let kept = ends.find_map(|end| before.strip_suffix(&value[..end]))?;
                Some(format!("{kept}{{{{{name}}}}}…"))
            })
        });
        start.unwrap_or_else(|| part.to_owned())
    }
}

/// A pattern for the value as it is, and as strings, patterns, URLs, HTML and base64 write it.
fn spellings(value: &str) -> String {
    let one = |c: char| {
        if c.is_ascii_alphanumeric() {
            return c.to_string();
        }
        let bytes: String = c.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect();
        let itself = if c.is_whitespace() {
            r"\s+|\+|\\+[nrt]|\\+s\+".to_owned()
        } else {
            format!(r"\\*{}", regex::escape(&c.to_string()))
        };
        let entity = if "&<>\"'".contains(c) { "&[a-z]{2,4};|" } else { "" };
        let numbered = format!("&#0*{0};|&#x0*{0:x};", u32::from(c));
        let units: String =
            c.encode_utf16(&mut [0; 2]).iter().map(|u| format!(r"\\+u{u:04x}")).collect();
        format!("(?:{entity}(?i:{bytes}|{units}|{numbered})|{itself})")
    };
    let encoded = regex::escape(&BASE64_STANDARD_NO_PAD.encode(value));
    format!("{}|{encoded}", value.chars().map(one).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_in_json_escapes_and_base64() {
        let secrets = Secrets::new(&[("PIN".into(), "wörd".into())].into()).unwrap();
        assert_eq!(secrets.hide(r"w\u00f6rd d8O2cmQ="), "{{PIN}} {{PIN}}=");
    }

    #[test]
    fn a_secret_is_hidden_however_html_escapes_it() {
        let secrets = Secrets::new(&[("PIN".into(), "it's/ok".into())].into()).unwrap();
        let page = "it&#039;s/ok it&apos;s&#47;ok it&#x27;s&#x2F;ok";
        assert_eq!(secrets.hide(page), "{{PIN}} {{PIN}} {{PIN}}");
    }
}
