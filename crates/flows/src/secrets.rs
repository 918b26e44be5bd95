//! Takes secrets out of text, also where the application sends them back in another spelling.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use percent_encoding::utf8_percent_encode;
use serde_json::Value;

use crate::http::RESERVED;

const ESCAPES: [char; 4] = ['%', '\\', '&', '+'];

#[derive(Default)]
pub struct Secrets {
    /// Each value with what is shown in its place.
    known: Vec<(String, String)>,
}

impl Secrets {
    pub fn new(secrets: &BTreeMap<String, String>) -> Self {
        let mut all = Self::default();
        for (name, value) in secrets {
            all.add(name, value);
        }
        all
    }

    pub fn add(&mut self, name: &str, value: &str) {
        // A header loses the spaces around its value.
        let plain = value.trim();
        // What was sent escaped may come back escaped once more.
        let quoted = Value::from(plain).to_string();
        let in_json = quoted[1..quoted.len() - 1].to_owned();
        let in_form = form_urlencoded::byte_serialize(plain.as_bytes()).collect();
        let in_url = utf8_percent_encode(plain, RESERVED).to_string();
        for value in [plain.into(), in_json, in_form, in_url, BASE64_STANDARD_NO_PAD.encode(value)]
        {
            if !value.is_empty() && self.known.iter().all(|(known, _)| *known != value) {
                self.known.push((value, format!("{{{{{name}}}}}")));
            }
        }
    }

    /// The first `most` characters of `text`, with `{{NAME}}` for each secret. Cutting is done here
    /// because half a secret would no longer be recognised.
    pub fn hide(&self, text: &str, most: usize) -> String {
        let (mut shown, mut rest) = (String::new(), text);
        for _ in 0..most {
            let Some(next) = rest.chars().next() else { break };
            let found =
                self.known.iter().filter_map(|(value, name)| Some((after(rest, value)?, name)));
            if let Some((after, name)) = found.min_by_key(|(after, _)| after.len()) {
                shown.push_str(name);
                rest = after;
            } else {
                // Databases refuse NUL, and terminals obey escape sequences.
                shown.push(if next.is_control() && !next.is_whitespace() {
                    '\u{fffd}'
                } else {
                    next
                });
                rest = &rest[next.len_utf8()..];
            }
        }
        if rest.is_empty() { shown } else { shown + "…" }
    }
}

/// What follows `secret`, if `text` begins with it.
fn after<'a>(text: &'a str, secret: &str) -> Option<&'a str> {
    if text.chars().next() != secret.chars().next() && !text.starts_with(ESCAPES) {
        return None;
    }
    // A `%` or `\` may be itself or begin an escape, so both readings are followed.
    let mut rests = vec![text];
    for wanted in secret.chars() {
        rests = rests
            .iter()
            .flat_map(|rest| [rest.strip_prefix(wanted), after_escape(rest, wanted)])
            .flatten()
            .collect();
        rests.sort_by_key(|rest| rest.len());
        rests.dedup_by_key(|rest| rest.len());
        rests.first()?;
    }
    rests.first().copied()
}

/// What follows `wanted`, if `text` begins with it as a URL, a form, JSON or HTML would escape it.
fn after_escape(text: &str, wanted: char) -> Option<&str> {
    if !text.starts_with(ESCAPES) {
        return None;
    }
    let named = match wanted {
        ' ' => "+",
        '\n' => "\\n",
        '\r' => "\\r",
        '\t' => "\\t",
        '&' => "&amp;",
        '<' => "&lt;",
        '>' => "&gt;",
        '"' => "&quot;",
        '\'' => "&apos;",
        _ => "",
    };
    let code = u32::from(wanted);
    let spellings = [
        named.to_owned(),
        if wanted.is_ascii_punctuation() { format!("\\{wanted}") } else { String::new() },
        wanted.to_string().bytes().map(|byte| format!("%{byte:02x}")).collect(),
        wanted.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
        format!("&#{code};"),
        format!("&#{code:03};"),
        format!("&#x{code:x};"),
    ];
    spellings.iter().filter(|spelling| !spelling.is_empty()).find_map(|spelling| {
        let (start, rest) = text.split_at_checked(spelling.len())?;
        start.eq_ignore_ascii_case(spelling).then_some(rest)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_hidden_however_html_escapes_it() {
        let secrets = Secrets::new(&[("PIN".into(), "it's/ok".into())].into());
        let page = "it&#039;s/ok it&apos;s&#47;ok it&#x27;s&#x2F;ok";
        assert_eq!(secrets.hide(page, 100), "{{PIN}} {{PIN}} {{PIN}}");
    }
}
