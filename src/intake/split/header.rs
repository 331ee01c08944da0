//! The header of CSV or TSV, and the cells of a row below it.

use serde_json::{Map, Value};

use super::rows::Place;
use super::source::LINE_ENDS;
use crate::intake::{Options, Rejection, encoding, json};

/// A title above the header has no more lines.
const MOST_LINES_ABOVE: usize = 30;
const LONGEST_HEADER: usize = 100_000;

/// The names of a table's columns.
pub struct Header {
    line: Vec<u8>,
    names: Vec<String>,
    pub(super) separator: u8,
    /// The column of the text; in a table of updates, that of their type.
    pub(super) main_column: usize,
    pub(super) starts_with_id: bool,
}

impl Header {
    /// The header among the first lines, and where the rows start.
    pub(super) fn find(head: &[u8], options: &Options) -> Option<(Self, usize)> {
        let lines = head.split(|byte| LINE_ENDS.contains(byte)).filter(|line| !line.is_empty()).take(MOST_LINES_ABOVE);
        let end = |line: &[u8]| line.as_ptr().addr() - head.as_ptr().addr() + line.len();
        lines.into_iter().find_map(|line| Some((Self::parse(line, options)?, end(line))))
    }

    fn parse(line: &[u8], options: &Options) -> Option<Self> {
        let separators = b",;\t|".iter().filter(|separator| line.len() <= LONGEST_HEADER && line.contains(separator));
        separators.into_iter().find_map(|&separator| {
            let names = cells(line, separator);
            let (main_column, starts_with_id) = json::columns(&names, options)?;
            Some(Self { line: line.to_vec(), names, separator, main_column, starts_with_id })
        })
    }

    /// The header that this row is, where several tables were joined into one file.
    pub(super) fn again(&self, row: &[u8], options: &Options) -> Option<Self> {
        let name = self.names[self.main_column].trim().as_bytes();
        let is_like =
            row.len() < 4 * self.line.len() && row.windows(name.len()).any(|word| word.eq_ignore_ascii_case(name));
        is_like.then(|| Self::parse(row.trim_ascii_end(), options)).flatten()
    }

    pub(in crate::intake) fn cells(&self, row: &[u8]) -> Result<Map<String, Value>, Rejection> {
        let cells = cells(row, self.separator);
        // Spreadsheets add and leave out empty cells at the end of a row.
        let named = self.names.iter().rposition(|name| !name.trim().is_empty()).map_or(0, |last| last + 1);
        if cells.len() <= self.main_column || cells.iter().skip(named).any(|cell| !cell.trim().is_empty()) {
            let cause = "a text with the separator or a line break in it needs quotation marks";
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
    pub(super) fn with_row(&self, row: &[u8]) -> Vec<u8> {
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
