//! The log on standard error, which no note text may reach.

use std::io::{self, IsTerminal};

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Starts logging at the level in `NOTEPULSE_LOG`, else at `default_level`.
pub fn start(default_level: &str) {
    let wanted = std::env::var("NOTEPULSE_LOG").ok().filter(|level| !level.is_empty());
    let level = wanted.as_deref().unwrap_or(default_level).parse::<LevelFilter>();
    // Only our own lines: at `trace`, the tokenizer logs the characters that it reads.
    let ours = Targets::new().with_target("notepulse", level.clone().unwrap_or(LevelFilter::INFO));
    let lines = tracing_subscriber::fmt::layer().with_writer(io::stderr).with_ansi(io::stderr().is_terminal());
    tracing_subscriber::registry().with(lines.with_target(false)).with(ours).init();
    if level.is_err() {
        tracing::warn!("NOTEPULSE_LOG must be off, error, warn, info, debug or trace");
    }
    // The message of a panic can quote a string, so only its place is told.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("internal error at {}", panic.location().map(ToString::to_string).unwrap_or_default());
    }));
}
