//! Finds the fields of a record under the site's names, ours, or those of well-known tables, and reads their values.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::intake::{Options, Rejection};
use crate::labels;

/// What exports write into an empty cell.
const NULLS: [&str; 10] = ["null", "\\n", "(null)", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none"];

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

/// If these cells are a header, the column of the notes' text, or else of the updates' type; and whether
/// the first column is an id.
pub(in crate::intake) fn columns(cells: &[String], options: &Options) -> Option<(usize, bool)> {
    // "MRN:" is a label in a note.
    let cells: Vec<String> =
        cells.iter().map(|cell| if cell.contains(':') { String::new() } else { folded(cell) }).collect();
    let column = |field: Field, has_other_names| {
        field
            .places(options, has_other_names)
            .iter()
            .find_map(|name| cells.iter().position(|cell| *cell == folded(name)))
    };
    let of_notes = column(Field::NoteId, true).or(column(Field::PatientId, true)).and(column(Field::Text, true));
    let news = [Field::EncounterId, Field::Into, Field::Time].into_iter().find_map(|field| column(field, false));
    let main = of_notes.or(news.and(column(Field::PatientId, false)).and(column(Field::Type, false)))?;
    Some((main, [Field::NoteId, Field::PatientId].into_iter().any(|id| column(id, true) == Some(0))))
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
    pub object: &'a Value,
    pub envelope: &'a Value,
    pub source: Source,
    pub options: &'a Options,
    /// In a native record, unknown fields mean nothing.
    has_other_names: bool,
    by_folded_name: HashMap<String, &'a Value>,
}

impl<'a> Record<'a> {
    pub fn new(object: &'a Value, source: Source, options: &'a Options) -> Self {
        let has = |name: &str| object.get(name).is_some();
        let is_note = has("note_id") && (has("text") || object["retracted"] == true);
        let is_native = source == Source::Json
            && has("patient_id")
            && (is_note || has("type") && !has("text") && !has("note_text"));
        let fields = object.as_object().filter(|_| !is_native || !options.fields.is_empty()).into_iter().flatten();
        let by_folded_name = fields.map(|(name, value)| (folded(name), value)).collect();
        Self { object, envelope: &Value::Null, source, options, has_other_names: !is_native, by_folded_name }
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
    fn has(&self, field: Field) -> bool {
        field.places(self.options, true).iter().any(|place| self.find(place).is_some())
    }

    /// The first value that is not blank; null if there is none. Only a text can be an empty string.
    pub fn get(&self, field: Field) -> &'a Value {
        let is_null = |word: &str| {
            let nulls = if field == Field::Text { &NULLS[..3] } else { &NULLS };
            self.source == Source::Table && nulls.iter().any(|null| null.eq_ignore_ascii_case(word.trim()))
        };
        let places = field.places(self.options, self.has_other_names);
        // A date can stand in for a blank time, but another column's id is another person's.
        let most = if matches!(field, Field::Time | Field::NoteType) { places.len() } else { 1 };
        let given: Vec<_> = places.iter().filter_map(|place| self.find(place)).take(most).collect();
        let given = || given.iter().copied().filter(|value| !value.is_null() && !value.as_str().is_some_and(is_null));
        let filled = given().find(|value| value.as_str().is_none_or(|word| !word.trim().is_empty()));
        filled.or_else(|| given().next().filter(|_| field == Field::Text)).unwrap_or(&Value::Null)
    }

    /// The name that the site knows the field by.
    pub fn label(&self, field: Field) -> String {
        let mut places = field.places(self.options, self.has_other_names);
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
}
