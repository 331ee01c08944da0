//! The integration tests, in one binary so that they share a broker and are linked once.

mod annotate;
mod config;
mod demo;
mod docs;
mod evaluate;
mod extract;
mod formats;
mod kafka;
mod known_faults;
mod labelled;
mod properties;
mod risk;
mod rules;
mod runtime;
mod sections;
mod sentences;
mod support;
