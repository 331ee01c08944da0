//! Finds the lines that the author meant, by undoing hard wrapping.

use std::ops::{Range, RangeInclusive};

use super::sections::Headings;
use super::vocabulary::{Vocabulary, first_token};
use super::{layout, trimmed};

/// The columns at which systems wrap text.
const WRAP_WIDTHS: RangeInclusive<usize> = 56..=132;
/// A note that is too short to show its width is taken to be wrapped if its lines stop here.
const USUAL_WIDTH: RangeInclusive<usize> = 72..=80;

/// One or more lines of the text that belong together, without the space around them.
pub(super) struct Line {
    pub range: Range<usize>,
    pub starts_paragraph: bool,
}

struct Row<'a> {
    line: Line,
    text: &'a str,
    /// In characters, with the indentation.
    width: usize,
}

impl Row<'_> {
    /// The width that this row would have with the first word of the next one.
    fn width_with(&self, next: &Row) -> usize {
        self.width + 1 + first_token(next.text, |c| !c.is_whitespace()).chars().count()
    }

    fn ends_sentence(&self) -> bool {
        self.text.trim_end_matches(['"', '”', ')']).ends_with(['.', '?', '!'])
    }
}

pub(super) fn unwrap(text: &str, vocabulary: &Vocabulary, headings: &Headings) -> Vec<Line> {
    let rows = rows(text);
    let mut joiner = Joiner { vocabulary, headings, wrap_width: wrap_width(&rows), last_number: 0 };
    let mut lines: Vec<Line> = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        match lines.last_mut() {
            Some(line) if joiner.continues(line, &rows[index - 1], row) => line.range.end = row.line.range.end,
            _ => {
                joiner.last_number = layout::item_number(row.text).unwrap_or(joiner.last_number);
                lines.push(Line { range: row.line.range.clone(), ..row.line });
            }
        }
    }
    lines
}

fn rows(text: &str) -> Vec<Row<'_>> {
    let is_break = |c| matches!(c, '\n' | '\r' | '\x0b' | '\x0c' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let mut rows = Vec::new();
    let (mut start, mut starts_paragraph) = (0, true);
    for raw in text.split_inclusive(is_break) {
        let range = trimmed(text, start..start + raw.len());
        if !range.is_empty() {
            let width = text[start..range.end].chars().count();
            rows.push(Row { text: &text[range.clone()], width, line: Line { range, starts_paragraph } });
            starts_paragraph = false;
        } else if !(raw == "\n" && text[..start].ends_with('\r')) {
            starts_paragraph = true;
        }
        start += raw.len();
    }
    rows
}

/// The column at which the note was wrapped: one that explains its unfinished rows and that few rows pass.
fn wrap_width(rows: &[Row]) -> Option<usize> {
    let mut votes = [0i32; *WRAP_WIDTHS.end() + 1];
    let mut unexplained = 0;
    for (row, next) in rows.iter().zip(rows.iter().skip(1)) {
        if !next.line.starts_paragraph && !row.ends_sentence() && !starts_own_line(next.text) {
            unexplained += 1;
            votes.iter_mut().take(row.width_with(next)).skip(row.width).for_each(|count| *count += 8);
        }
    }
    for row in rows.iter().filter(|row| row.text.contains(' ')) {
        votes.iter_mut().take(row.width).for_each(|count| *count -= 12);
    }
    // Among many short typed lines, one or two that happen to be long prove nothing.
    let best = WRAP_WIDTHS.rev().max_by_key(|&width| votes[width]).filter(|&width| votes[width] >= 16 + unexplained);
    let widest = rows.iter().map(|row| row.width).max()?;
    best.or((widest <= *USUAL_WIDTH.end()).then_some(widest.max(*USUAL_WIDTH.start())))
}

fn starts_own_line(text: &str) -> bool {
    layout::is_list_item(text) || layout::after_checkbox(text).is_some() || layout::prompt(text).is_some()
}

struct Joiner<'a> {
    vocabulary: &'a Vocabulary,
    headings: &'a Headings,
    wrap_width: Option<usize>,
    last_number: u8,
}

impl Joiner<'_> {
    /// Whether `next` goes on with `line`, whose last row is `row`.
    fn continues(&self, line: &Line, row: &Row, next: &Row) -> bool {
        let is_lone_heading = line.range == row.line.range && self.headings.is_heading(row.text);
        if self.is_answer(next.text) && row.text.ends_with([':', '?']) {
            return true;
        }
        if next.line.starts_paragraph || is_lone_heading || layout::after_checkbox(next.text).is_some() {
            return false;
        }
        let is_full = self.wrap_width.is_some_and(|width| row.width <= width && row.width_with(next) >= width);
        let is_unfinished = row.text.ends_with(',') || self.vocabulary.ends_in_joiner(row.text);
        if let Some(number) = layout::item_number(next.text) {
            // A wrap can put "45." at the start of a row, but hardly the list's next number.
            return number != 1 && number != self.last_number + 1 && is_full;
        }
        if layout::starts_with_bullet(next.text) {
            return false;
        }
        if let Some((label, _)) = layout::prompt(next.text) {
            let is_prose = label.starts_with(char::is_lowercase) && row.text.contains(char::is_uppercase);
            return is_unfinished && !self.headings.is_heading(label) || is_full && (is_unfinished || is_prose);
        }
        is_unfinished || is_full && !self.headings.is_heading(next.text)
    }

    /// Whether a row is just an answer ("No", "Yes, twice", "[x] No"), not a sentence such as "No SI".
    fn is_answer(&self, text: &str) -> bool {
        let unlabelled = text.strip_prefix("A:").map_or(text, str::trim_start);
        let answer = layout::after_checkbox(unlabelled).unwrap_or(unlabelled);
        self.vocabulary.after_answer(answer).is_some_and(|rest| !rest.trim_start().starts_with(char::is_alphabetic))
    }
}
