//! Learns from a site's data: checks the model against labelled notes, and fits a model of readmission.

mod comparison;
pub mod labelled;
mod matching;
pub mod readmission;
mod report;
mod scores;

pub use comparison::{Comparison, Mistake};
pub use report::{Bin, Breakdown, Report};
