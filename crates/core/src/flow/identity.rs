//! Tells whether two runs found the same fault, although its text differs.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Category;
use crate::{Keyword, text::Fingerprint};

/// `place` is what the flow's author wrote, such as a step's name, and counts as it is. `text` comes
/// from the application, and counts without its ids, hosts, ports, times, durations and queries.
pub fn identity(category: Category, place: &str, text: &str) -> String {
    Fingerprint::of([category.as_str(), place, &steady(text)]).to_string()
}

/// In order of preference where several match at one place.
const CHANGING: &str = r#"(?x)
      (?<code> (?i: \b (?: status (?:\ code|\ of)? | http | code | errno | error ) ) [\ :=\#]{1,3} [A-Z]{0,4} [0-9]{1,4} \b )
    | \b (?: https? | wss? ) :// [^/\s"')]+
    | \? [\w%.\[\]-]+ (?: = [^\s"')]* )?
    | [\w.+-]+ @ [\w-]+ (?: \. [\w-]+ )* \. [a-z]{2,} \b
    | (?i: \b [0-9a-f]{8} (?: -[0-9a-f]{4} ){3} - [0-9a-f]{12} \b )
    | \b eyJ [\w-]+ \. [\w-]+ \. [\w-]*
    | \b [0-9]{4}-[0-9]{2}-[0-9]{2} (?: [T\ ] [0-9:.]+ (?: Z | [+-][0-9:]+ )? )?
    | \b (?: (?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) [a-z]* ,?\  )? (?: [0-9]{1,2}\  )?
      (?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) [a-z]* \ [0-9]+
    | [.-] (?<bundle> [\w-]{8} ) \. (?: m?js | css ) \b
    | [0-9]+ (?: [.,:][0-9]+ )* (?: \s? (?: [nµm]?s | min | seconds? | [kKMG]i?B | [AP]M ) )? \b
    | (?<word> [A-Za-z0-9]+ )
"#;

fn steady(text: &str) -> String {
    static PATTERN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(CHANGING).expect("the pattern is valid"));
    let steady = PATTERN.replace_all(text, |found: &Captures| {
        let all = &found[0];
        if let Some(word) = found.name("word") {
            steady_word(word.as_str())
        } else if let Some(name) = found.name("bundle") {
            // A build's hash, unless it is a word such as `checkout`.
            let is_word = name.as_str().bytes().all(|byte| byte.is_ascii_lowercase());
            if is_word && !is_id(name.as_str()) { all.into() } else { ".js".into() }
        } else if found.name("code").is_some() {
            all.into()
        } else if all.starts_with('?') {
            String::new()
        } else {
            "#".to_owned()
        }
    });
    steady.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Keeps `h1`, `utf8` and `address2`, but not the number of `user4821`.
fn steady_word(word: &str) -> String {
    let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
    if is_id(word) {
        "#".into()
    } else if word.len() - stem.len() > 2 {
        format!("{stem}#")
    } else {
        word.into()
    }
}

/// Whether a word looks drawn at random.
fn is_id(word: &str) -> bool {
    let changes = |class: fn(&u8) -> bool| {
        word.as_bytes().windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count()
    };
    let digits = changes(u8::is_ascii_digit);
    let hex = word.strip_prefix("0x").unwrap_or(word).bytes().all(|byte| byte.is_ascii_hexdigit());
    match word.len() {
        ..4 => false,
        4..7 => hex && digits > 0,
        length => {
            let capitals = word.bytes().filter(u8::is_ascii_uppercase).count();
            let jumbled = changes(u8::is_ascii_uppercase) > 4 && capitals * 3 > length;
            hex || digits > 2 || jumbled || (digits > 0 && length >= 20)
        }
    }
}
