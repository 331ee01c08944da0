//! Cuts CSV and TSV into rows.
//!
//! The csv crate reads the cells, but does not find the rows: after a quotation mark that is never closed, it would
//! silently take the next patients' rows into this one's text.

use std::collections::VecDeque;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::source::{Line, Source};
use super::{Content, Part};
use crate::intake::{Options, Rejection, encoding, json};

pub(super) const LINE_ENDS: &[u8] = b"\r\n";
/// A title above the header has no more lines.
const MOST_LINES_ABOVE: usize = 30;
const LONGEST_HEADER: usize = 100_000;

/// The names of a table's columns.
pub struct Header {
    line: Vec<u8>,
    names: Vec<String>,
    separator: u8,
}

impl Header {
    /// The header among the first lines, and where the rows start.
    pub(super) fn find(head: &[u8], options: &Options) -> Option<(Self, usize)> {
        let lines = head.split(|byte| LINE_ENDS.contains(byte)).filter(|line| !line.is_empty()).take(MOST_LINES_ABOVE);
        lines.filter(|line| line.len() <= LONGEST_HEADER).find_map(|line| {
            let mut readings = b",;\t|".iter().filter(|separator| line.contains(separator)).map(|&separator| Self {
                line: line.to_vec(),
                names: cells(line, separator),
                separator,
            });
            let header = readings.find(|header| json::is_header(&header.names, options))?;
            Some((header, line.as_ptr().addr() - head.as_ptr().addr() + line.len()))
        })
    }

    pub(in crate::intake) fn cells(&self, row: &[u8]) -> Result<Map<String, Value>, Rejection> {
        let cells = cells(row, self.separator);
        // Only empty cells may be missing or extra at the end, and the row is otherwise cut or shifted.
        let named = self.names.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |last| last + 1);
        if cells.iter().skip(named).any(|cell| !cell.trim().is_empty()) {
            let cause = "a text with the separator in it needs quotation marks";
            return Err(Rejection::damaged(format!(
                "the row has {} cells and the header {named}; {cause}",
                cells.len()
            )));
        }
        let mut row = Map::new();
        for (name, cell) in self.names.iter().zip(cells).filter(|(name, _)| !name.trim().is_empty()) {
            if row.get(name).is_some_and(|earlier| *earlier != cell) {
                return Err(Rejection::damaged("two columns have the same name and different values"));
            }
            row.insert(name.clone(), cell.into());
        }
        Ok(row)
    }

    /// A table of this one row.
    pub fn with_row(&self, row: &[u8]) -> Vec<u8> {
        [encoding::decode(&self.line, None), encoding::decode(row, None)].join("\n").into_bytes()
    }
}

fn cells(row: &[u8], separator: u8) -> Vec<String> {
    let row = encoding::decode(row, None);
    let mut settings = csv::ReaderBuilder::new();
    // Some programs put a space behind each separator, also in front of a quotation mark.
    let spaced = [char::from(separator), ' ', '"'].into_iter().collect::<String>();
    let row = if row.contains(&spaced) { without_padding(&row, separator).into() } else { row };
    let record = settings.delimiter(separator).has_headers(false).from_reader(row.as_bytes()).records().next();
    record.and_then(Result::ok).iter().flatten().map(str::to_owned).collect()
}

fn without_padding(row: &str, separator: u8) -> String {
    let mut place = Place::Start;
    let mut kept = row.as_bytes().to_vec();
    kept.retain(|&byte| {
        place = place.after(byte, separator);
        place != Place::Start || byte != b' '
    });
    String::from_utf8_lossy(&kept).into_owned()
}

/// Where a byte lies in its cell.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Start,
    Plain,
    Quoted,
    /// Behind a quotation mark that ends the cell, or is the first of two.
    Closed,
    /// Behind text that follows a closing quotation mark.
    Stray,
}

impl Place {
    fn after(self, byte: u8, separator: u8) -> Self {
        match (self, byte) {
            (Self::Quoted, b'"') => Self::Closed,
            (Self::Quoted, _) | (Self::Start | Self::Closed, b'"') => Self::Quoted,
            _ if byte == separator => Self::Start,
            (Self::Start, b' ') => Self::Start,
            (Self::Closed, b'\r' | b'\n' | b' ') => Self::Plain,
            (Self::Closed | Self::Stray, _) => Self::Stray,
            (Self::Start | Self::Plain, _) => Self::Plain,
        }
    }
}

pub(super) struct Rows<'a> {
    source: Source<'a>,
    header: Arc<Header>,
    lines_above: usize,
    /// Lines that a bad row had taken in, to be read again.
    returned: VecDeque<Line>,
    /// Each line is returned at most this often, so that a table full of bad rows takes linear time.
    returns_left: usize,
}

const MOST_RETURNS: usize = 4;

impl<'a> Rows<'a> {
    pub fn new(source: Source<'a>, header: Header, lines_above: usize) -> Self {
        Self { source, header: Arc::new(header), lines_above, returned: VecDeque::new(), returns_left: 0 }
    }

    fn line(&mut self) -> Result<Option<Line>, Rejection> {
        self.returned.pop_front().map_or_else(|| self.source.line(), |line| Ok(Some(line)))
    }

    /// The lines of the next row, and whether its quotation marks are in order.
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
        // Within one line, a stray mark is a text that starts with a quotation, and costs nothing.
        Ok(place != Place::Quoted && !(has_stray && lines.len() > 1))
    }
}

impl Iterator for Rows<'_> {
    type Item = Part;

    fn next(&mut self) -> Option<Part> {
        loop {
            if self.returned.is_empty() {
                self.returns_left = MOST_RETURNS;
            }
            let mut lines = Vec::new();
            let is_sound = self.row(&mut lines);
            let line = Some(self.lines_above + lines.first().map_or(self.source.number(), |line| line.number));
            let row: Vec<u8> = lines.iter().flat_map(|line| &line.bytes).copied().collect();
            let is_empty = row.iter().all(|byte| b" \t\r\n\"\x1a".contains(byte) || *byte == self.header.separator);
            let is_header =
                row.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&row).trim_ascii() == self.header.line.trim_ascii();
            let cause = match is_sound {
                Err(rejection) => rejection,
                Ok(_) if lines.is_empty() => return None,
                Ok(true) if is_empty || is_header => continue,
                Ok(is_sound) if is_sound || row.len() > self.source.limit && lines.len() == 1 => {
                    return Some(Part::bounded(line, row, self.source.limit, |row| {
                        Content::Row(self.header.clone(), row)
                    }));
                }
                Ok(_) if self.returns_left > 0 => {
                    self.returns_left -= 1;
                    lines.drain(1..).rev().for_each(|line| self.returned.push_front(line));
                    let or_long =
                        if row.len() > self.source.limit { ", or the row is past the limit of a record" } else { "" };
                    Rejection::damaged(format!(
                        "a quotation mark is not closed, or one within a cell is not doubled{or_long}"
                    ))
                }
                Ok(_) => {
                    Rejection::damaged(format!("a quotation mark is not closed, and takes in {} lines", lines.len()))
                }
            };
            return Some(Part { line, content: Err(cause) });
        }
    }
}
