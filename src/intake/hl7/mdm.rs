//! MDM: one document, and what has become of it.

use super::observations::{self, Observation};
use super::{Message, blank_note, entity_id, find};
use crate::Note;
use crate::intake::{Reading, Rejection, identity};

pub(super) fn read(message: &Message, reading: &mut Reading) -> Result<(), Rejection> {
    let (segments, options) = (message.segments, reading.options);
    let txa = find(segments, "TXA").ok_or_else(|| Rejection::missing("TXA"))?;
    let (own_id, parent_id) = (entity_id(txa.field(12), options)?, entity_id(txa.field(13), options)?);
    let observations = Observation::all(segments);
    let types = txa.field(2).codes();
    let is_addendum = matches!(message.event, "T05" | "T06");
    let is_withdrawn = !is_addendum && observations::are_withdrawn(&observations);
    let is_cancelled = message.event == "T11" || txa.field(19).code() == "CA" || is_withdrawn;
    if !is_cancelled && reading.leaves_out(&types, &txa.field(18).codes()) {
        return Ok(());
    }
    let changed = message.time(Some(txa), 8)?.max(message.time(find(segments, "EVN"), 2)?);
    let note = Note {
        note_type: types.iter().find(|name| !name.is_empty()).cloned(),
        time: message.first_time(&[(Some(txa), 4), (Some(txa), 6), (Some(txa), 7)])?,
        updated: if changed.is_some() { changed } else { message.sent()? },
        ..blank_note(segments, options)?
    };
    let file_name = entity_id(txa.field(16), options)?;
    if is_cancelled {
        let note_id = own_id.or(file_name).or(parent_id).ok_or_else(|| Rejection::missing("TXA-12"))?;
        return reading.note(message.retraction(Note { note_id, ..note })?);
    }
    // A sender whose EVN-1 is another event's has copied segments from another message, and perhaps TXA-12 too.
    let is_consistent = message.recorded_event.is_empty() || message.recorded_event == message.event;
    let has_own_id = !is_addendum || is_consistent && parent_id.is_some() && parent_id != own_id;
    reading.note_with_body(|reading| {
        let text = observations::text(&observations, reading);
        let note_id = match own_id.or(file_name) {
            Some(id) if has_own_id => id,
            id => identity::by_content(id.as_ref().or(note.note_type.as_ref()).map_or("", |id| id), note.time, &text),
        };
        let replaces = parent_id.filter(|_| matches!(message.event, "T09" | "T10"));
        Ok(Note { note_id, text, replaces, ..note })
    })?;
    Ok(())
}
