//! What is kept of a patient: small records, each of which is one record on the state topic.

mod edit;
mod encounter;
mod excerpts;
mod keys;
mod ledger;
mod names;
mod note;
mod patient;
mod record;
mod version;

pub use edit::Change;
pub(crate) use edit::Edit;
pub(crate) use encounter::{EncounterRecord, Known};
pub(crate) use keys::{Digest, PatientKey, Place, Slot};
pub(crate) use ledger::{Ledger, Raised, Standing};
pub(crate) use names::{Name, NameSet};
pub(crate) use note::{Mention, NoteRecord, Warning};
pub(crate) use patient::{Entry, Patient};
pub(crate) use record::{Alias, Cutoff, Links, Record};
pub(crate) use version::Version;
