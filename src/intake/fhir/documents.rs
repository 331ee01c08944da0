//! Notes from DocumentReference, DiagnosticReport and Composition.

use chrono::TimeDelta;
use serde_json::Value;

use super::references::identifier;
use super::{Resource, Time, bodies, codes, list, text};
use crate::Note;
use crate::intake::laboratory::{is_laboratory, names_a_note};
use crate::intake::{Reading, Rejection, identity};

pub(super) fn read(resource: &Resource, reading: &mut Reading) -> Result<(), Rejection> {
    let kind = resource.entry.kind();
    let is_report = kind == "DiagnosticReport";
    let types = codes(resource.get(if is_report { "code" } else { "type" }));
    let categories = codes(resource.get("category"));
    let is_note = categories.iter().chain(&types).any(|name| names_a_note(name));
    if is_report && categories.iter().any(|code| is_laboratory(code)) && !is_note {
        return Ok(());
    }
    let statuses = ["status", "docStatus"].map(|name| text(resource.get(name)));
    let is_retracted = statuses.iter().any(|status| matches!(*status, "entered-in-error" | "cancelled"));
    let labels = ["securityLabel", "confidentiality", "meta.security"].map(|path| codes(resource.get(path))).concat();
    if !is_retracted && reading.leaves_out(&[&types[..], &categories].concat(), &labels) {
        return Ok(());
    }
    let id = resource.own_id()?;
    let note = Note { note_type: types.first().map(identity::shortened), ..header(resource)? };
    if is_retracted {
        return reading.note(Note { note_id: id.ok_or_else(|| Rejection::missing("id"))?, retracted: true, ..note });
    }
    let is_without_form = is_report && resource.get("presentedForm").is_null();
    let words = is_without_form.then(|| bodies::text_of(resource, is_note, reading)).transpose()?;
    if words.as_ref().is_some_and(String::is_empty) {
        return Ok(());
    }
    let mut replaced = related(resource, "replaces")?;
    replaced.retain(|other| Some(other) != id.as_ref());
    let is_under_its_parent = related(resource, "appends")?.iter().any(|other| Some(other) == id.as_ref());
    let is_taken = reading.note_with_body(|reading| {
        let text = words.map_or_else(|| bodies::text_of(resource, is_note, reading), Ok)?;
        let note_id = match id {
            Some(id) if !is_under_its_parent => id,
            id => identity::by_content(id.as_deref().unwrap_or(kind), note.time, &text),
        };
        Ok(Note { note_id, text, replaces: replaced.pop(), ..note.clone() })
    })?;
    let mut others = replaced.into_iter().filter(|_| is_taken);
    others.try_for_each(|note_id| reading.note(Note { note_id, retracted: true, ..note.clone() }))
}

/// The patient, the encounter and the times.
fn header(resource: &Resource) -> Result<Note, Rejection> {
    let first = |paths: &[&str]| paths.iter().find_map(|path| list(resource.get(path)).first()).unwrap_or(&Value::Null);
    let written = resource.time("date")?.or(resource.time("issued")?);
    let period = ["context.period", "effectivePeriod"].into_iter().find(|path| !resource.get(path).is_null());
    let ends = period.map(|path| ["start", "end"].map(|end| resource.time(&format!("{path}.{end}"))));
    let in_period = ends.map(|[start, end]| Ok::<_, Rejection>(within(start?, end?, written))).transpose()?.flatten();
    let effective = resource.time("effectiveDateTime")?.or(resource.time("effectiveInstant")?);
    let created = resource.clock.read("creation", text(&resource.get("content")[0]["attachment"]["creation"]))?;
    let (time, changed) = (effective.or(in_period).or(written).or(created), resource.time("meta.lastUpdated")?);
    Ok(Note {
        patient_id: resource.id_of("Patient", first(&["subject", "securityContext"]))?,
        encounter_id: resource.id_of("Encounter", first(&["encounter", "context.encounter"]))?,
        time,
        // Being marked as superseded must not undo the replacement that did it.
        updated: if resource.get("status") == "superseded" {
            written.or(time).or(changed)
        } else {
            changed.or(written)
        },
        ..Note::default()
    })
}

/// A period is often a whole stay, and then its start is long before the day that the note is about.
fn within(start: Time, end: Time, written: Time) -> Time {
    match (start, end, written) {
        (Some(start), Some(end), Some(written)) if end - start > TimeDelta::days(1) => Some(written.clamp(start, end)),
        (Some(start), None, Some(written)) if written - start > TimeDelta::days(1) => Some(written),
        _ => start.or(end),
    }
}

fn related<'a>(resource: &Resource<'a, '_>, relation: &str) -> Result<Vec<String>, Rejection> {
    let target = |relation: &'a Value| match identifier(&relation["targetIdentifier"]) {
        Some(identifier) => identifier.id(resource.options).map(Some),
        None => {
            let reference = relation.get("target").unwrap_or(&relation["targetReference"]);
            resource.id_of(resource.entry.kind(), reference)
        }
    };
    let relations = list(resource.get("relatesTo")).iter().filter(|given| given["code"] == relation);
    relations.filter_map(|relation| target(relation).transpose()).collect()
}
