//! The native note or update: one JSON object. See `docs/input.md`.

use chrono::{DateTime, Utc};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Item, LARGEST_RECORD, LONGEST_TEXT, Reason, Rejection};
use crate::event::Visit;
use crate::{News, Note, Update};

/// The most bytes in an id, which every event of the note repeats.
const LONGEST_ID: usize = 256;

/// Fields of any type, since serde's own type errors would quote the value.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    r#type: Value,
    note_id: Value,
    patient_id: Value,
    text: Value,
    encounter_id: Value,
    note_type: Value,
    time: Value,
    updated: Value,
    replaces: Value,
    retracted: Value,
    into: Value,
    class: Value,
    admitted: Value,
    discharged: Value,
    disposition: Value,
    discharge_cancelled: Value,
    planned: Value,
    psychiatric: Value,
    location: Value,
    attending: Value,
}

/// Reads a note. Unknown fields are ignored.
pub fn parse(bytes: &[u8]) -> Result<Note, Rejection> {
    note(fields(bytes)?)
}

/// Reads a note or an update.
pub fn parse_item(bytes: &[u8]) -> Result<Item, Rejection> {
    let fields = fields(bytes)?;
    // A site's notes may have a `type` of their own, and no text must be passed over for it.
    if fields.r#type.is_null() || !fields.note_id.is_null() || !fields.text.is_null() {
        return note(fields).map(Item::Note);
    }
    update(fields).map(Item::Update)
}

/// Reads a note or an update that must name its patient, as on Kafka.
pub fn parse_with_patient(bytes: &[u8]) -> Result<Item, Rejection> {
    let item = parse_item(bytes)?;
    if item.patient_id().is_some() { Ok(item) } else { Err(missing_patient()) }
}

fn fields(bytes: &[u8]) -> Result<Fields, Rejection> {
    if bytes.len() > LARGEST_RECORD {
        return Err(Rejection::too_large("the record", LARGEST_RECORD));
    }
    let json = super::utf8(bytes)?.trim_start_matches('\u{feff}');
    match json.trim_start().chars().next() {
        Some('{') => serde_json::from_str(json).map_err(|error| invalid_json(&error)),
        Some(_) => Err(Rejection::new(Reason::InvalidJson, "it is not a JSON object")),
        None => Err(Rejection::new(Reason::Empty, "the record is empty")),
    }
}

fn note(fields: Fields) -> Result<Note, Rejection> {
    let note_id = required_id("note_id", fields.note_id)?;
    let retracted = flag("retracted", fields.retracted)?.unwrap_or(false);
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

fn update(mut fields: Fields) -> Result<Update, Rejection> {
    let patient_id = id("patient_id", fields.patient_id.take())?.ok_or_else(missing_patient)?;
    let (happened, updated) = (time("time", fields.time.take())?, time("updated", fields.updated.take())?);
    let retracted = flag("retracted", fields.retracted.take())?.unwrap_or(false);
    let news = match fields.r#type.as_str().unwrap_or_default().trim().to_lowercase().as_str() {
        "encounter" => {
            News::Encounter(required_id("encounter_id", fields.encounter_id.take())?, visit(fields, retracted)?)
        }
        "death" => News::Death { retracted },
        "merge" | "erasure" if retracted => return Err(invalid("retracted", "false: this can't be taken back")),
        "merge" => match required_id("into", fields.into)? {
            into if into == patient_id => return Err(invalid("into", "another patient than `patient_id`")),
            into => News::MergeInto(into),
        },
        "erasure" => News::Erasure,
        _ => {
            return Err(invalid(
                "type",
                "encounter, death, merge or erasure, unless `note_id` and `text` make it a note",
            ));
        }
    };
    Ok(Update { patient_id, time: happened, updated, received: None, news })
}

fn visit(fields: Fields, retracted: bool) -> Result<Visit, Rejection> {
    let visit = Visit {
        class: choice("class", fields.class, "inpatient, emergency or outpatient")?,
        admitted: time("admitted", fields.admitted)?,
        discharged: time("discharged", fields.discharged)?,
        disposition: choice("disposition", fields.disposition, "home, transfer, died or other")?,
        planned: flag("planned", fields.planned)?,
        psychiatric: flag("psychiatric", fields.psychiatric)?,
        location: id("location", fields.location)?,
        attending: id("attending", fields.attending)?,
        discharge_cancelled: flag("discharge_cancelled", fields.discharge_cancelled)?.unwrap_or(false),
        retracted,
    };
    match (visit.admitted, visit.discharged) {
        (Some(admitted), Some(discharged)) if discharged < admitted => {
            Err(invalid("discharged", "no earlier than `admitted`"))
        }
        // Under other names the times would be ignored, and the patient would seem never to have been admitted.
        _ if visit == Visit { class: visit.class, ..Visit::default() } => {
            Err(Rejection::new(Reason::MissingField, "an encounter needs `admitted`, `discharged` or other news"))
        }
        _ => Ok(visit),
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

fn required_id(name: &str, value: Value) -> Result<String, Rejection> {
    id(name, value)?.ok_or_else(|| missing(name))
}

fn time(name: &str, value: Value) -> Result<Option<DateTime<Utc>>, Rejection> {
    let expected = "an RFC 3339 time with its zone, such as 2030-01-31T14:05:00-05:00";
    // RFC 3339 has no other years, and adding a span to one near chrono's limit would overflow.
    word(name, value, expected, |time| {
        time.parse().ok().filter(|time| (0..=9999).contains(&chrono::Datelike::year(time)))
    })
}

fn choice<T: DeserializeOwned>(name: &str, value: Value, expected: &str) -> Result<Option<T>, Rejection> {
    word(name, value, expected, |word| serde_json::from_value(word.trim().to_lowercase().into()).ok())
}

fn word<T>(name: &str, value: Value, expected: &str, read: impl Fn(&str) -> Option<T>) -> Result<Option<T>, Rejection> {
    match value.as_str() {
        None if value.is_null() => Ok(None),
        Some(word) if word.trim().is_empty() => Ok(None),
        word => word.and_then(read).map(Some).ok_or_else(|| invalid(name, expected)),
    }
}

fn flag(name: &str, value: Value) -> Result<Option<bool>, Rejection> {
    match value {
        Value::Bool(flag) => Ok(Some(flag)),
        other => word(name, other, "true or false", |_| None),
    }
}

fn missing(name: &str) -> Rejection {
    Rejection::new(Reason::MissingField, format!("`{name}` is missing or empty"))
}

fn missing_patient() -> Rejection {
    Rejection::new(Reason::MissingPatient, "`patient_id` is missing or empty")
}

fn invalid(name: &str, expected: &str) -> Rejection {
    Rejection::new(Reason::InvalidField, format!("`{name}` must be {expected}"))
}
