//! From summaries and updates to patient state, risks and alerts. Nothing here knows Kafka. See `docs/risk.md`.
//!
//! ```
//! use notepulse::risk::{Policy, Replay};
//! use notepulse::{Event, Extractor, Note, Options, event::AlertKind, rules::Rules};
//!
//! notepulse::model::Package::Cpu.install()?;
//! let mut extractor = Extractor::new(&Options::default())?;
//! let mut replay = Replay::new(Policy::new(&Rules::load(None)?, None)?.into(), chrono::Utc::now());
//! let mut kinds = Vec::new();
//! for event in extractor.extract(&Note::new("note-1", "patient-1", "She wants to die."))? {
//!     for outcome in replay.push(&event)? {
//!         if let Event::Alert(alert) = outcome {
//!             kinds.push(alert.kind);
//!         }
//!     }
//! }
//! assert_eq!(kinds, [AlertKind::SuicideRisk]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alerts;
mod erasure;
pub(crate) mod features;
mod filing;
mod history;
mod merge;
mod policy;
mod replay;
pub(crate) mod scoring;
mod state;
pub(crate) mod stays;
pub(crate) mod time;
mod tracker;
mod turn;

pub(crate) use history::Chart;
pub use history::{Dating, History};
pub use policy::Policy;
pub use replay::Replay;
pub use state::Change;
pub use tracker::{Effects, Tracker};
