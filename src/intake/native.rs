//! The native note: one JSON object. See `docs/input.md`.

use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde_json::Value;

use super::{LARGEST_RECORD, LONGEST_TEXT, Reason, Rejection};
use crate::Note;

/// The most bytes in an id, which every event of the note repeats.
const LONGEST_ID: usize = 256;

/// Fields of any type, since serde's own type errors would quote the value.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    note_id: Value,
    patient_id: Value,
    text: Value,
    encounter_id: Value,
    note_type: Value,
    time: Value,
    updated: Value,
    replaces: Value,
    retracted: Value,
}

/// Reads a note. Unknown fields are ignored.
pub fn parse(bytes: &[u8]) -> Result<Note, Rejection> {
    if bytes.len() > LARGEST_RECORD {
        return Err(Rejection::too_large("the record", LARGEST_RECORD));
    }
    let json = super::utf8(bytes)?.trim_start_matches('\u{feff}');
    match json.trim_start().chars().next() {
        Some('{') => {}
        Some(_) => return Err(Rejection::new(Reason::InvalidJson, "it is not a JSON object")),
        None => return Err(Rejection::new(Reason::Empty, "the record is empty")),
    }
    let fields: Fields = serde_json::from_str(json).map_err(|error| invalid_json(&error))?;
    let note_id = id("note_id", fields.note_id)?.ok_or_else(|| missing("note_id"))?;
    let retracted = match fields.retracted {
        Value::Null => false,
        Value::Bool(retracted) => retracted,
        _ => return Err(invalid("retracted", "true or false")),
    };
    let text = match fields.text {
        Value::String(text) if text.len() > LONGEST_TEXT => return Err(Rejection::too_large("`text`", LONGEST_TEXT)),
        Value::String(text) => text,
        Value::Null if retracted => String::new(),
        Value::Null => return Err(missing("text")),
        _ => return Err(invalid("text", "a string")),
    };
    Ok(Note {
        note_id,
        patient_id: id("patient_id", fields.patient_id)?,
        text,
        encounter_id: id("encounter_id", fields.encounter_id)?,
        note_type: id("note_type", fields.note_type)?,
        time: time("time", fields.time)?,
        updated: time("updated", fields.updated)?,
        received: None,
        replaces: id("replaces", fields.replaces)?,
        retracted,
    })
}

/// Reads a note that must name its patient, as on Kafka.
pub fn parse_with_patient(bytes: &[u8]) -> Result<Note, Rejection> {
    let note = parse(bytes)?;
    match note.patient_id {
        Some(_) => Ok(note),
        None => Err(Rejection::new(Reason::MissingPatient, "`patient_id` is missing or empty")),
    }
}

pub(crate) fn invalid_json(error: &serde_json::Error) -> Rejection {
    // For a line of a file, serde's "line 1" would contradict the line number in front of the message.
    Rejection::new(Reason::InvalidJson, format!("invalid JSON: {error}").replace(" at line 1 column ", " at column "))
}

fn id(name: &str, value: Value) -> Result<Option<String>, Rejection> {
    match value {
        Value::Null => Ok(None),
        // Fixed-width columns pad their ids, and one patient must not become two.
        Value::String(id) if id.trim().len() <= LONGEST_ID => {
            Ok(Some(id.trim().to_owned()).filter(|id| !id.is_empty()))
        }
        // A fraction or an exponent may have lost digits of the id.
        Value::Number(number) if !number.is_f64() => Ok(Some(number.to_string())),
        _ => Err(invalid(name, &format!("a string of at most {LONGEST_ID} bytes, or a whole number"))),
    }
}

fn time(name: &str, value: Value) -> Result<Option<DateTime<Utc>>, Rejection> {
    let time = match value {
        Value::Null => return Ok(None),
        Value::String(time) if time.trim().is_empty() => return Ok(None),
        Value::String(time) => time.parse().ok(),
        _ => None,
    };
    time.map(Some).ok_or_else(|| invalid(name, "an RFC 3339 time with its zone, such as 2030-01-31T14:05:00-05:00"))
}

fn missing(name: &str) -> Rejection {
    Rejection::new(Reason::MissingField, format!("`{name}` is missing or empty"))
}

fn invalid(name: &str, expected: &str) -> Rejection {
    Rejection::new(Reason::InvalidField, format!("`{name}` must be {expected}"))
}
