//! Takes a sentence apart: its quoted texts, its clauses, and the parts of the page that it names.

use std::{ops::Range, sync::LazyLock};

use regex::{Captures, Regex};

use super::{Action, Error, Instruction, Kind, Target, checks, deeds, rule, target::is_article};

const MOST_CHARACTERS: usize = 20_000;
const MOST_WORDS: usize = 80;
const QUOTES: [(char, char); 7] =
    [('"', '"'), ('\'', '\''), ('“', '”'), ('„', '“'), ('‘', '’'), ('«', '»'), ('`', '`')];

static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#"(?:("[0-9]+")|(?-i:([A-Z][A-Z0-9_]+)))"#;
    rule::compile(&format!(r"(?:the )?secret {name}|the {name} secret|\{{\{{ ?(\w+) ?\}}\}}"))
});
static SLEEP: LazyLock<Regex> = LazyLock::new(|| {
    rule::compile(
        r"(?:wait|sleep|pause)s? (?:for )?\S+ ?(?:s|ms|secs?|(?:milli)?seconds?|minutes?)$",
    )
});

pub(super) struct Sentence {
    /// In one spelling, and with `"N"` in place of the Nth quoted text.
    pub(super) words: Vec<String>,
    texts: Vec<String>,
    /// It has `Then` or `should`, so that `on the … page` states and does not open.
    pub(super) is_outcome: bool,
}

impl Sentence {
    /// `long_text` counts as a quoted text at the end.
    pub(super) fn read(source: &str, long_text: Option<&str>) -> Result<Self, Error> {
        if source.chars().nth(MOST_CHARACTERS).is_some() {
            return Err(Error::Invalid(format!(
                "A step has at most {MOST_CHARACTERS} characters."
            )));
        }
        let mut sentence = Self { words: Vec::new(), texts: Vec::new(), is_outcome: false };
        let outline = sentence.take_quotes(source)?;
        let outline = crate::text::one_line(&outline);
        let outline = SECRET.replace_all(&outline, |found: &Captures| {
            let name = found.iter().skip(1).flatten().next().map_or("", |name| name.as_str());
            let mention = format!("{{{{{}}}}}", sentence.quoted(name).unwrap_or(name));
            sentence.keep(mention)
        });
        let mut outline = outline.trim_end_matches(['.', ':', '!', ' ']).replace(", ", " , ");
        if SLEEP.is_match(&outline) {
            return Err(Error::Invalid(
                "A fixed wait makes a test slow and flaky, and each step waits by itself. \
                 Leave it out, or wait for something, as in: I wait for \"Saved\"."
                    .into(),
            ));
        }
        if let Some(text) = long_text {
            outline += &sentence.keep(text.to_owned());
        }
        let mut words = outline.split_whitespace().peekable();
        let keywords = ["given", "when", "then", "and", "but", "*", "-"];
        let keyword = words.next_if(|word| keywords.contains(&&*word.to_lowercase()));
        let expects = |word: &str| ["then", "should", "must"].contains(&&*word.to_lowercase());
        sentence.is_outcome = keyword.is_some_and(expects) || words.clone().take(3).any(expects);
        sentence.words = words.flat_map(spelling).collect();
        if sentence.words.len() > MOST_WORDS {
            return Err(super::unknown(source));
        }
        Ok(sentence)
    }

    fn take_quotes(&mut self, source: &str) -> Result<String, Error> {
        let (mut outline, mut rest) = (String::new(), source);
        while let Some(c) = rest.chars().next() {
            rest = &rest[c.len_utf8()..];
            let starts_word = !outline.ends_with(char::is_alphanumeric);
            let close = QUOTES.iter().find(|(open, _)| *open == c && (starts_word || c == '"'));
            let Some((_, close)) = close else {
                outline.push(c);
                continue;
            };
            // A quote within the text, as in 'Bob's' or "say "hi"", is not followed by a break.
            let end = rest.match_indices(*close).map(|(at, _)| at).find(|at| {
                let after = rest[at + close.len_utf8()..].trim_start_matches([',', '.', ':', '!']);
                !rest[..*at].ends_with('\\') && after.chars().next().is_none_or(char::is_whitespace)
            });
            let end = end.ok_or_else(|| {
                Error::Invalid(format!("The step opens a quote with {c} and does not close it."))
            })?;
            outline += &self.keep(rest[..end].replace(&format!("\\{close}"), &close.to_string()));
            rest = &rest[end + close.len_utf8()..];
        }
        Ok(outline)
    }

    fn keep(&mut self, text: String) -> String {
        self.texts.push(text);
        format!(" \"{}\" ", self.texts.len() - 1)
    }

    pub(super) fn quoted(&self, word: &str) -> Option<&str> {
        let index: usize = word.strip_prefix('"')?.strip_suffix('"')?.parse().ok()?;
        self.texts.get(index).map(String::as_str)
    }

    pub(super) fn instructions(&self) -> Option<Vec<Instruction>> {
        // `In the dialog, I … and …` holds for each clause.
        let leading = self.scopes(&self.words).into_iter().next().filter(|(at, _)| at.start == 0);
        let mut rest = &self.words[leading.as_ref().map_or(0, |(at, _)| at.end)..];
        let mut all = Vec::new();
        loop {
            let joins =
                |word: &String| matches!(&*word.to_lowercase(), "and" | "then" | "but" | ",");
            rest = &rest[rest.iter().take_while(|word| joins(word)).count()..];
            // What follows a join is a clause if it starts with a verb, and else part of a list or name.
            let ends = (1..rest.len()).filter(|at| joins(&rest[*at]));
            let first = ends.into_iter().find_map(|at| {
                let next = &rest[at + rest[at..].iter().take_while(|word| joins(word)).count()..];
                let end = next.iter().position(joins).unwrap_or(next.len());
                self.clause(&next[..end]).or_else(|| self.clause(next))?;
                Some((self.clause(&rest[..at])?, next))
            });
            let Some((instructions, next)) = first else { break };
            all.extend(instructions);
            rest = next;
        }
        all.extend(self.clause(rest)?);
        for instruction in &mut all {
            instruction.within.splice(0..0, leading.iter().map(|(_, scope)| scope.clone()));
        }
        Some(all)
    }

    fn clause(&self, words: &[String]) -> Option<Vec<Instruction>> {
        let scopes = self.scopes(words);
        // In `click on the row in the table`, the first is what is acted on.
        let scoped = (0..=scopes.len()).find_map(|kept| self.within(words, &scopes[kept..]));
        scoped.or_else(|| {
            let (before, [.., link, name]) = (words.len().checked_sub(2)?, words) else {
                return None;
            };
            let (start, kind) = match &*link.to_lowercase() {
                "for" | "of" | "beside" | "on" => (before, Kind::Row),
                "to" if words[..before].last()? == "next" => (before - 1, Kind::Row),
                "in" | "within" | "under" => (before, Kind::Section),
                _ => return None,
            };
            self.within(words, &[(start..words.len(), Target::new(kind, Some(self.quoted(name)?)))])
        })
    }

    fn within(&self, words: &[String], scopes: &[Scope]) -> Option<Vec<Instruction>> {
        let (clause, holds) = without(words, scopes);
        let read = match holds {
            true => deeds::read(&clause, self).or_else(|| checks::read(&clause, self)),
            false => checks::read(&clause, self),
        };
        let mut instructions = read?;
        for Instruction { within, action } in &mut instructions {
            within.splice(0..0, scopes.iter().rev().map(|(_, scope)| scope.clone()));
            if let Action::Expect(_, expected) = action {
                *expected = *expected == holds;
            }
        }
        Some(instructions)
    }

    /// Phrases such as `in the "Tea" row`.
    pub(super) fn scopes(&self, words: &[String]) -> Vec<Scope> {
        let (mut scopes, mut at) = (Vec::new(), 0);
        while at + 1 < words.len() {
            let links = ["in", "within", "inside", "on", "of", "for", "under"];
            let opens = links.contains(&&*words[at].to_lowercase())
                && (is_article(&words[at + 1])
                    || words[at + 1..].iter().take(2).any(|word| word.starts_with('"')));
            let mut ends = (at + 2..=words.len().min(at + 9)).rev().filter(|_| opens);
            let scope = ends.find_map(|end| {
                let phrase = &words[at + 1..end];
                let target = Target::read(&phrase.join(" "), self)?;
                // In `in the dialog see "Tea"`, and in `in the form of`, no name follows.
                let is_plain = phrase.iter().all(|word| !["be", "I", ","].contains(&word.as_str()));
                (target.kind.is_container() && is_plain).then_some((at..end, target))
            });
            at = scope.as_ref().map_or(at + 1, |(range, _)| range.end);
            scopes.extend(scope);
        }
        scopes
    }
}

pub(super) type Scope = (Range<usize>, Target);

/// The clause without these scopes, its subject and `not`, and whether it had no `not`.
pub(super) fn without(words: &[String], scopes: &[Scope]) -> (String, bool) {
    static FILLER: LazyLock<Regex> = LazyLock::new(|| {
        rule::compile(
            "^(?:I|we|they|he|she|you|(?:the |a )?(?:user|visitor|customer|admin)) \
             | (?:anywhere )?(?:on|in) the (?:page|screen)$| any ?more$| again$",
        )
    });
    let kept = words.iter().enumerate().filter(|(at, _)| !scopes.iter().any(|s| s.0.contains(at)));
    let (nots, kept): (Vec<_>, Vec<_>) = kept.map(|(_, word)| &**word).partition(|w| *w == "not");
    let clause = kept.join(" ");
    let shorter = clause.replace("no longer ", "").replace("be able to ", "");
    let denials = nots.len() + usize::from(clause.contains("no longer "));
    (FILLER.replace_all(&shorter, "").into_owned(), denials % 2 == 0)
}

/// One spelling for the many of `should be`. A word with one capital may be part of a name.
fn spelling(word: &str) -> Vec<String> {
    let is_name = super::target::is_capital(word) && word.contains(char::is_lowercase);
    let plain = word.to_lowercase().replace('’', "'");
    let spelled: &[&str] =
        match &*plain {
            "i'm" => &["I", "be"],
            _ if is_name => &[word],
            "should" | "must" | "will" | "shall" | "can" | "do" | "does" | "still" | "now"
            | "also" => &[],
            "is" | "are" | "am" | "be" | "becomes" | "become" | "stays" | "remains" => &["be"],
            "isn't" | "aren't" => &["not", "be"],
            "shouldn't" | "mustn't" | "won't" | "can't" | "cannot" | "don't" | "doesn't"
            | "not" => &["not"],
            "has" => &["have"],
            "contains" | "includes" | "include" => &["contain"],
            _ => &[word],
        };
    spelled.iter().map(|word| (*word).to_owned()).collect()
}
