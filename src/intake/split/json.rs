//! Cuts JSON into its objects.

use serde_json::value::RawValue;

use super::source::Source;
use super::{Content, Part};
use crate::intake::{Rejection, encoding};

/// An object a line, read as it is needed.
pub(super) fn lines(mut source: Source) -> impl Iterator<Item = Part> + Send {
    std::iter::from_fn(move || {
        loop {
            return Some(match source.line().transpose()? {
                Ok(line) if line.bytes.trim_ascii().is_empty() || line.bytes == b"\x1a" => continue,
                Ok(mut line) => {
                    let limit = source.limit;
                    if line.bytes.len() <= limit + "\r\n".len() {
                        line.bytes.truncate(line.bytes.trim_ascii_end().len());
                    }
                    Part::bounded(Some(line.number), line.bytes, limit, Content::Json)
                }
                Err(rejection) => Part { line: Some(source.number()), content: Err(rejection) },
            });
        }
    })
}

/// The objects of an array, or objects that are spread over several lines.
pub(super) fn document(bytes: &[u8], limit: usize) -> Vec<Part> {
    let (json, mut parts) = (encoding::decode(bytes, None), Vec::new());
    let (mut line, mut counted) = (1, 0);
    for value in serde_json::Deserializer::from_str(&json).into_iter::<&RawValue>() {
        let objects = match value {
            Ok(value) => serde_json::from_str::<Vec<&RawValue>>(value.get()).unwrap_or_else(|_| vec![value]),
            Err(error) => {
                let Rejection { reason, detail } = Rejection::invalid_json(&error);
                let rejection = Rejection::new(reason, format!("{detail}; no note from line {line} on was read"));
                parts.push(Part { line: None, content: Err(rejection) });
                break;
            }
        };
        for object in objects.into_iter().map(RawValue::get) {
            let start = object.as_ptr().addr() - json.as_ptr().addr();
            line += json[counted..start].matches('\n').count();
            parts.push(Part::bounded(Some(line), object.into(), limit, Content::Json));
            line += object.matches('\n').count();
            counted = start + object.len();
        }
    }
    parts
}
