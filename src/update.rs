//! What a hospital reports of a patient besides notes, whatever format it came in.

use chrono::{DateTime, Utc};

use crate::event::{Death, Encounter, Erasure, Event, Merge, PatientHeader, Visit};

/// An admission, a discharge, a death, a merge or an erasure. It has no `Debug`, so that it can't reach a log.
#[derive(Clone, PartialEq, Eq)]
pub struct Update {
    /// The patient.
    pub patient_id: String,
    /// When it happened.
    pub time: Option<DateTime<Utc>>,
    /// When this version was written.
    pub updated: Option<DateTime<Utc>>,
    /// The timestamp of the Kafka record that carried it.
    pub received: Option<DateTime<Utc>>,
    /// What happened.
    pub news: News,
}

/// What an [`Update`] reports.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum News {
    /// Fields of the encounter with this id.
    Encounter(String, Visit),
    /// The patient has died.
    Death {
        /// Whether that was reported in error.
        retracted: bool,
    },
    /// The patient is the one with this id.
    MergeInto(String),
    /// The patient's state is to be removed.
    Erasure,
}

impl Update {
    /// The event that carries the update to the `risk` stage.
    pub fn into_event(self, model: &str) -> Event {
        let Self { patient_id, time, updated, received, news } = self;
        // `received` stays out of the id, so that an update sent twice has the same one.
        let header = |happened: Option<_>, content| {
            PatientHeader::new(Some(&patient_id), happened.or(updated).or(received), model, (time, updated, content))
        };
        match news {
            News::Encounter(encounter_id, visit) => {
                let happened = time.or(visit.discharged).or(visit.admitted);
                let header = header(happened, serde_json::json!(["encounter", encounter_id, visit]));
                Event::Encounter(Encounter { header, encounter_id, updated, received, visit })
            }
            News::Death { retracted } => {
                let header = header(time, serde_json::json!(["death", retracted]));
                Event::Death(Death { header, updated, received, retracted })
            }
            News::MergeInto(into) => {
                Event::Merge(Merge { header: header(time, serde_json::json!(["merge", into])), received, into })
            }
            News::Erasure => Event::Erasure(Erasure { header: header(time, serde_json::json!(["erasure"])), received }),
        }
    }
}
