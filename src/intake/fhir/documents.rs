//! Notes from DocumentReference, DiagnosticReport and Composition.

use chrono::TimeDelta;
use serde_json::Value;

use super::references::identifier;
use super::{Resource, Time, codes, list, text};
use crate::Note;
use crate::intake::body::lines::Lines;
use crate::intake::body::{self, html};
use crate::intake::laboratory::is_laboratory;
use crate::intake::{Reading, Rejection, identity};

pub(super) fn read(resource: &Resource, reading: &mut Reading) -> Result<(), Rejection> {
    let kind = resource.entry.kind();
    let is_report = kind == "DiagnosticReport";
    let types = codes(resource.get(if is_report { "code" } else { "type" }));
    let categories = codes(resource.get("category"));
    let is_note = |name: &&str| name.to_lowercase().contains("note");
    if is_report && categories.iter().any(|code| is_laboratory(code)) && !categories.iter().chain(&types).any(is_note) {
        return Ok(());
    }
    let statuses = ["status", "docStatus"].map(|name| text(resource.get(name)));
    let is_retracted = statuses.iter().any(|status| matches!(*status, "entered-in-error" | "cancelled"));
    let labels = ["securityLabel", "confidentiality", "meta.security"].map(|path| codes(resource.get(path))).concat();
    if !is_retracted && reading.leaves_out(&[&types[..], &categories].concat(), &labels) {
        return Ok(());
    }
    let id = resource.own_id()?;
    let note = Note { note_type: types.first().map(|name| name.to_string()), ..header(resource)? };
    if is_retracted {
        return reading.note(Note { note_id: id.ok_or_else(|| Rejection::missing("id"))?, retracted: true, ..note });
    }
    let has_only_results =
        is_report && resource.get("presentedForm").is_null() && report_text(resource, reading)?.is_empty();
    if has_only_results {
        return Ok(());
    }
    let mut replaced = related(resource, "replaces")?;
    replaced.retain(|other| Some(other) != id.as_ref());
    let is_under_its_parent = related(resource, "appends")?.iter().any(|other| Some(other) == id.as_ref());
    let is_taken = reading.note_with_body(|reading| {
        let text = body_text(resource, reading)?;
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
    Ok(Note {
        patient_id: resource.id_of("Patient", first(&["subject", "securityContext"]))?,
        encounter_id: resource.id_of("Encounter", first(&["encounter", "context.encounter"]))?,
        time: effective.or(in_period).or(written).or(created),
        // DocumentReference.date stays the same in all versions, and must not hold a later one back.
        updated: resource
            .time("meta.lastUpdated")?
            .or(written.filter(|_| resource.entry.kind() != "DocumentReference")),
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

fn related(resource: &Resource, relation: &str) -> Result<Vec<String>, Rejection> {
    let target = |relation: &Value| match identifier(&relation["targetIdentifier"]) {
        Some(identifier) => identifier.id(resource.options).map(Some),
        None => {
            let reference = relation.get("target").unwrap_or(&relation["targetReference"]);
            resource.id_of(resource.entry.kind(), reference)
        }
    };
    let relations = list(resource.get("relatesTo")).iter().filter(|given| given["code"] == relation);
    relations.filter_map(|relation| target(relation).transpose()).collect()
}

fn body_text(resource: &Resource, reading: &mut Reading) -> Result<String, Rejection> {
    Ok(match resource.entry.kind() {
        "DocumentReference" => {
            attachments(list(resource.get("content")).iter().map(|content| &content["attachment"]), resource, reading)
        }
        "DiagnosticReport" => match attachments(list(resource.get("presentedForm")), resource, reading) {
            form if form.trim().is_empty() => report_text(resource, reading)?,
            form => form,
        },
        "Composition" => {
            let mut lines = Lines::default();
            let is_written = resource.get("text.status") == "additional" || resource.get("section").is_null();
            if is_written {
                lines.preformatted(&narrative(resource.entry.resource, reading)?);
            }
            sections(resource.get("section"), &mut lines, reading)?;
            lines.finish()
        }
        _ => attachments([resource.entry.resource], resource, reading),
    })
}

fn narrative(owner: &Value, reading: &Reading) -> Result<String, Rejection> {
    let div = Some(text(&owner["text"]["div"])).filter(|_| owner["text"]["status"] != "empty");
    html::text(div.unwrap_or_default(), reading.options)
}

fn sections(given: &Value, lines: &mut Lines, reading: &Reading) -> Result<(), Rejection> {
    for section in list(given) {
        let name = codes(&section["code"]).first().copied().unwrap_or_default();
        lines.heading(section["title"].as_str().unwrap_or(name));
        lines.gap(body::lines::Gap::Line);
        lines.preformatted(&narrative(section, reading)?);
        sections(&section["section"], lines, reading)?;
    }
    Ok(())
}

/// The conclusion, and the narrative unless it only repeats the results.
fn report_text(resource: &Resource, reading: &mut Reading) -> Result<String, Rejection> {
    let conclusion = body::of_text(text(resource.get("conclusion")), reading)?;
    let is_all_there_is =
        conclusion.is_empty() && resource.get("result").is_null() && resource.get("presentedForm").is_null();
    if resource.get("text.status") != "additional" && !is_all_there_is {
        return Ok(conclusion);
    }
    let narrative = narrative(resource.entry.resource, reading)?;
    Ok(if narrative.contains(&conclusion) {
        narrative
    } else {
        format!("{narrative}\n\n{conclusion}").trim().to_owned()
    })
}

/// Attachments of different types are forms of one document, and those of one type are its parts.
/// The plainest form that can be read whole is taken.
fn attachments<'a>(all: impl IntoIterator<Item = &'a Value>, resource: &Resource, reading: &mut Reading) -> String {
    let form = |attachment: &&Value| {
        let media_type = text(&attachment["contentType"]).to_lowercase();
        ["plain", "html", "rtf", "xml", "pdf", ""].iter().position(|word| media_type.contains(word))
    };
    let mut all: Vec<_> = all.into_iter().collect();
    all.sort_by_cached_key(form);
    all.dedup();
    let (mut best, mut faults) = (Vec::new(), None);
    for parts in all.chunk_by(|one, other| form(one) == form(other)) {
        let (mut texts, mut rejections) = (Vec::new(), Vec::new());
        for part in parts {
            match attachment(part, resource, reading) {
                Ok(text) => texts.extend(Some(text).filter(|text| !text.trim().is_empty())),
                Err(rejection) => rejections.push(rejection),
            }
        }
        if !texts.is_empty() && rejections.is_empty() {
            return texts.join("\n\n");
        }
        if best.is_empty() && (!texts.is_empty() || faults.is_none()) {
            (best, faults) = (texts, rejections.into_iter().next());
        }
    }
    faults.into_iter().for_each(|rejection| reading.reject(rejection));
    best.join("\n\n")
}

fn attachment(attachment: &Value, resource: &Resource, reading: &mut Reading) -> Result<String, Rejection> {
    let (url, declared) = (text(&attachment["url"]), text(&attachment["contentType"]));
    let binary = resource.scope.find(url, resource.entry).filter(|entry| entry.kind() == "Binary");
    let inline = url.strip_prefix("data:").and_then(|inline| inline.split_once(";base64,"));
    let (media_type, data) = match (text(&attachment["data"]), binary, inline) {
        ("", Some(binary), _) => (text(&binary.resource["contentType"]), text(&binary.resource["data"])),
        ("", None, Some(inline)) => inline,
        ("", None, None) if !url.is_empty() => return Err(Rejection::elsewhere("the attachment's `url`")),
        (data, ..) => (declared, data),
    };
    reading.spend(data.len() / 4)?;
    let bytes = body::base64(data, "the attachment's `data`")?;
    body::of_bytes(&bytes, if media_type.is_empty() { declared } else { media_type }, reading)
}
