//! MDM: one document, and what has become of it.

use super::message::Segment;
use super::observations::{self, Kind, Observation};
use super::{Message, blank_note, entity_id, find, text};
use crate::Note;
use crate::intake::{Options, Reading, Rejection, identity};

pub(super) fn read(message: &Message, reading: &mut Reading) -> Result<(), Rejection> {
    let (segments, options) = (message.segments, reading.options);
    let txa = find(segments, "TXA").ok_or_else(|| Rejection::missing("TXA"))?;
    if ["PID", "TXA"].iter().any(|name| segments.iter().filter(|segment| segment.name() == *name).count() > 1) {
        return Err(Rejection::damaged("an MDM has a second PID or TXA; two messages may have run together"));
    }
    let ((own_id, parent_id), observations) = (ids(txa, options)?, body(segments));
    let is_cancelled =
        message.event == "T11" || txa.field(19).code() == "CA" || observations::are_withdrawn(&observations);
    if !is_cancelled && reading.leaves_out(&txa.field(2).codes(), &txa.field(18).codes()) {
        return Ok(());
    }
    let note = header(message, txa, options)?;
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

/// The document's id and its parent's. TXA-13 may leave out the namespace that TXA-12 has.
fn ids(txa: &Segment, options: &Options) -> Result<(Option<String>, Option<String>), Rejection> {
    let (own_id, parent_id) = (entity_id(txa.field(12), options)?, entity_id(txa.field(13), options)?);
    let namespace = own_id.as_ref().and_then(|id| id.rsplit_once('|')).filter(|_| !txa.field(12).code().is_empty());
    let parent_id = match (parent_id, namespace) {
        (Some(id), Some((namespace, _))) if !id.contains('|') => Some(identity::checked(format!("{namespace}|{id}"))?),
        (id, _) => id,
    };
    Ok((own_id, parent_id))
}

/// The patient, the encounter, the type and the times.
fn header(message: &Message, txa: &Segment, options: &Options) -> Result<Note, Rejection> {
    // MSH-7 orders the versions nearly as well, so a fault in these two is not worth a note.
    let changed = [message.time(Some(txa), 8), message.time(find(message.segments, "EVN"), 2)]
        .into_iter()
        .flatten()
        .max()
        .flatten();
    let time = message.first_time(&[(Some(txa), 4), (Some(txa), 6), (Some(txa), 7)])?;
    // News that a note is obsolete must not undo the replacement that made it so.
    let obsolete_since = time.filter(|_| txa.field(19).code() == "OB");
    Ok(Note {
        note_type: txa.field(2).codes().into_iter().find(|name| !name.is_empty()),
        time,
        updated: obsolete_since.or(changed).map_or_else(|| message.sent(), |time| Ok(Some(time)))?,
        ..blank_note(message.segments, options)?
    })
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
