//! The `[intake]` table.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{DateOrder, Field, Zone};
use crate::{Error, Result};

/// serde_json refuses anything deeper by itself.
const MOST_NESTING: usize = 127;
/// librdkafka takes no message over 1 GB, and a dead letter needs room for its headers.
const MOST_RECORD_BYTES: usize = 400_000_000;

/// How a site's input is read. It has no `Debug`, because it may hold a password and patient ids.
#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Options {
    /// The zone of a time that names none, in a message that names none; without it, UTC.
    pub time_zone: Option<Zone>,
    /// How to read 01/02/2030; without it, such a date is rejected.
    pub date_order: Option<DateOrder>,
    /// The authorities whose id is the patient's, the best first; if empty, any.
    pub patient_authorities: Vec<String>,
    /// The HL7 identifier types to prefer, the best first.
    pub patient_id_types: Vec<String>,
    /// The codes or names of the types of note to leave out.
    pub skip_note_types: Vec<String>,
    /// The codes of the classes of confidentiality to leave out.
    pub skip_confidentiality: Vec<String>,
    /// Whether to leave out training and debugging messages.
    pub skip_test_messages: bool,
    /// The most bytes of text in one note.
    pub longest_text: usize,
    /// The most bytes in one record, line, message or document, after decompression.
    pub largest_record: usize,
    /// The most levels of JSON, XML, RTF groups or HTML tables.
    pub deepest_nesting: usize,
    /// How many times its own size a gzip or Avro file may expand to, once that is more than `largest_record`.
    pub most_expansion: u64,
    /// The schema registry, for Avro.
    pub registry_url: Option<String>,
    /// Its user.
    pub registry_username: Option<String>,
    /// That user's password.
    pub registry_password: Option<String>,
    /// The site's own name or path for a field of JSON, Avro or CSV.
    pub fields: BTreeMap<Field, String>,
    /// The one name that stands for an authority's several names.
    pub authorities: BTreeMap<String, String>,
    /// The one id that stands for a patient's other ids.
    pub patients: BTreeMap<String, String>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            time_zone: None,
            date_order: None,
            patient_authorities: Vec::new(),
            patient_id_types: vec!["MR".into(), "MRN".into()],
            skip_note_types: Vec::new(),
            skip_confidentiality: Vec::new(),
            skip_test_messages: false,
            longest_text: 10_000_000,
            largest_record: 32_000_000,
            deepest_nesting: 100,
            most_expansion: 200,
            registry_url: None,
            registry_username: None,
            registry_password: None,
            fields: BTreeMap::new(),
            authorities: BTreeMap::new(),
            patients: BTreeMap::new(),
        }
    }
}

impl Options {
    pub(super) fn check(&self) -> Result<()> {
        let has_chain = |names: &BTreeMap<String, String>| {
            names.values().any(|name| names.get(name).is_some_and(|next| next != name))
        };
        let fault = if !(1..=MOST_NESTING).contains(&self.deepest_nesting) {
            format!("`intake.deepest_nesting` must be from 1 to {MOST_NESTING}")
        } else if !(1000..=MOST_RECORD_BYTES).contains(&self.largest_record) {
            format!("`intake.largest_record` must be from 1000 to {MOST_RECORD_BYTES} bytes")
        } else if has_chain(&self.authorities) || has_chain(&self.patients) {
            "in `intake.authorities` and `intake.patients`, a name on the right can't also be on the left".into()
        } else if self.patients.values().any(|id| id.trim().is_empty()) {
            "an id in `intake.patients` is empty".into()
        } else {
            return Ok(());
        };
        Err(Error::Config(fault))
    }
}
