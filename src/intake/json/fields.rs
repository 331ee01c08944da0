//! Finds the fields of a record under the site's names, ours, or those of well-known tables, and reads their values.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::intake::identity::LONGEST_ID;
use crate::intake::time::{Clock, Stamp};
use crate::intake::{Options, Rejection};
use crate::labels;

/// From this size on, a spreadsheet rounds a number.
const LARGEST_EXACT_ID: f64 = 1e11;
/// What exports write into an empty cell.
const NULLS: [&str; 6] = ["null", "\\n", "na", "n/a", "nan", "none"];

/// A field of a native note or update, which `docs/input.md` describes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Field {
    NoteId,
    PatientId,
    Text,
    EncounterId,
    NoteType,
    Time,
    Updated,
    Replaces,
    Retracted,
    Confidentiality,
    Line,
    Type,
    Into,
    Class,
    Admitted,
    Discharged,
    Disposition,
    DischargeCancelled,
    Planned,
    Psychiatric,
    Location,
    Attending,
}

impl Field {
    pub(super) fn name(self) -> String {
        labels::name(self)
    }

    /// Its names in OMOP's NOTE, in MIMIC-III and IV, and in many other exports; the best first.
    fn other_names(self) -> &'static [&'static str] {
        match self {
            Self::NoteId => &["row_id", "document_id"],
            Self::PatientId => &["person_id", "subject_id", "mrn"],
            Self::Text => &["note_text"],
            Self::EncounterId => &["visit_occurrence_id", "hadm_id"],
            Self::NoteType => &["category", "note_title", "note_class_concept_id"],
            Self::Time => &["note_datetime", "charttime", "note_date", "chartdate"],
            Self::Updated => &["storetime"],
            Self::Retracted => &["iserror"],
            _ => &[],
        }
    }

    /// Where to look for it, in order.
    fn places(self, options: &Options, has_other_names: bool) -> Vec<String> {
        let others = self.other_names().iter().filter(|_| has_other_names).map(|name| name.to_string());
        options.fields.get(&self).cloned().into_iter().chain([self.name()]).chain(others).collect()
    }
}

/// "Note ID", "noteId" and "NOTE_ID" are one name.
fn folded(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether these cells name the columns of notes or of updates.
pub(in crate::intake) fn is_header(cells: &[String], options: &Options) -> bool {
    let cells: Vec<String> = cells.iter().map(|cell| folded(cell)).collect();
    let has = |field: Field| field.places(options, true).iter().any(|name| cells.contains(&folded(name)));
    has(Field::Text) && (has(Field::NoteId) || has(Field::PatientId)) || has(Field::Type) && has(Field::PatientId)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Json,
    /// From Debezium, which writes a time without a zone as a count since 1970, as if it were UTC.
    Change,
    /// A row of CSV, where all is text.
    Table,
}

pub(super) struct Record<'a> {
    object: &'a Value,
    envelope: &'a Value,
    /// Empty for a native note, whose unknown fields mean nothing.
    by_folded_name: HashMap<String, &'a Value>,
    pub source: Source,
    options: &'a Options,
}

impl<'a> Record<'a> {
    pub fn new(object: &'a Value, source: Source, options: &'a Options) -> Self {
        let is_native =
            source == Source::Json && ["note_id", "patient_id", "text"].iter().all(|name| object.get(name).is_some());
        let fields = object.as_object().filter(|_| !is_native).into_iter().flatten();
        let by_folded_name = fields.map(|(name, value)| (folded(name), value)).collect();
        Self { object, envelope: &Value::Null, by_folded_name, source, options }
    }

    /// The record as a row of a Debezium envelope, which the site's paths may start from.
    pub fn within(self, envelope: &'a Value) -> Self {
        Self { envelope, ..self }
    }

    fn find(&self, place: &str) -> Option<&'a Value> {
        let named = |name: &str| self.object.get(name).or_else(|| self.by_folded_name.get(&folded(name)).copied());
        let along = |start: &'a Value, path: &str| {
            path.split('.')
                .try_fold(start, |value, step| value.get(step).or_else(|| value.get(step.parse::<usize>().ok()?)))
        };
        let path = place.strip_prefix("payload.").unwrap_or(place);
        let in_row = path.strip_prefix("after.").unwrap_or(path);
        let found = named(place).or_else(|| along(self.object, place)).or_else(|| named(in_row));
        let value = found
            .or_else(|| along(self.object, in_row))
            .or_else(|| along(self.envelope, path).filter(|_| path == in_row))?;
        // Avro's JSON wraps a value that may be null in the name of its type.
        Some(["string", "long", "int", "boolean"].iter().find_map(|kind| value.get(kind)).unwrap_or(value))
    }

    /// Whether the record has the field at all, even if empty.
    pub fn has(&self, field: Field) -> bool {
        field.places(self.options, true).iter().any(|place| self.find(place).is_some())
    }

    /// The first value that is not blank; null if there is none. Only a text can be an empty string.
    pub fn get(&self, field: Field) -> &'a Value {
        let is_null = |word: &str| {
            let nulls = if field == Field::Text { &NULLS[..2] } else { &NULLS };
            self.source == Source::Table && nulls.iter().any(|null| null.eq_ignore_ascii_case(word.trim()))
        };
        let places = field.places(self.options, !self.by_folded_name.is_empty());
        let given: Vec<_> = places.iter().filter_map(|place| self.find(place)).collect();
        let given = || given.iter().copied().filter(|value| !value.is_null() && !value.as_str().is_some_and(is_null));
        let filled = given().find(|value| value.as_str().is_none_or(|word| !word.trim().is_empty()));
        filled.or_else(|| given().next().filter(|_| field == Field::Text)).unwrap_or(&Value::Null)
    }

    /// The name that the site knows the field by.
    fn label(&self, field: Field) -> String {
        let mut places = field.places(self.options, !self.by_folded_name.is_empty());
        let found =
            places.iter().position(|place| self.find(place).is_some_and(|value| std::ptr::eq(value, self.get(field))));
        places.swap_remove(found.unwrap_or(0))
    }

    pub fn invalid(&self, field: Field, expected: &str) -> Rejection {
        Rejection::invalid(&self.label(field), expected)
    }

    pub fn missing(&self, field: Field) -> Rejection {
        let Rejection { reason, detail } = Rejection::missing(&self.label(field));
        let hint = if self.has(field) { "" } else { "; `intake.fields` can give its name" };
        Rejection::new(reason, detail + hint)
    }

    pub fn text(&self) -> Result<Option<&'a str>, Rejection> {
        match self.get(Field::Text) {
            Value::Null => Ok(None),
            value => value.as_str().map(Some).ok_or_else(|| self.invalid(Field::Text, "a string")),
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
            _ => None,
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
        let digits = word.split('.').next().unwrap_or_default().len();
        let is_date = matches!(digits, 8 | 12 | 14) && Stamp::parse(&word, None).is_ok();
        let Some(count) = word.parse::<f64>().ok().filter(|count| count.is_finite() && *count != 0.0 && !is_date)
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
    let is_rounded = cell.contains(['+']) && cell.replace(',', ".").parse::<f64>().is_ok() && cell.contains(['E', 'e']);
    let whole = cell.strip_suffix(".0").filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
    (!is_rounded).then(|| whole.unwrap_or(cell).to_owned())
}
