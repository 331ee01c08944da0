//! Avro, and Confluent's framing. A record becomes JSON, and is then read like any other.

use std::io::Read;

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::types::Value as Avro;
use apache_avro::{Reader, Schema};
use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::DateTime;
use serde_json::{Value, json};

use super::json::binary::{Scales, gather_scales};
use super::registry::Registry;
use super::split::expansion::Bound;
use super::split::{Content, Part};
use super::{Options, Rejection, json};

/// The schemas that a schema refers to, and last itself.
pub(super) struct Schemas {
    all: Vec<Schema>,
    scales: Scales,
}

impl Schemas {
    pub fn new(all: Vec<Schema>) -> Self {
        let mut scales = Scales::new();
        gather_scales(&serde_json::to_value(&all).unwrap_or_default(), "", &mut scales);
        Self { all, scales }
    }
}

/// The library has one limit for the whole process, which only its first caller sets.
pub(super) fn limit_allocation(options: &Options) {
    apache_avro::util::max_allocation_bytes(options.largest_record.max(Options::default().largest_record));
}

/// Byte 0, and a schema id, whose first byte is 0 in all but the largest registries. UTF-16 has no such pair.
pub(super) fn is_framed(bytes: &[u8]) -> bool {
    matches!(bytes, [0, high, _, _, _, _, ..] if *high < 8)
}

pub(super) fn is_container(bytes: &[u8]) -> bool {
    bytes.starts_with(b"Obj\x01")
}

pub(super) fn unframe(bytes: &[u8], registry: &Registry, options: &Options) -> Result<Value, Rejection> {
    let [0, a, b, c, d, payload @ ..] = bytes else { return Err(Rejection::damaged("it lacks Confluent's framing")) };
    // JSON needs no schema, and so does not wait for the registry.
    let as_json = json::parse(payload, options);
    if as_json.is_ok() {
        return as_json;
    }
    let id = u32::from_be_bytes([*a, *b, *c, *d]);
    let Some(known) = registry.schemas(id)? else { return as_json };
    let Schemas { all: schemas, scales } = &*known;
    let (mut rest, own) = (payload, &schemas[schemas.len() - 1]);
    let reader = GenericDatumReader::builder(own).writer_schemata(schemas.iter().collect()).and_then(|it| it.build());
    // The library's own messages quote the record.
    match reader.and_then(|reader| reader.read_value(&mut rest)).map(|record| to_json(record, "", scales)) {
        Ok(record @ Value::Object(_)) if rest.is_empty() => Ok(record),
        _ => Err(Rejection::damaged(format!("it is not an Avro record of schema {id}"))),
    }
}

/// The records of an Avro file, each with its number in place of a line.
pub(super) fn records<'a>(
    source: impl Read + Send + 'a,
    bound: Bound,
) -> Result<impl Iterator<Item = Part> + Send + 'a, Rejection> {
    let damaged = || {
        Rejection::damaged(
            "the Avro file is damaged here, or packed other than by deflate or snappy; the rest was not read",
        )
    };
    let records = Reader::new(bound.count(source)).map_err(|_| damaged())?;
    let scales = Schemas::new(vec![records.writer_schema().clone()]).scales;
    Ok(records.zip(1..).scan(Some(bound), move |bound, (record, number)| {
        let json = record.map(|record| to_json(record, "", &scales).to_string().into_bytes());
        let allowed = bound.as_mut()?.allow(json.as_ref().map_or(0, Vec::len));
        bound.take_if(|_| allowed.is_err());
        Some(Part { line: Some(number), content: allowed.and(json.map(Content::Json).map_err(|_| damaged())) })
    }))
}

fn to_json(value: Avro, name: &str, scales: &Scales) -> Value {
    let named = |(name, field): (String, Avro)| (name.clone(), to_json(field, &name, scales));
    let local =
        |micros: i64| DateTime::from_timestamp_micros(micros).map(|time| time.format("%FT%T%.f").to_string()).into();
    match value {
        Avro::Union(_, inner) => to_json(*inner, name, scales),
        Avro::Record(fields) => fields.into_iter().map(named).collect(),
        Avro::Map(fields) => fields.into_iter().map(named).collect(),
        Avro::Array(items) => items.into_iter().map(|item| to_json(item, name, scales)).collect(),
        Avro::Bytes(bytes) | Avro::Fixed(_, bytes) => json!({"bytes": BASE64_STANDARD.encode(bytes)}),
        Avro::Decimal(number) => {
            let bytes = BASE64_STANDARD.encode(Vec::try_from(number).unwrap_or_default());
            json!({"bytes": bytes, "scale": scales.get(name).copied().flatten().unwrap_or(0)})
        }
        Avro::Date(days) => local(i64::from(days).saturating_mul(86_400_000_000)),
        Avro::LocalTimestampMillis(count) => local(count.saturating_mul(1000)),
        Avro::LocalTimestampMicros(count) => local(count),
        Avro::LocalTimestampNanos(count) => local(count / 1000),
        other => other.try_into().unwrap_or_default(),
    }
}
