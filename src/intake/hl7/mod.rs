//! HL7 v2: notes from MDM and ORU, and updates from ADT.

mod adt;
mod attachments;
mod escapes;
mod mdm;
mod message;
mod observations;
mod oru;
mod text;

use chrono::{DateTime, Utc};
use message::{Segment, Syntax, Value};

use super::identity::{self, Identifier};
use super::time::Clock;
use super::{Options, Reading, Rejection, Skip, encoding};
use crate::Note;

type Time = Option<DateTime<Utc>>;

pub(super) fn read(bytes: &[u8], reading: &mut Reading) -> Result<(), Rejection> {
    let syntax = Syntax::of(bytes)?;
    let text = encoding::decode(bytes, syntax.charset);
    let segments = message::segments(&text, &syntax);
    let (msh, options) = (&segments[0], reading.options);
    if options.skip_test_messages && matches!(&*msh.field(11).code().to_uppercase(), "T" | "D") {
        reading.skip(Skip::TestMessage);
        return Ok(());
    }
    // "ADT^A01", or "ADT_A01" from a sender that gives only the structure.
    let kind = [1, 2].map(|number| msh.field(9).component(number).code().to_uppercase()).join("_");
    let mut names = kind.split('_').filter(|name| !name.is_empty());
    let (kind, event) = (names.next().ok_or_else(|| Rejection::missing("MSH-9"))?, names.next());
    let recorded_event = find(&segments, "EVN").map(|evn| evn.field(1).code().to_uppercase()).unwrap_or_default();
    let clock = Clock::new(options, [&*msh.field(7).code()]);
    let message = Message {
        event: event.unwrap_or(&recorded_event),
        recorded_event: &recorded_event,
        segments: &segments,
        clock,
    };
    match kind {
        "MDM" => mdm::read(&message, reading),
        "ORU" => reading.or_no_note(|reading| oru::read(&message, reading)),
        "ADT" => reading.or_no_note(|reading| adt::read(&message, reading)),
        _ => {
            reading.skip(Skip::NoNote);
            Ok(())
        }
    }
}

struct Message<'a> {
    /// From MSH-9. EVN-1 stands in only where that has none.
    event: &'a str,
    /// EVN-1.
    recorded_event: &'a str,
    segments: &'a [Segment<'a>],
    clock: Clock<'a>,
}

impl<'a> Message<'a> {
    /// The latest time in a field, if the segment is there.
    fn time(&self, segment: Option<&Segment>, number: usize) -> Result<Time, Rejection> {
        let Some(segment) = segment else { return Ok(None) };
        let name = format!("{}-{number}", segment.name());
        let mut times = segment.field(number).repetitions().map(|time| self.clock.read(&name, &time.code()));
        times.try_fold(None, |latest, time| Ok(latest.max(time?)))
    }

    /// The first of these fields to hold a time.
    fn first_time(&self, fields: &[(Option<&Segment>, usize)]) -> Result<Time, Rejection> {
        fields.iter().find_map(|&(segment, number)| self.time(segment, number).transpose()).transpose()
    }

    fn sent(&self) -> Result<Time, Rejection> {
        self.time(self.segments.first(), 7)
    }

    /// Each patient's segments, from the PID on; or all, if there is no PID.
    fn patients(&self) -> impl Iterator<Item = &'a [Segment<'a>]> + use<'a> {
        let first = self.segments.iter().position(|segment| segment.name() == "PID").unwrap_or(0);
        self.segments[first..].chunk_by(|_, next| next.name() != "PID")
    }

    /// A message that continues another (MSH-14) holds a further part of the note, not a new version.
    fn of_this_fragment(&self, note_id: String) -> String {
        let pointer = self.segments[0].field(14);
        if pointer.is_empty() { note_id } else { identity::derived(&note_id, &[pointer.raw]) }
    }

    /// Takes a note back. A cancellation can repeat the times of the version that it cancels.
    fn retraction(&self, note: Note) -> Result<Note, Rejection> {
        Ok(Note { retracted: true, updated: note.updated.max(self.sent()?), ..note })
    }
}

fn find<'a, 'b>(segments: &'a [Segment<'b>], name: &str) -> Option<&'a Segment<'b>> {
    segments.iter().find(|segment| segment.name() == name)
}

/// A value of the type CX.
fn identifier(value: Value) -> Identifier {
    let [name, universal] = [1, 2].map(|number| value.component(4).subcomponent(number).code());
    let mut identifier = Identifier::new(&name, &value.code());
    (identifier.authority[1], identifier.kind) = (universal, value.component(5).code());
    identifier
}

fn identifiers(field: Value) -> Vec<Identifier> {
    field.repetitions().take(identity::MOST_IDENTIFIERS).map(identifier).filter(|id| !id.value.is_empty()).collect()
}

/// From PID-3, or from PID-2 where old systems have it.
fn patient_identifiers(segments: &[Segment]) -> Vec<Identifier> {
    let fields = find(segments, "PID").into_iter().flat_map(|pid| [3, 2].map(|number| pid.field(number)));
    fields.map(identifiers).find(|given| !given.is_empty()).unwrap_or_default()
}

fn patient(segments: &[Segment], options: &Options) -> Result<Option<Identifier>, Rejection> {
    identity::choose(patient_identifiers(segments), options)
}

/// The visit number, or else the account number.
fn encounter_id(segments: &[Segment], options: &Options) -> Result<Option<String>, Rejection> {
    let given = [("PV1", 19), ("PID", 18)].into_iter().filter_map(|(name, n)| Some(find(segments, name)?.field(n)));
    given.map(identifier).find(|visit| !visit.value.is_empty()).map(|visit| visit.id(options)).transpose()
}

/// A note with no more than its patient and its encounter.
fn blank_note(segments: &[Segment], options: &Options) -> Result<Note, Rejection> {
    let patient_id = patient(segments, options)?.map(|patient| patient.id(options)).transpose()?;
    Ok(Note { patient_id, encounter_id: encounter_id(segments, options)?, ..Note::default() })
}

/// A value of the type EI. Some systems leave its first component empty, and put the id further back.
fn entity_id(value: Value, options: &Options) -> Result<Option<String>, Rejection> {
    let [id, name, universal] = [1, 2, 3].map(|number| value.component(number).code());
    if id.is_empty() {
        let parts: Vec<_> = value.components().map(Value::code).filter(|part| !part.is_empty()).collect();
        return (!parts.is_empty()).then(|| identity::checked(parts.join("|"))).transpose();
    }
    let mut identifier = Identifier::new(&name, &id);
    identifier.authority[1] = universal;
    identifier.id(options).map(Some)
}
