//! The native note or update, from the fields of a record. See `docs/input.md`.

use super::fields::{Field, Record, Source};
use crate::event::Visit;
use crate::intake::{Reading, Reason, Rejection, Skip, body, identity};
use crate::{News, Note};

pub(super) fn read(record: &Record, reading: &mut Reading) -> Result<(), Rejection> {
    let retracted = record.flag(Field::Retracted)?.unwrap_or(false);
    if is_update(record) {
        return update(record, retracted, reading);
    }
    let note_type = record.id(Field::NoteType)?;
    let is_filtered = !reading.options.skip_confidentiality.is_empty();
    let confidentiality = if is_filtered { record.id(Field::Confidentiality)? } else { None };
    if !retracted && reading.leaves_out(note_type.as_slice(), confidentiality.as_slice()) {
        return Ok(());
    }
    let is_unnumbered = record.source == Source::Table && record.get(Field::NoteId).is_null() && !retracted;
    let note_id = if is_unnumbered { None } else { Some(note_id(record)?) };
    let text = match record.body()? {
        _ if retracted => String::new(),
        Some(bytes) => body::of_bytes(&bytes, "", reading)?,
        None => return Err(record.missing(Field::Text)),
    };
    // A table can't tell an empty text from a missing one, which must blank no earlier version.
    if record.source == Source::Table && text.trim().is_empty() && !retracted {
        reading.skip(Skip::NoBody);
        return Ok(());
    }
    let (time, encounter_id) = (record.time(Field::Time)?, record.id(Field::EncounterId)?);
    let by_content =
        || identity::by_content("row", time, &serde_json::json!([encounter_id, note_type, text]).to_string());
    reading.note(Note {
        note_id: note_id.unwrap_or_else(by_content),
        patient_id: record.id(Field::PatientId)?,
        text,
        encounter_id,
        note_type,
        time,
        updated: record.time(Field::Updated)?.max(record.changed()),
        received: None,
        replaces: record.id(Field::Replaces)?,
        retracted,
    })
}

/// A row that the database has deleted.
pub(super) fn read_deletion(record: &Record, reading: &mut Reading) -> Result<(), Rejection> {
    if is_update(record) {
        return update(record, true, reading);
    }
    let note = retraction(record)?;
    reading.note(Note { updated: record.time(Field::Updated)?.max(note.updated), ..note })
}

pub(super) fn retraction(record: &Record) -> Result<Note, Rejection> {
    let (note_id, patient_id) = (note_id(record)?, record.id(Field::PatientId)?);
    Ok(Note { note_id, patient_id, updated: record.changed(), retracted: true, ..Note::default() })
}

/// A site's notes may have a `type` of their own, and no text must be passed over for it.
fn is_update(record: &Record) -> bool {
    let text = record.get(Field::Text);
    let lacks_text = text.is_null() || record.source == Source::Table && text == "";
    !record.get(Field::Type).is_null() && record.get(Field::NoteId).is_null() && lacks_text
}

/// Some databases keep a note in numbered rows, which must not overwrite each other.
fn note_id(record: &Record) -> Result<String, Rejection> {
    let id = record.required_id(Field::NoteId)?;
    match record.part()? {
        Some(line) if line != "1" => identity::checked(format!("{id}#{line}")),
        _ => Ok(id),
    }
}

fn update(record: &Record, retracted: bool, reading: &mut Reading) -> Result<(), Rejection> {
    let no_patient = || Rejection::new(Reason::MissingPatient, record.missing(Field::PatientId).detail);
    let patient_id = record.id(Field::PatientId)?.ok_or_else(no_patient)?;
    let times = [record.time(Field::Time)?, record.time(Field::Updated)?.max(record.changed())];
    let news = match record.get(Field::Type).as_str().unwrap_or_default().trim().to_lowercase().as_str() {
        "encounter" => News::Encounter(record.required_id(Field::EncounterId)?, visit(record, retracted)?),
        "death" => News::Death { retracted },
        "merge" | "erasure" if retracted => {
            return Err(record.invalid(Field::Retracted, "false: this can't be taken back"));
        }
        "merge" => match record.required_id(Field::Into)? {
            into if into == patient_id => return Err(record.invalid(Field::Into, "another patient than `patient_id`")),
            into => News::MergeInto(into),
        },
        "erasure" => News::Erasure,
        _ => {
            let expected = "encounter, death, merge or erasure, unless `note_id` and `text` make it a note";
            return Err(record.invalid(Field::Type, expected));
        }
    };
    reading.update(patient_id, times, news);
    Ok(())
}

fn visit(record: &Record, retracted: bool) -> Result<Visit, Rejection> {
    let visit = Visit {
        class: record.choice(Field::Class, "inpatient, emergency or outpatient")?,
        admitted: record.time(Field::Admitted)?,
        discharged: record.time(Field::Discharged)?,
        disposition: record.choice(Field::Disposition, "home, transfer, died or other")?,
        planned: record.flag(Field::Planned)?,
        psychiatric: record.flag(Field::Psychiatric)?,
        location: record.id(Field::Location)?,
        attending: record.id(Field::Attending)?,
        discharge_cancelled: record.flag(Field::DischargeCancelled)?.unwrap_or(false),
        retracted,
    };
    match (visit.admitted, visit.discharged) {
        (Some(admitted), Some(discharged)) if discharged < admitted => {
            Err(record.invalid(Field::Discharged, "no earlier than `admitted`"))
        }
        // Under other names the times would be ignored, and the patient would seem never to have been admitted.
        _ if visit == Visit { class: visit.class, ..Visit::default() } => {
            Err(Rejection::new(Reason::MissingField, "an encounter needs `admitted`, `discharged` or other news"))
        }
        _ => Ok(visit),
    }
}
