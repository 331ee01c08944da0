//! MDM: one document, and what has become of it.

use super::message::Segment;
use super::observations::{self, Kind, Observation};
use super::{Message, blank_note, entity_id, find, text};
use crate::Note;
use crate::intake::{Reading, Rejection, identity};

pub(super) fn read(message: &Message, reading: &mut Reading) -> Result<(), Rejection> {
    let (segments, options) = (message.segments, reading.options);
    let txa = find(segments, "TXA").ok_or_else(|| Rejection::missing("TXA"))?;
    if ["PID", "TXA"].iter().any(|name| segments.iter().filter(|segment| segment.name() == *name).count() > 1) {
        return Err(Rejection::damaged("an MDM has a second PID or TXA; two messages may have run together"));
    }
    let (own_id, parent_id) = (entity_id(txa.field(12), options)?, entity_id(txa.field(13), options)?);
    // TXA-13 may leave out the namespace that TXA-12 has.
    let namespace = own_id.as_ref().and_then(|id| id.rsplit_once('|')).filter(|_| !txa.field(12).code().is_empty());
    let parent_id = parent_id.map(|id| match namespace {
        Some((namespace, _)) if !id.contains('|') => identity::checked(format!("{namespace}|{id}")),
        _ => Ok(id),
    });
    let (parent_id, observations) = (parent_id.transpose()?, body(segments));
    let types = txa.field(2).codes();
    let is_cancelled =
        message.event == "T11" || txa.field(19).code() == "CA" || observations::are_withdrawn(&observations);
    if !is_cancelled && reading.leaves_out(&types, &txa.field(18).codes()) {
        return Ok(());
    }
    // MSH-7 orders the versions nearly as well, so a fault in these two is not worth a note.
    let changed =
        [message.time(Some(txa), 8), message.time(find(segments, "EVN"), 2)].into_iter().flatten().max().flatten();
    let time = message.first_time(&[(Some(txa), 4), (Some(txa), 6), (Some(txa), 7)])?;
    // News that a note is obsolete must not undo the replacement that made it so.
    let obsolete_since = time.filter(|_| txa.field(19).code() == "OB");
    let note = Note {
        note_type: types.iter().find(|name| !name.is_empty()).cloned(),
        time,
        updated: obsolete_since.or(changed).map_or_else(|| message.sent(), |time| Ok(Some(time)))?,
        ..blank_note(segments, options)?
    };
    // A sender whose EVN-1 is another event's has copied segments from another message, and perhaps TXA-12 too.
    let is_consistent = message.recorded_event.is_empty() || message.recorded_event == message.event;
    let has_other_parent = is_consistent && parent_id.is_some() && parent_id != own_id;
    let is_addendum = match message.event {
        "T05" | "T06" => true,
        "T03" | "T04" | "T07" | "T08" => parent_id.is_some() && parent_id == own_id,
        "T11" => parent_id.is_some() && parent_id == own_id && observations.iter().any(Observation::is_body),
        _ => false,
    };
    // Some senders give all their files one name.
    let file_name = entity_id(txa.field(16), options)?.map(|name| identity::by_content(&name, note.time, ""));
    let own_id = own_id.or(file_name);
    if is_cancelled && (has_other_parent || !is_addendum) {
        let note_id = own_id.or(parent_id).ok_or_else(|| Rejection::missing("TXA-12"))?;
        return reading.note(message.retraction(Note { note_id, ..note })?);
    }
    let is_replacement = matches!(message.event, "T09" | "T10");
    reading.note_with_body(|reading| {
        let text = text::of(&observations, reading);
        let is_addendum = is_addendum || !is_replacement && text::is_addendum(&observations, &text);
        let note_id = match own_id {
            Some(id) if has_other_parent || !is_addendum => message.of_this_fragment(id),
            id => identity::by_content(id.as_ref().or(note.note_type.as_ref()).map_or("", |id| id), note.time, &text),
        };
        let note = Note { note_id, text, replaces: parent_id.filter(|_| is_replacement), ..note };
        if is_cancelled { message.retraction(note) } else { Ok(note) }
    })?;
    Ok(())
}

/// A document with no text may have its words under a coded type, or in comments.
fn body<'a>(segments: &'a [Segment]) -> Vec<Observation<'a>> {
    let mut observations = Observation::all(segments, false);
    if !observations.iter().any(Observation::is_body) {
        let document = segments.iter().position(|segment| segment.name() == "TXA").unwrap_or(0);
        observations = Observation::all(&segments[document..], true);
        let wordy = observations.iter_mut().filter(|part| part.kind == Kind::Measurement && part.has_words(4));
        wordy.for_each(|part| part.kind = Kind::Text);
    }
    observations
}
