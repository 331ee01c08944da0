//! FHIR R4 in JSON. Only a few fields of a few resources count, so it is read as plain JSON.

mod bodies;
mod documents;
mod references;
mod updates;

use chrono::{DateTime, Utc};
use references::{Entry, Scope};
use serde_json::Value;

use super::time::Clock;
use super::{Options, Reading, Reason, Rejection, Skip};

type Time = Option<DateTime<Utc>>;

pub(super) fn read(resource: &Value, reading: &mut Reading) -> Result<(), Rejection> {
    reading.or_no_note(|reading| read_entry(Entry { resource, url: "", is_local: false }, &Scope::default(), reading))
}

fn read_entry<'a>(entry: Entry<'a>, scope: &Scope<'a>, reading: &mut Reading) -> Result<(), Rejection> {
    let options = reading.options;
    let meta = &entry.resource["meta"];
    let labels = list(&meta["security"]).iter().chain(list(&meta["tag"]));
    if options.skip_test_messages && labels.into_iter().any(|label| label["code"] == "HTEST") {
        reading.skip(Skip::TestMessage);
        return Ok(());
    }
    let times = ["date", "issued", "effectiveDateTime"].map(|name| text(&entry.resource[name]));
    let resource = Resource { entry, scope, options, clock: Clock::new(options, times) };
    match entry.kind() {
        "Bundle" => read_bundle(entry.resource, reading),
        "DocumentReference" | "DiagnosticReport" | "Composition" | "Binary" => documents::read(&resource, reading),
        "Encounter" => updates::read_encounter(&resource, reading),
        "Patient" => updates::read_patient(&resource, reading),
        _ => Ok(()),
    }
}

fn read_bundle(bundle: &Value, reading: &mut Reading) -> Result<(), Rejection> {
    let given = list(&bundle["entry"]);
    let entries: Vec<Entry> = given.iter().map(|entry| Entry::new(entry, text(&bundle["type"]))).collect();
    let scope = Scope::new(&entries);
    // A Binary is a note of its own only where nothing can point at it.
    let has_owners =
        entries.iter().any(|entry| matches!(entry.kind(), "DocumentReference" | "DiagnosticReport" | "Composition"));
    // A history lists the latest version first.
    let mut order: Vec<usize> =
        (0..entries.len()).filter(|&index| !has_owners || entries[index].kind() != "Binary").collect();
    if bundle["type"] == "history" {
        order.reverse();
    }
    for index in order {
        reading.attempt(Some(("entry", index + 1)), |reading| {
            let request = &given[index]["request"];
            let kinds = ["DocumentReference", "DiagnosticReport", "Composition", "Encounter"];
            if request["method"] == "DELETE" && kinds.iter().any(|kind| text(&request["url"]).contains(kind)) {
                let cause = "a deletion names no patient; send the resource as `entered-in-error`";
                return Err(Rejection::new(Reason::MissingPatient, cause));
            }
            read_entry(entries[index], &scope, reading)
        });
    }
    Ok(())
}

/// A resource, with all that is needed to read it.
struct Resource<'a, 'b> {
    entry: Entry<'a>,
    scope: &'b Scope<'a>,
    options: &'b Options,
    clock: Clock<'b>,
}

impl<'a> Resource<'a, '_> {
    /// The value at a path such as `context.period.start`.
    fn get(&self, path: &str) -> &'a Value {
        path.split('.').fold(self.entry.resource, |value, name| &value[name])
    }

    fn time(&self, path: &str) -> Result<Time, Rejection> {
        match self.get(path) {
            Value::Null => Ok(None),
            Value::String(time) => self.clock.read(path, time),
            _ => Err(Rejection::invalid(path, "a time in a string")),
        }
    }

    fn id_of(&self, kind: &str, reference: &'a Value) -> Result<Option<String>, Rejection> {
        self.scope.id(kind, reference, self.entry, self.options)
    }

    fn own_id(&self) -> Result<Option<String>, Rejection> {
        references::best_id(
            self.entry.kind(),
            self.entry.name(self.options),
            self.entry.identifiers().collect(),
            self.options,
        )
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A field as a list, whether it repeats or not.
fn list(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(values) => values,
        one => std::slice::from_ref(one),
    }
}

/// The names, and then the codes, of one or several concepts.
fn codes(concepts: &Value) -> Vec<&str> {
    let all = list(concepts).iter().flat_map(|concept| {
        let of_codings = |key| list(&concept["coding"]).iter().chain([concept]).map(move |coding| text(&coding[key]));
        [text(concept), text(&concept["text"])].into_iter().chain(of_codings("display")).chain(of_codings("code"))
    });
    all.filter(|name| !name.is_empty()).collect()
}
