//! Finds psychiatric symptoms, and the sentiment of seven readmission-risk domains, in clinical notes.
//!
//! An [`Extractor`] turns a [`Note`] into [`Event`]s. It needs no Kafka and no async runtime, and the model
//! and the rules are compiled in.
//!
//! ```
//! use notepulse::{Event, Extractor, Note, Options, labels::Status};
//!
//! notepulse::model::Package::Cpu.install()?; // ONNX Runtime; it is downloaded only once
//! let mut extractor = Extractor::new(&Options::default())?;
//! let note = Note::new("note-1", "patient-1", "Reports insomnia. Denies suicidal ideation.");
//! let mut found = Vec::new();
//! for event in extractor.extract(&note)? {
//!     if let Event::Symptom(symptom) = event {
//!         found.push((symptom.concept, symptom.status));
//!     }
//! }
//! assert_eq!(found, [("insomnia".into(), Status::Present), ("suicidal_ideation".into(), Status::Absent)]);
//! # Ok::<(), notepulse::Error>(())
//! ```
//!
//! [`extract::Pool`] does the same on every core, and [`kafka::run`] on a stream. [`risk`] turns the events into
//! risks and alerts.
//!
//! This crate logs no note text, but the `tokenizers` crate does at the `trace` level: keep that target out
//! of your logs, and keep panic messages out too.

#![warn(missing_docs)]

pub mod config;
mod digest;
mod error;
pub mod event;
pub mod export;
pub mod extract;
pub mod intake;
pub mod kafka;
pub mod labels;
pub mod learn;
pub mod metrics;
pub mod model;
mod note;
mod page;
pub mod risk;
pub mod rules;
mod strict_toml;
pub mod text;
mod update;

pub use error::{Error, Result};
pub use event::Event;
pub use extract::{Extractor, Options};
pub use note::Note;
pub use update::{News, Update};
