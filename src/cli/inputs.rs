//! The files that a command was given, with a progress bar and a report of what is rejected.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use notepulse::intake::files::{self, Input, STANDARD_INPUT};
use notepulse::intake::{self, Outcome, Rejection, Skip};
use notepulse::learn::labelled::{self, LabelledSet};
use notepulse::rules::Rules;
use notepulse::{Error, Event};

use super::Rejected;

#[derive(Args)]
pub struct Files {
    /// Notes in any format, or folders of them [default: standard input]
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
}

impl Files {
    /// The notes, read as they are needed.
    pub fn open(
        self,
        options: &intake::Options,
    ) -> notepulse::Result<(impl Iterator<Item = Input> + Send + use<>, Progress)> {
        open(self.paths, options.clone())
    }
}

#[derive(Args)]
pub struct EventFiles {
    /// Events as JSON Lines, from `annotate` or from the topics [default: standard input]
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
}

impl EventFiles {
    pub fn one(path: &Path) -> Self {
        Self { paths: vec![path.to_owned()] }
    }

    /// Hands `take` each event of these `kinds`, and reports those that can't be read or that it rejects.
    pub fn for_each(
        self,
        kinds: &[&str],
        mut take: impl FnMut(Event) -> io::Result<Result<(), Rejection>>,
    ) -> anyhow::Result<Progress> {
        let (inputs, mut progress) = open(self.paths, intake::Options::default())?;
        for input in inputs {
            let outcome = match input.event(kinds) {
                Ok(Some(event)) => progress.printing(|| take(event))?,
                other => other.map(drop),
            };
            if let Err(rejection) = outcome {
                progress.reject(&input.origin, rejection);
            }
            progress.advance(input.size());
        }
        Ok(progress)
    }
}

/// The inputs of these files and folders, or else of standard input.
fn open(
    paths: Vec<PathBuf>,
    options: intake::Options,
) -> notepulse::Result<(impl Iterator<Item = Input> + Send + use<>, Progress)> {
    if paths.is_empty() && io::stdin().is_terminal() {
        return Err(Error::Config("name a file or a folder, pipe notes in, or give `-` to type one".into()));
    }
    let paths = if paths.is_empty() { vec![STANDARD_INPUT.into()] } else { files::list(&paths) };
    if paths.is_empty() {
        return Err(Error::Config("the folder holds no files".into()));
    }
    let progress = Progress::new(&paths);
    Ok((paths.into_iter().flat_map(move |path| files::read(&path, &options)), progress))
}

#[derive(Args)]
pub struct LabelledFiles {
    /// Labelled notes as JSON Lines, corpus markup, brat files or Label Studio's JSON export, or folders of them
    #[arg(value_name = "GOLD", required = true)]
    paths: Vec<PathBuf>,
}

impl LabelledFiles {
    pub fn paths(&self) -> Vec<PathBuf> {
        files::list(&self.paths)
    }

    /// The notes, after a report of those that are rejected.
    pub fn read(&self, rules: &Rules) -> notepulse::Result<LabelledSet> {
        let set = labelled::read(&self.paths, rules);
        for (origin, cause) in &set.rejected {
            eprintln!("{origin}: {cause}");
        }
        if set.notes.is_empty() {
            return Err(Error::Config("no labelled note could be read".into()));
        }
        if !set.rejected.is_empty() {
            eprintln!("{} of {} inputs were rejected", set.rejected.len(), set.rejected.len() + set.notes.len());
        }
        Ok(set)
    }
}

/// A bar on standard error, drawn only on a terminal.
pub struct Progress {
    bar: ProgressBar,
    inputs: usize,
    rejected: Rejected,
    skipped: BTreeMap<Skip, usize>,
}

impl Progress {
    fn new(paths: &[PathBuf]) -> Self {
        let size = |path: &PathBuf| path.metadata().map_or(0, |metadata| metadata.len());
        let (bar, template) = if paths.iter().any(|path| path == Path::new(STANDARD_INPUT)) {
            (ProgressBar::no_length(), "{spinner} {msg}, {decimal_bytes}")
        } else {
            (ProgressBar::new(paths.iter().map(size).sum()), "{wide_bar} {percent}% {msg}, {eta} left")
        };
        bar.set_style(ProgressStyle::with_template(template).expect("a valid template"));
        Self { bar, inputs: 0, rejected: 0, skipped: BTreeMap::new() }
    }

    pub fn advance(&mut self, bytes: usize) {
        self.inputs += 1;
        self.bar.set_message(format!("{} inputs", self.inputs));
        self.bar.inc(bytes as u64);
    }

    pub fn reject(&mut self, origin: &str, cause: impl Display) {
        self.rejected += 1;
        self.bar.suspend(|| eprintln!("{origin}: {cause}"));
    }

    /// Counts what was skipped, reports what was rejected, and returns the rest.
    pub fn report<T>(&mut self, origin: &str, outcome: Outcome<T>) -> Vec<T> {
        outcome.skips.into_iter().for_each(|skip| *self.skipped.entry(skip).or_default() += 1);
        self.rejected += usize::from(!outcome.rejections.is_empty());
        outcome.rejections.iter().for_each(|cause| self.bar.suspend(|| eprintln!("{origin}: {cause}")));
        outcome.items
    }

    /// Runs `print` with the bar out of its way.
    pub fn printing<T>(&self, print: impl FnOnce() -> T) -> T {
        if io::stdout().is_terminal() { self.bar.suspend(print) } else { print() }
    }

    pub fn finish(self) -> Rejected {
        self.bar.finish_and_clear();
        if !self.skipped.is_empty() {
            let counts: Vec<_> = self.skipped.iter().map(|(skip, count)| format!("{count} {}", skip.code())).collect();
            eprintln!("skipped {}: {}", self.skipped.values().sum::<usize>(), counts.join(", "));
        }
        if self.rejected > 0 {
            eprintln!("{} of {} inputs were rejected", self.rejected, self.inputs);
        }
        self.rejected
    }
}
