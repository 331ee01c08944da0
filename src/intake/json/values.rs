//! The values of a record's fields, as ids, times, choices and flags.

use std::borrow::Cow;
use std::sync::LazyLock;

use chrono::{DateTime, Utc};
use regex::Regex;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::binary;
use super::fields::{Field, Record, Source};
use crate::intake::identity::LONGEST_ID;
use crate::intake::time::{Clock, Stamp};
use crate::intake::{Rejection, pattern};

/// From this size on, a spreadsheet rounds a number.
const LARGEST_EXACT_ID: f64 = 1e11;

static ROUNDED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)\A\d([.,]\d+E\+?|E\+)\d+\z"));
/// 20300131, and on to thousandths of a second. Other numbers count from 1970.
static DIGITS_OF_A_DATE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\A(\d{8}|20\d{8}|\d{12}|\d{14}(\.?\d{3}|\.\d+)?)\z"));

impl<'a> Record<'a> {
    pub fn body(&self) -> Result<Option<Cow<'a, [u8]>>, Rejection> {
        match self.get(Field::Text) {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.as_bytes().into())),
            other => binary::bytes(other)
                .map(|bytes| Some(bytes.into()))
                .ok_or_else(|| self.invalid(Field::Text, "a string")),
        }
    }

    pub fn id(&self, field: Field) -> Result<Option<String>, Rejection> {
        let whole =
            |number: f64| (number.fract() == 0.0 && number.abs() < LARGEST_EXACT_ID).then(|| format!("{number:.0}"));
        let id = match self.get(field) {
            Value::Null => return Ok(None),
            // Fixed-width columns pad their ids, and one patient must not become two.
            Value::String(id) if self.source == Source::Table => of_cell(id.trim()),
            Value::String(id) => Some(id.trim().to_owned()),
            Value::Number(number) if number.is_f64() => number.as_f64().and_then(whole),
            Value::Number(number) => Some(number.to_string()),
            other => binary::id(other).filter(|id| !id.is_empty()),
        };
        let expected = || format!("a string of at most {LONGEST_ID} bytes, or a whole number with all its digits");
        id.filter(|id| id.len() <= LONGEST_ID).map(Some).ok_or_else(|| self.invalid(field, &expected()))
    }

    pub fn required_id(&self, field: Field) -> Result<String, Rejection> {
        self.id(field)?.ok_or_else(|| self.missing(field))
    }

    /// The number of this row among those of its note. A native note is always whole.
    pub fn part(&self) -> Result<Option<String>, Rejection> {
        let is_meant = self.source != Source::Json || self.options.fields.contains_key(&Field::Line);
        if is_meant { self.id(Field::Line) } else { Ok(None) }
    }

    pub fn time(&self, field: Field) -> Result<Option<DateTime<Utc>>, Rejection> {
        let word = match self.get(field) {
            Value::Null => return Ok(None),
            Value::String(word) => word.trim().to_owned(),
            other => other.to_string(),
        };
        let own = [Field::Time, Field::Updated, Field::Admitted, Field::Discharged];
        let clock = Clock::new(self.options, own.into_iter().filter_map(|field| self.get(field).as_str()));
        let is_date = DIGITS_OF_A_DATE.is_match(&word) && !(self.get(field).is_number() && word.len() == 10);
        let is_count = !(ROUNDED.is_match(&word) || is_date && Stamp::parse(&word, None).is_ok());
        let Some(count) = word.parse::<f64>().ok().filter(|count| count.is_finite() && *count != 0.0 && is_count)
        else {
            return clock.read(&self.label(field), &word);
        };
        let stamp = match self.source {
            Source::Change => Stamp::of_count(count)
                .or(Stamp::of_count(count * 86_400.0))
                .map(|stamp| Stamp { offset: None, ..stamp }),
            _ => Stamp::of_count(count),
        };
        let expected = "a written time or a count of seconds since 1970; a count of days is ambiguous";
        stamp.map(|stamp| Some(clock.place(stamp))).ok_or_else(|| self.invalid(field, expected))
    }

    /// When the database made the change. A snapshot only reads, and would make old notes look new.
    pub fn changed(&self) -> Option<DateTime<Utc>> {
        if self.envelope["op"] == "r" || self.object["__op"] == "r" {
            return None;
        }
        let counts = [&self.envelope["source"]["ts_ms"], &self.envelope["ts_ms"], &self.object["__source_ts_ms"]];
        counts.iter().find_map(|count| {
            DateTime::from_timestamp_millis(count.as_i64().filter(|count| (1..1 << 46).contains(count))?)
        })
    }

    pub fn choice<T: DeserializeOwned>(&self, field: Field, expected: &str) -> Result<Option<T>, Rejection> {
        let Some(value) = Some(self.get(field)).filter(|value| !value.is_null()) else { return Ok(None) };
        let choice = value.as_str().and_then(|word| serde_json::from_value(word.trim().to_lowercase().into()).ok());
        choice.map(Some).ok_or_else(|| self.invalid(field, expected))
    }

    pub fn flag(&self, field: Field) -> Result<Option<bool>, Rejection> {
        let value = self.get(field);
        match value.as_str().map_or_else(|| value.to_string(), str::to_lowercase).trim() {
            "null" => Ok(None),
            "true" | "t" | "yes" | "y" | "1" | "1.0" => Ok(Some(true)),
            "false" | "f" | "no" | "n" | "0" | "0.0" => Ok(Some(false)),
            _ => Err(self.invalid(field, "true or false")),
        }
    }
}

/// pandas writes 12 as 12.0 in a column with gaps, and a spreadsheet writes a long id as 1.2E+15.
fn of_cell(cell: &str) -> Option<String> {
    let whole =
        cell.strip_suffix(".0").filter(|digits| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()));
    (!ROUNDED.is_match(cell)).then(|| whole.unwrap_or(cell).to_owned())
}
