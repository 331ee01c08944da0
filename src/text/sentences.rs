//! Finds the sentence breaks within one line.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::sections::Headings;
use super::vocabulary::{Abbreviation, Vocabulary, first_token, last_token};
use super::{layout, trimmed};

/// A run-on sentence is cut at this many characters.
pub const LONGEST_SENTENCE: usize = 2000;

const MOST_HEADING_WORDS: usize = 5;
const ADDRESS_ENDINGS: [&str; 10] = ["com", "org", "net", "gov", "edu", "nhs", "uk", "pdf", "doc", "txt"];

static CANDIDATE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r#"[.?!…]+["'”’)\]]*|:|•|{}|{}"#, layout::EMPTY_BOX, layout::TICKED_BOX))
        .expect("a valid pattern")
});

pub(super) fn split(line: &str, vocabulary: &Vocabulary, headings: &Headings) -> Vec<Range<usize>> {
    let mut scanner = Scanner { line, vocabulary, headings, start: 0, last_number: 0, boxes_trail: None };
    let first_word_from = |start: usize| line[start..].find(char::is_alphanumeric).map_or(line.len(), |at| start + at);
    let (mut sentences, mut first_word) = (Vec::new(), first_word_from(0));
    for mark in CANDIDATE.find_iter(line).map(|found| found.range()) {
        if mark.start >= scanner.start
            && let Some(end) = scanner.break_near(mark)
            && first_word < end
        {
            push_in_pieces(line, scanner.start..end, &mut sentences);
            scanner.start = trimmed(line, end..line.len()).start;
            first_word = first_word_from(scanner.start);
        }
    }
    push_in_pieces(line, scanner.start..line.len(), &mut sentences);
    sentences
}

/// Cuts a run-on sentence where it does least harm: at a clause, else at a space.
fn push_in_pieces(line: &str, range: Range<usize>, sentences: &mut Vec<Range<usize>>) {
    let mut rest = trimmed(line, range);
    while let Some((limit, _)) = line[rest.clone()].char_indices().nth(LONGEST_SENTENCE) {
        let piece = &line[rest.start..rest.start + limit];
        let late = |at: &usize| *at > limit / 2;
        let at_clause = ["; ", " but ", " then ", " and ", ", "]
            .iter()
            .find_map(|mark| piece.rfind(mark).map(|at| at + 1).filter(late));
        let cut = rest.start + at_clause.or(piece.rfind(char::is_whitespace).filter(late)).unwrap_or(limit);
        sentences.push(trimmed(line, rest.start..cut));
        rest = trimmed(line, cut..rest.end);
    }
    if !rest.is_empty() {
        sentences.push(rest);
    }
}

struct Scanner<'a> {
    line: &'a str,
    vocabulary: &'a Vocabulary,
    headings: &'a Headings,
    /// Where the open sentence starts.
    start: usize,
    last_number: u8,
    /// Whether this line puts its boxes after their labels; known from the first box on.
    boxes_trail: Option<bool>,
}

impl Scanner<'_> {
    /// Where the open sentence ends, if it does so because of `mark`.
    fn break_near(&mut self, mark: Range<usize>) -> Option<usize> {
        match self.line[mark.clone()].chars().next()? {
            '.' | '…' => self.at_stop(mark),
            '?' | '!' => self.at_question(mark),
            ':' => self.at_colon(mark),
            '•' => Some(mark.start),
            _ => self.at_checkbox(mark),
        }
    }

    fn around(&self, mark: &Range<usize>) -> (&str, &str) {
        (&self.line[self.start..mark.start], &self.line[mark.end..])
    }

    /// Whether `next` is in lower case although this author starts sentences with a capital.
    fn goes_on_in_lower_case(&self, next: &str) -> bool {
        let opening = self.line[self.start..].chars().take(8).find(|c| c.is_alphabetic());
        next.starts_with(char::is_lowercase) && opening.is_some_and(char::is_uppercase)
    }

    fn at_stop(&mut self, mark: Range<usize>) -> Option<usize> {
        if let Some(verdict) = self.at_item_number(&mark) {
            return verdict;
        }
        let (before, after) = self.around(&mark);
        let (marks, next) = (&self.line[mark.clone()], after.trim_start());
        let next_word = first_token(next.trim_start_matches(['"', '“', '(']), char::is_alphabetic);
        if next.starts_with([',', ';', ':', '&', ')', '/'])
            || (next.len() == after.len() && !is_tight_stop(before, next))
        {
            return None;
        }
        let is_capitalized = layout::is_capitalized(next_word) || next.starts_with("I ") || next.starts_with("A ");
        // With no space after it, a straight quotation mark opens the next sentence, unless this one has one open.
        let opens_quote = marks == ".\"" && next.len() == after.len() && !has_open_quote(before);
        let abbreviation = self.vocabulary.abbreviation_ending(before);
        let is_starter = self.vocabulary.is_starter(next_word) && !self.goes_on_in_lower_case(next);
        let is_first_word = || before.len() < 12 && !layout::undecorated(before).contains(' ');
        let is_heading = || layout::prompt(next).is_some_and(|(label, _)| self.headings.is_heading(label));
        let ends = match abbreviation {
            _ if before.len() <= 4 && before.bytes().all(|byte| b"IVX".contains(&byte)) => false,
            _ if marks.starts_with("..") || marks.starts_with('…') => is_starter || is_capitalized,
            Some(Abbreviation::NeverEnds) => false,
            Some(Abbreviation::BeforeName) => is_starter && !is_first_word() || is_heading(),
            Some(Abbreviation::MayEnd) => {
                let next_is_item = layout::item_number(next).is_some_and(|number| number == self.last_number + 1);
                (is_starter || is_capitalized) && !is_first_word() || is_heading() || next_is_item
            }
            None => marks == "." || !self.goes_on_in_lower_case(next),
        };
        ends.then_some(mark.end - usize::from(opens_quote))
    }

    /// If the stop belongs to an item number such as "2.", where the sentence before the item ends.
    fn at_item_number(&mut self, mark: &Range<usize>) -> Option<Option<usize>> {
        let (before, after) = self.around(mark);
        let digits = last_token(before, |c| !c.is_whitespace());
        let start = mark.start - digits.len();
        let number = layout::item_number(&self.line[start..]).filter(|_| digits.len() <= 3)?;
        let lead = before[..before.len() - digits.len()].trim_end();
        let opens_list = lead.is_empty() || number == 1 && lead.ends_with(':');
        let is_next_item = self.last_number > 0 && number == self.last_number + 1 && !after.is_empty();
        // In "1. Bipolar type 2. 2. Insomnia" only the second "2." is an item.
        let is_repeated = layout::item_number(after.trim_start()) == Some(number);
        if !opens_list && (!is_next_item || is_repeated) {
            return None;
        }
        self.last_number = number;
        Some((!opens_list).then_some(start))
    }

    fn at_question(&self, mark: Range<usize>) -> Option<usize> {
        let (before, after) = self.around(&mark);
        let next = after.trim_start();
        let marks = &self.line[mark.clone()];
        // "?PTSD" and "(?)" mark doubt.
        let is_doubt = !before.ends_with(|c: char| c.is_alphanumeric() || "\"”)".contains(c));
        let is_answered = marks.starts_with('?')
            && (self.vocabulary.after_answer(next).is_some()
                || layout::after_checkbox(next).is_some()
                || next.starts_with("A:")
                || next.starts_with(|c: char| c.is_ascii_digit()) && layout::item_number(next).is_none());
        let goes_on = next.starts_with([',', ';', ':', ')', '-']) || self.goes_on_in_lower_case(next);
        (!is_doubt && !is_answered && !goes_on).then_some(mark.end)
    }

    /// Starts a sentence at a heading or prompt in the middle of a line: "Mood: sad Affect: flat".
    fn at_colon(&self, mark: Range<usize>) -> Option<usize> {
        let (before, after) = self.around(&mark);
        let answer = after.trim_start();
        if let Some(rest) = self.vocabulary.after_answer(answer) {
            let next = rest.trim_start_matches([',', ';']).trim_start();
            let is_set_off = rest.starts_with([',', ';', '\t']) || rest.starts_with("  ");
            // In "Mood: no change Sleep: poor" the answer is longer than its first word.
            if layout::prompt(next).is_some_and(|(label, _)| is_set_off || !label.contains(' ')) {
                return Some(self.line.len() - next.len());
            }
        }
        let tail = &before[before.floor_char_boundary(before.len().saturating_sub(60))..];
        let word_starts = tail.rmatch_indices(char::is_whitespace).map(|(at, space)| at + space.len());
        let heading = word_starts.take(MOST_HEADING_WORDS).map(|at| &tail[at..]);
        let heading = heading.filter(|label| self.headings.is_heading(label)).last()?;
        let lead = &before[..before.len() - heading.len()];
        // Without a gap or another prompt before it, the word may be the end of a longer label: "Suicide plan:".
        let lead_tail = &tail[..tail.len() - heading.len()];
        let follows_gap = lead.ends_with("  ") || lead.ends_with(['\t', '\n']) || lead.trim_end().ends_with([',', ';']);
        let stands_out =
            heading.len() > 2 && layout::is_all_capitals(heading) && lead_tail.contains(char::is_lowercase);
        let follows_prompt =
            layout::prompt(lead).is_some() && heading.len() > 1 && !heading.eq_ignore_ascii_case("plan");
        let is_unfinished = self.vocabulary.ends_in_joiner(lead.trim_end());
        ((follows_gap || stands_out || follows_prompt) && !is_unfinished).then_some(mark.start - heading.len())
    }

    /// Gives each box and its label a sentence, but keeps "[ ] Yes [x] No" with its question.
    fn at_checkbox(&mut self, mark: Range<usize>) -> Option<usize> {
        let (before, after) = self.around(&mark);
        let lead = before.trim_end();
        let is_choice = self.vocabulary.after_answer(after.trim_start()).is_some()
            || self.vocabulary.after_answer(last_token(lead, char::is_alphabetic)).is_some();
        let follows_label =
            lead.ends_with(char::is_alphanumeric) && self.line.ends_with([']', ')', '☐', '☑', '☒', '□', '■']);
        let boxes_trail = *self.boxes_trail.get_or_insert(follows_label);
        (!is_choice).then_some(if boxes_trail { mark.end } else { mark.start })
    }
}

fn has_open_quote(text: &str) -> bool {
    text.bytes().rev().take(LONGEST_SENTENCE).filter(|&byte| byte == b'"').count() % 2 == 1
}

/// Whether a stop with no space after it can end a sentence, unlike that in "2.5", "p.o" or an address.
fn is_tight_stop(before: &str, after: &str) -> bool {
    let left = last_token(before, |c| c.is_alphanumeric() || c == '/');
    let right = first_token(after, char::is_alphanumeric);
    let address = [last_token(before, |c| !c.is_whitespace()), first_token(after, |c| !c.is_whitespace())];
    let is_address = address.iter().any(|part| part.contains('@') || part.contains("://") || part.starts_with("www"))
        || ADDRESS_ENDINGS.contains(&right);
    let is_word = |word: &str| word.len() >= 2 && word.chars().all(char::is_alphabetic);
    let is_short_word = ["I ", "A ", "I'"].iter().any(|word| after.starts_with(word));
    let is_long_word = is_word(left) && left.len() >= 3;
    let closes = before.ends_with([')', '"', '”', '%']) || left.len() >= 2 || left.starts_with(char::is_numeric);
    let opens = after.starts_with(['"', '“']) || !right.is_empty();
    !is_address && (closes && is_word(right) || is_word(left) && is_short_word || is_long_word && opens)
}
