//! Bytes and decimals, which Avro and Kafka Connect carry with the help of a schema.
//!
//! Both become `{"bytes": BASE64}`, and a decimal has its `scale` beside that.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::intake::body;

/// The fields of bytes that an Avro or Connect schema names, at any depth, with the scale of a decimal.
pub(in crate::intake) type Scales = HashMap<String, Option<i64>>;

pub(in crate::intake) fn gather_scales(schema: &Value, field: &str, scales: &mut Scales) {
    let number = |scale: &Value| scale.as_i64().or_else(|| scale.as_str()?.parse().ok()).unwrap_or(0);
    if schema["logicalType"] == "decimal" {
        scales.insert(field.to_owned(), Some(number(&schema["scale"])));
    } else if schema["type"] == "bytes" && schema["field"].is_string() {
        let is_decimal = schema["name"] == "org.apache.kafka.connect.data.Decimal";
        scales.insert(field.to_owned(), is_decimal.then(|| number(&schema["parameters"]["scale"])));
    }
    for inner in schema["fields"].as_array().into_iter().flatten() {
        gather_scales(inner, inner["field"].as_str().or(inner["name"].as_str()).unwrap_or_default(), scales);
    }
    let types = schema.as_array().into_iter().flatten().chain(schema.get("type"));
    types.filter(|inner| !inner.is_string()).for_each(|inner| gather_scales(inner, field, scales));
}

/// Marks the strings of a Connect payload that are base64.
pub(super) fn mark(payload: &mut Value, scales: &Scales) {
    for (name, value) in payload.as_object_mut().into_iter().flatten() {
        match scales.get(name) {
            Some(scale) if value.is_string() => *value = json!({"bytes": value, "scale": scale}),
            _ => mark(value, scales),
        }
    }
}

pub(super) fn bytes(value: &Value) -> Option<Vec<u8>> {
    body::base64(value["bytes"].as_str()?, "").ok()
}

/// A decimal that is a whole number; or bytes that are text. Debezium's decimals of any scale have a `value`.
pub(super) fn id(value: &Value) -> Option<String> {
    let bytes =
        bytes(value).or_else(|| bytes(&value["value"])).or_else(|| body::base64(value["value"].as_str()?, "").ok())?;
    let Some(scale) = value["scale"].as_i64() else { return String::from_utf8(bytes).ok() };
    let sign = -i128::from(*bytes.first()? >> 7);
    let digits = bytes.iter().try_fold(sign, |number, &byte| number.checked_mul(256)?.checked_add(byte.into()))?;
    let unit = 10i128.checked_pow(scale.unsigned_abs().try_into().ok()?)?;
    if scale < 0 { digits.checked_mul(unit) } else { (digits % unit == 0).then(|| digits / unit) }
        .map(|id| id.to_string())
}
