//! The transactional loop, and the stages that run on it. See `docs/kafka.md`.
//!
//! One thread owns the consumer and the producer: [`run`] hands records to a [`Stage`] and commits its
//! outputs with their offsets. A [`Control`] watches and stops it from outside.

mod batch;
mod client;
mod committer;
mod connection;
mod control;
mod extract_stage;
mod lanes;
mod reader;
mod restorer;
mod risk_stage;
mod routes;
mod sender;
mod stage;
mod stream;
mod topics;
mod writer;

pub use control::Control;
pub use extract_stage::ExtractStage;
pub use risk_stage::RiskStage;
pub use sender::Sender;
pub use stage::{Headers, Outcome, Output, Record, Stage, Ticket, Wiring};
pub use stream::run;
