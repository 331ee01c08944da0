//! JSON, and what is turned into it: Avro records and rows of CSV.

pub(super) mod binary;
mod fields;
mod native;
mod values;

use std::fmt;

pub use fields::Field;
pub(super) use fields::columns;
use fields::{Record, Source};
use serde::de::{Deserializer, Error as _, MapAccess, Visitor};
use serde_json::{Map, Value};

use super::{Options, Reading, Reason, Rejection, Skip, encoding, fhir};
use crate::Note;

/// What Debezium sends for a long text that an update left as it was.
const UNCHANGED: &str = "__debezium_unavailable_value";

/// Parses an object.
pub(super) fn parse(bytes: &[u8], options: &Options) -> Result<Value, Rejection> {
    let json = encoding::decode(bytes, None);
    match json.trim_start().chars().next() {
        Some('{') => {}
        Some(_) => return Err(Rejection::new(Reason::InvalidJson, "it is not a JSON object")),
        None => return Err(Rejection::new(Reason::Empty, "the record is empty")),
    }
    let mut parser = serde_json::Deserializer::from_str(&json);
    let object = parser.deserialize_map(WithoutRepeats).and_then(|object| parser.end().map(|()| object));
    object.map(Value::Object).map_err(|error| {
        if error.to_string().starts_with("recursion limit") {
            return Rejection::too_deep("the JSON", options.deepest_nesting);
        }
        Rejection::invalid_json(&error)
    })
}

/// Of two fields with one name, serde_json would silently keep the last.
struct WithoutRepeats;

impl<'de> Visitor<'de> for WithoutRepeats {
    type Value = Map<String, Value>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut object = Map::new();
        while let Some((name, value)) = entries.next_entry::<String, Value>()? {
            if object.contains_key(&name) && serde_json::from_value::<Field>(name.as_str().into()).is_ok() {
                return Err(A::Error::custom(format!("`{name}` is given twice")));
            }
            object.insert(name, value);
        }
        Ok(object)
    }
}

pub(super) fn read(value: Value, reading: &mut Reading) -> Result<(), Rejection> {
    if is_deeper(&value, reading.options.deepest_nesting) {
        return Err(Rejection::too_deep("the JSON", reading.options.deepest_nesting));
    }
    let value = &without_schema(value);
    if value["resourceType"].is_string() && value["note_id"].is_null() {
        fhir::read(value, reading)
    } else if is_change(value) {
        read_change(value, reading)
    } else {
        // Debezium's flattened form.
        let source =
            if value["__op"].is_null() && value["__deleted"].is_null() { Source::Json } else { Source::Change };
        let is_deleted = value["__deleted"] == "true" || value["__deleted"] == true || value["__op"] == "d";
        read_record(&Record::new(value, source, reading.options), is_deleted, reading)
    }
}

pub(super) fn read_row(cells: Map<String, Value>, reading: &mut Reading) -> Result<(), Rejection> {
    native::read(&Record::new(&Value::Object(cells), Source::Table, reading.options), reading)
}

pub(super) fn read_tombstone(key: Value, reading: &mut Reading) -> Result<(), Rejection> {
    match native::retraction(&Record::new(&without_schema(key), Source::Json, reading.options)) {
        Ok(note) if note.patient_id.is_some() => reading.note(note),
        _ => Err(Rejection::new(Reason::Empty, "it is a tombstone whose key does not name both patient and note")),
    }
}

/// The id and the text of a native note. The text stays as it is, since labels point into it.
pub(crate) fn id_and_text(value: &Value) -> Result<(String, String), Rejection> {
    let options = Options::default();
    let record = Record::new(value, Source::Json, &options);
    let text = record.get(Field::Text).as_str().ok_or_else(|| Rejection::missing("text"))?;
    if text.len() > options.longest_text {
        return Err(Rejection::too_large("`text`", options.longest_text));
    }
    Ok((record.required_id(Field::NoteId)?, text.to_owned()))
}

fn is_change(value: &Value) -> bool {
    let has_row = !value["after"].is_null() || !value["before"].is_null() || value["source"].is_object();
    value["op"].is_string() && has_row && value["text"].is_null()
}

fn is_deeper(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels == 0 || items.iter().any(|item| is_deeper(item, levels - 1)),
        Value::Object(fields) => levels == 0 || fields.values().any(|field| is_deeper(field, levels - 1)),
        _ => false,
    }
}

/// Kafka Connect wraps a record with its schema.
fn without_schema(mut value: Value) -> Value {
    let is_wrapped =
        value.as_object().is_some_and(|object| object.keys().all(|name| name == "schema" || name == "payload"));
    if !is_wrapped || !value["payload"].is_object() {
        return value;
    }
    let (mut payload, mut scales) = (value["payload"].take(), binary::Scales::new());
    binary::gather_scales(&value["schema"], "", &mut scales);
    binary::mark(&mut payload, &scales);
    payload
}

fn read_record(record: &Record, is_deleted: bool, reading: &mut Reading) -> Result<(), Rejection> {
    if is_deleted {
        native::read_deletion(record, reading)
    } else if *record.get(Field::Text) == UNCHANGED && record.flag(Field::Retracted)? != Some(true) {
        reading.skip(Skip::NoBody);
        Ok(())
    } else {
        native::read(record, reading)
    }
}

/// A Debezium envelope.
fn read_change(envelope: &Value, reading: &mut Reading) -> Result<(), Rejection> {
    let options = reading.options;
    // From MongoDB, a row comes as JSON in a string.
    let parsed = ["before", "after"].map(|name| envelope[name].as_str().map(|json| parse(json.as_bytes(), options)));
    let [before, after] = parsed.map(Option::transpose);
    let (before, after) = (before?, after?);
    let row = |row| Record::new(row, Source::Change, options).within(envelope);
    let (before, after) =
        (row(before.as_ref().unwrap_or(&envelope["before"])), row(after.as_ref().unwrap_or(&envelope["after"])));
    match envelope["op"].as_str() {
        Some("d") => read_record(&before, true, reading),
        Some("c" | "r" | "u") => {
            let names = |note: &Note| (note.patient_id.clone(), note.note_id.clone());
            // A note that was moved to another patient must leave the first.
            if let (Ok(old), Ok(new)) = (native::retraction(&before), native::retraction(&after))
                && old.patient_id.is_some()
                && names(&old) != names(&new)
            {
                if *after.get(Field::Text) == UNCHANGED {
                    return Err(after.invalid(Field::Text, "given when a note is moved; set REPLICA IDENTITY FULL"));
                }
                reading.note(old)?;
            }
            read_record(&after, false, reading)
        }
        _ => {
            reading.skip(Skip::NoNote);
            Ok(())
        }
    }
}
