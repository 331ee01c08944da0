//! Checks the model against labelled notes. See `docs/evaluation.md`.

mod comparison;
pub mod labelled;
mod matching;
mod report;
mod scores;

pub use comparison::{Comparison, Mistake};
pub use report::{Bin, Breakdown, Report};
