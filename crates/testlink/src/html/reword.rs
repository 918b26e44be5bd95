//! Puts the words that were asked for in the places of the stored ones.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use similar::{Algorithm, DiffTag, TextDiff, capture_diff_slices_deadline};

use super::{
    MARKUP, inert, meaning,
    pieces::{Kind, Piece, joined, pieces},
};

struct Word<'a> {
    starts_line: bool,
    text: &'a str,
}

struct Rewording<'a> {
    pieces: Vec<Piece<'a>>,
    /// Of each stored word among the pieces.
    places: Vec<usize>,
    /// For each stored word, whether a line, an item or a cell ends ahead of it.
    borders: Vec<bool>,
    new: Vec<Word<'a>>,
    line_break: &'static str,
    guessed: Vec<&'a str>,
}

/// Gives the HTML, and the first word of each change that could belong to either of two items.
pub(super) fn reworded<'a>(stored: &'a str, wanted: &'a str) -> (String, Vec<&'a str>) {
    let (pieces, is_plain) = (pieces(stored), !MARKUP.is_match(stored));
    let mut it = Rewording {
        places: (0..pieces.len()).filter(|&at| pieces[at].kind == Kind::Word).collect(),
        borders: borders(&pieces, is_plain),
        pieces,
        new: words(wanted),
        line_break: if is_plain && stored.contains('\n') { "\n" } else { "<br />" },
        guessed: Vec::new(),
    };
    if it.places.is_empty() {
        return (format!("{stored}{}", it.phrase(0..it.new.len())), Vec::new());
    }
    let before: Vec<_> = it.places.iter().map(|&at| meaning(&it.pieces[at].text)).collect();
    let after: Vec<_> = it.new.iter().map(|word| meaning(word.text)).collect();
    // Past the deadline the words are still right, only more of them are written anew.
    let deadline = Instant::now() + Duration::from_secs(1);
    for change in capture_diff_slices_deadline(Algorithm::Myers, &before, &after, Some(deadline)) {
        let (tag, old, fresh) = change.as_tag_tuple();
        if tag != DiffTag::Equal {
            it.change(old, fresh);
        }
    }
    (joined(&it.pieces), it.guessed)
}

impl Rewording<'_> {
    /// Shares the new words out among the items that the old ones are in or next to.
    fn change(&mut self, old: Range<usize>, fresh: Range<usize>) {
        let borders =
            Vec::from_iter((old.start..=old.end).filter(|&at| self.borders.get(at) == Some(&true)));
        let mut cuts = Vec::from_iter(
            (fresh.start..=fresh.end).filter(|&at| self.new.get(at).is_some_and(|w| w.starts_line)),
        );
        if cuts.len() != borders.len() {
            let in_step = |border: usize| fresh.end.min(fresh.start + border - old.start);
            let guess = |&border: &usize| match border == old.end {
                true => self.start_of_next(in_step(border)..fresh.end),
                false => in_step(border),
            };
            cuts = borders.iter().map(guess).collect();
            let spans = borders.iter().any(|&border| old.start < border && border < old.end);
            let grows = !borders.is_empty() && fresh.len() > old.len();
            if grows || (spans && !fresh.is_empty()) {
                self.guessed.push(self.new[fresh.start].text);
            }
        }
        let mut from = (old.start, fresh.start);
        let ends = borders.into_iter().zip(cuts).chain([(old.end, fresh.end)]);
        for (part, to) in ends.enumerate() {
            self.put(from.0..to.0, from.1..to.1, part > 0);
            from = to;
        }
    }

    /// Where the next item begins, among words that were added between two. A line break tells,
    /// and else a sentence that begins and does not end there.
    fn start_of_next(&self, added: Range<usize>) -> usize {
        let starts_line = |at: &usize| self.new.get(*at).is_some_and(|word| word.starts_line);
        let follows_end = |at: &usize| {
            at.checked_sub(1).is_some_and(|last| self.new[last].text.ends_with(['.', '!', '?']))
        };
        let has_capital = |at: &usize| self.new[*at].text.starts_with(char::is_uppercase);
        let places = || added.start..=added.end;
        (places().rfind(starts_line))
            .or_else(|| places().rfind(follows_end))
            .or_else(|| added.clone().find(has_capital))
            .unwrap_or(added.end)
    }

    /// Within one item. With `leads`, words that replace none go ahead of the next word.
    fn put(&mut self, old: Range<usize>, fresh: Range<usize>, leads: bool) {
        for (number, word) in old.clone().enumerate() {
            let piece = &mut self.pieces[self.places[word]];
            match self.new[fresh.clone()].get(number) {
                Some(word) => {
                    let is_other = !is_respelling(&piece.text, word.text);
                    (piece.new_start, piece.new_end) = (is_other, is_other);
                    piece.text = inert(word.text).into();
                }
                None => piece.kind = Kind::Deleted,
            }
        }
        let added = fresh.start + old.len()..fresh.end;
        if added.is_empty() {
            return;
        }
        let phrase = self.phrase(added.clone());
        if old.is_empty() && (leads || old.end == 0) {
            let (gap, next) = (self.gap(added.end), &mut self.pieces[self.places[old.end]]);
            (next.text, next.new_start) = (format!("{phrase}{gap}{}", next.text).into(), true);
        } else {
            let (gap, last) = (self.gap(added.start), &mut self.pieces[self.places[old.end - 1]]);
            (last.text, last.new_end) = (format!("{}{gap}{phrase}", last.text).into(), true);
        }
    }

    fn phrase(&self, words: Range<usize>) -> String {
        let gap = |at| if at == words.start { "" } else { self.gap(at) };
        words.clone().map(|at| format!("{}{}", gap(at), inert(self.new[at].text))).collect()
    }

    /// What parts a new word from the one before.
    fn gap(&self, word: usize) -> &'static str {
        if self.new.get(word).is_some_and(|word| word.starts_line) { self.line_break } else { " " }
    }
}

/// A mended typo stays part of its word, as in `<b>P</b>asword`.
fn is_respelling(old: &str, new: &str) -> bool {
    old.len().max(new.len()) <= 64 && TextDiff::from_chars(old, new).ratio() > 0.7
}

fn borders(pieces: &[Piece], is_plain: bool) -> Vec<bool> {
    let (mut borders, mut is_border, mut lines_count) = (Vec::new(), false, is_plain);
    for piece in pieces {
        match &piece.kind {
            Kind::Word => borders.push(std::mem::take(&mut is_border) && !borders.is_empty()),
            Kind::Space => is_border |= lines_count && piece.text.contains('\n'),
            Kind::Opens(name) if name == "pre" => lines_count = true,
            Kind::Closes(name) if name == "pre" => lines_count = false,
            _ => {}
        }
        is_border |= piece.breaks();
    }
    borders
}

fn words(text: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    for line in text.lines() {
        for (number, text) in line.split_whitespace().enumerate() {
            words.push(Word { starts_line: number == 0 && !words.is_empty(), text });
        }
    }
    words
}
