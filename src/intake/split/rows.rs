//! Cuts CSV and TSV into rows.
//!
//! The csv crate reads the cells, but does not find the rows: after a quotation mark that is never closed, it would
//! silently take the next patients' rows into this one's text.

use std::collections::VecDeque;
use std::sync::Arc;

use memchr::memmem;

use super::header::Header;
use super::source::{Line, Source};
use super::{Content, Part};
use crate::intake::{Options, Reason, Rejection};

/// How often, on average, a byte may be read again after a bad row took it in. This keeps the time linear.
const MOST_READINGS: usize = 20;

const BAD_QUOTE: &str = "a quotation mark is not closed, or one within a cell is not doubled";
const BROKEN_TEXT: &str =
    "the line seems to go on from the row above, whose text has a line break and no quotation marks";

/// Where a byte lies in its cell.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    Start,
    Plain,
    Quoted,
    /// Behind a quotation mark that ends the cell, or is the first of two.
    Closed,
    /// In white space behind that.
    Padding,
    /// In text behind that.
    Stray,
}

impl Place {
    pub fn after(self, byte: u8, separator: u8) -> Self {
        match (self, byte) {
            (Self::Quoted, b'"') => Self::Closed,
            (Self::Quoted, _) | (Self::Start | Self::Closed, b'"') => Self::Quoted,
            _ if byte == separator => Self::Start,
            (Self::Start, b' ') => Self::Start,
            (Self::Closed | Self::Padding, b'\r' | b'\n' | b' ' | 0x1a) => Self::Padding,
            (Self::Closed | Self::Padding | Self::Stray, _) => Self::Stray,
            (Self::Start | Self::Plain, _) => Self::Plain,
        }
    }
}

/// For each of up to two cells in front of the text, whether it has a digit, and whether it has several words.
/// That tells a row from a line of a note.
type Shape = Vec<(bool, bool)>;

pub(super) struct Rows<'a> {
    source: Source<'a>,
    header: Arc<Header>,
    options: Options,
    lines_above: usize,
    /// Lines that a bad row had taken in, to be read again.
    returned: VecDeque<Line>,
    /// The bytes that may still be returned.
    credit: usize,
    /// That of the last row, if its text may go on in the next line.
    open_shape: Option<Shape>,
    has_rows: bool,
}

impl<'a> Rows<'a> {
    pub fn new(source: Source<'a>, header: Header, lines_above: usize, options: &Options) -> Self {
        let (header, options, returned) = (Arc::new(header), options.clone(), VecDeque::new());
        Self { source, header, options, lines_above, returned, credit: 0, open_shape: None, has_rows: false }
    }

    fn line(&mut self) -> Result<Option<Line>, Rejection> {
        if let Some(line) = self.returned.pop_front() {
            return Ok(Some(line));
        }
        let line = self.source.line()?;
        self.credit += line.as_ref().map_or(0, |line| MOST_READINGS * line.bytes.len());
        Ok(line)
    }

    fn shape(&self, line: &[u8]) -> Shape {
        let cells = line.split(|&byte| byte == self.header.separator).take(self.header.main_column.min(2));
        cells.map(|cell| (cell.iter().any(u8::is_ascii_digit), cell.trim_ascii().contains(&b' '))).collect()
    }

    /// Reads the lines of the next row, and says whether its quotation marks are in order.
    fn row(&mut self, lines: &mut Vec<Line>) -> Result<bool, Rejection> {
        let (mut place, mut size, mut has_stray) = (Place::Start, 0, false);
        while size <= self.source.limit
            && let Some(line) = self.line()?
        {
            for &byte in &line.bytes {
                place = place.after(byte, self.header.separator);
                has_stray |= place == Place::Stray;
            }
            size += line.bytes.len();
            lines.push(line);
            if place != Place::Quoted || has_stray {
                break;
            }
        }
        Ok(match &lines[..] {
            [_] if size > self.source.limit => true,
            _ if place == Place::Quoted => false,
            // Without a backslash, a stray mark is from a text that starts with a quotation, and costs no word.
            [only] => !has_stray || memmem::find(&only.bytes, br#"\""#).is_none(),
            // The mark that closes the cell may be one of a later row.
            [first, .., last] => {
                let shape = self.shape(&last.bytes);
                let before_quote = last.bytes.split(|&byte| byte == b'"').next().unwrap_or_default();
                let cells_before = before_quote.iter().filter(|&&byte| byte == self.header.separator).count();
                // Exports with commas double a text's own marks, so there only one that opens a cell can be another row's.
                let may_be_other = self.header.separator != b',' || before_quote.ends_with(b",");
                let is_row = may_be_other
                    && cells_before == self.header.main_column
                    && shape.iter().any(|(has_digit, _)| *has_digit);
                !(has_stray || is_row && shape.len() > 1 && shape == self.shape(&first.bytes))
            }
            [] => true,
        })
    }

    /// Gives back all lines but the first, so that a bad row costs only itself.
    fn refuse(&mut self, mut lines: Vec<Line>, size: usize) -> Rejection {
        let Some(credit) = self.credit.checked_sub(size) else {
            return Rejection::damaged(format!("{BAD_QUOTE}, and the row takes in {} lines", lines.len()));
        };
        self.credit = credit;
        lines.drain(1..).rev().for_each(|line| self.returned.push_front(line));
        let or_long = if size > self.source.limit { ", or the row is past the limit of a record" } else { "" };
        Rejection::damaged(format!("{BAD_QUOTE}{or_long}"))
    }
}

impl Iterator for Rows<'_> {
    type Item = Part;

    fn next(&mut self) -> Option<Part> {
        loop {
            let mut lines = Vec::new();
            let is_sound = self.row(&mut lines);
            let line = Some(self.lines_above + lines.first().map_or(self.source.number(), |line| line.number));
            let row: Vec<u8> = lines.iter().flat_map(|line| &line.bytes).copied().collect();
            let is_empty = row.iter().all(|byte| b" \t\r\n\"\x1a".contains(byte) || *byte == self.header.separator);
            let shape = self.shape(&row);
            let has_new_words =
                |above: &Shape| matches!((above.first(), shape.first()), (Some((_, false)), Some((false, true))));
            let content = match is_sound {
                Err(rejection) => Err(rejection),
                Ok(_) if lines.is_empty() && self.has_rows => return None,
                Ok(_) if lines.is_empty() => Err(Rejection::new(Reason::Empty, "the table has a header and no rows")),
                Ok(true) if is_empty => continue,
                Ok(true) if let Some(header) = self.header.again(&row, &self.options) => {
                    (self.header, self.open_shape) = (Arc::new(header), None);
                    continue;
                }
                // Its words would become the ids of a note and a patient.
                Ok(true) if self.header.starts_with_id && self.open_shape.as_ref().is_some_and(has_new_words) => {
                    Err(Rejection::damaged(BROKEN_TEXT))
                }
                Ok(true) => {
                    self.open_shape = Some(shape).filter(|_| !row.trim_ascii_end().ends_with(b"\""));
                    Part::bounded(line, row, self.source.limit, |row| Content::Row(self.header.clone(), row)).content
                }
                Ok(false) => {
                    self.open_shape = Some(shape);
                    Err(self.refuse(lines, row.len()))
                }
            };
            self.has_rows = true;
            return Some(Part { line, content });
        }
    }
}
