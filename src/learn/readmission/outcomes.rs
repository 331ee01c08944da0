//! Reads discharges and their outcomes from a CSV file.

use std::path::Path;

use chrono::{FixedOffset, NaiveTime};

use crate::intake::time::Stamp;
use crate::intake::{Zone, files};
use crate::risk::time::Time;
use crate::{Error, Result};

const COLUMNS: [&str; 3] = ["patient_id", "discharged", "readmitted"];
const LARGEST_FILE: usize = 200_000_000;

/// Discharges with their outcomes.
pub struct Outcomes {
    pub(super) origin: String,
    pub(super) rows: Vec<Outcome>,
}

pub(super) struct Outcome {
    pub line: usize,
    pub patient_id: String,
    pub discharged: Time,
    /// `None` for an empty cell.
    pub is_readmitted: Option<bool>,
}

impl Outcomes {
    /// Reads a file whose times without a zone are in `zone`. One bad row refuses it, since a model of the
    /// rest would be biased without a sign.
    pub fn read(path: &Path, zone: FixedOffset) -> Result<Self> {
        let origin = path.display().to_string();
        let text =
            files::text_up_to(path, LARGEST_FILE).map_err(|cause| Error::Config(format!("{origin}: {cause}")))?;
        let no_header = || Error::Config(format!("{origin}: no line names the columns {}", COLUMNS.join(", ")));
        let (mut table, columns) =
            b",;\t|".iter().find_map(|&separator| after_header(&text, separator)).ok_or_else(no_header)?;
        let (mut rows, has_lone_quote) = (Vec::new(), text.matches('"').count() % 2 == 1);
        for record in table.records() {
            let record = record.map_err(|_| Error::Config(format!("{origin}: it is not CSV")))?;
            let line = record.position().map_or(0, |position| position.line() as usize);
            if has_lone_quote && record.iter().any(|cell| cell.contains('\n')) {
                return Err(Error::Config(format!(
                    "{origin}:{line}: a quotation mark is not closed, and takes in the next rows"
                )));
            }
            let cells = columns.map(|column| record.get(column).unwrap_or_default());
            if cells.iter().any(|cell| !cell.is_empty()) && cells.map(column_name) != COLUMNS {
                rows.push(
                    outcome(line, cells, zone).map_err(|cause| Error::Config(format!("{origin}:{line}: {cause}")))?,
                );
            }
        }
        Ok(Self { origin, rows })
    }
}

/// The rows below the header, and where the columns are in them.
fn after_header(text: &str, separator: u8) -> Option<(csv::Reader<&[u8]>, [usize; 3])> {
    let mut settings = csv::ReaderBuilder::new();
    settings.delimiter(separator).has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut table = settings.from_reader(text.as_bytes());
    let columns = table.records().map_while(Result::ok).find_map(|record| {
        let [patient, discharged, readmitted] =
            COLUMNS.map(|name| record.iter().position(|cell| column_name(cell) == name));
        Some([patient?, discharged?, readmitted?])
    })?;
    Some((table, columns))
}

fn column_name(cell: &str) -> String {
    cell.to_lowercase().replace([' ', '-'], "_")
}

fn outcome(
    line: usize,
    [patient_id, discharged, readmitted]: [&str; 3],
    zone: FixedOffset,
) -> Result<Outcome, &'static str> {
    if patient_id.is_empty() {
        return Err("`patient_id` is empty");
    }
    let discharged = time(discharged, zone).ok_or(
        "`discharged` must start with the year, as 2030-01-31 or 2030-01-31 14:05 does, since 01/02 is ambiguous",
    )?;
    let is_readmitted = match readmitted.to_lowercase().as_str() {
        "1" | "1.0" | "true" | "t" | "yes" | "y" => Some(true),
        "0" | "0.0" | "false" | "f" | "no" | "n" => Some(false),
        "" | "na" | "n/a" | "null" => None,
        _ => return Err("`readmitted` must be 1 or 0, true or false, yes or no, or empty if it is unknown"),
    };
    Ok(Outcome { line, patient_id: patient_id.to_owned(), discharged, is_readmitted })
}

/// A date alone is the end of that day, so that the day's notes count.
fn time(cell: &str, zone: FixedOffset) -> Option<Time> {
    let mut stamp = Stamp::parse(cell, None).ok()?;
    // A spreadsheet writes a date as its midnight.
    if stamp.offset.is_none() && stamp.local.time() == NaiveTime::MIN {
        stamp.local = stamp.local.date().and_hms_opt(23, 59, 59)?;
    }
    Some(stamp.in_zone(Zone::Fixed(zone)))
}
