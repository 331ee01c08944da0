//! The integration tests, in one binary so that they share a broker and are linked once.

mod annotate;
mod config;
mod docs;
mod extract;
mod files;
mod kafka;
mod properties;
mod rules;
mod runtime;
mod sections;
mod sentences;
mod support;
