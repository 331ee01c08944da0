//! `notepulse evaluate`: accuracy on labelled notes.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use notepulse::config::Config;
use notepulse::event::Span;
use notepulse::extract::{Job, Pool};
use notepulse::intake::{Item, Outcome, Rejection};
use notepulse::learn::labelled::{LabelledMention, LabelledNote};
use notepulse::learn::{Comparison, Report};
use notepulse::rules::Rules;
use notepulse::{Error, Event, Note};

use super::flags::{ConfigFlag, ExtractFlags};
use super::inputs::{EventFiles, LabelledFiles};
use super::{Rejected, setup};

#[derive(Args)]
pub struct Evaluate {
    #[command(flatten)]
    files: LabelledFiles,
    /// Prints one JSON object, with each score under its name
    #[arg(long)]
    json: bool,
    /// Takes the labelled spans as found, and judges only their concepts and attributes
    #[arg(long, conflicts_with = "events")]
    given_spans: bool,
    /// Lists every error in this file, as JSON Lines that quote the notes
    #[arg(long, value_name = "FILE")]
    errors: Option<PathBuf>,
    /// Scores these events instead of running the model
    #[arg(long, value_name = "FILE")]
    events: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigFlag,
    #[command(flatten)]
    extract: ExtractFlags,
}

impl Evaluate {
    pub fn execute(self) -> anyhow::Result<Rejected> {
        let mut config = self.config.load()?;
        self.extract.apply(&mut config);
        let rules = Rules::load(config.extract.rules.as_deref())?;
        let set = self.files.read(&rules)?;
        let errors = self.errors.as_deref().map(|path| create_list(path, &self.files, self.events.as_deref()));
        let errors = errors.transpose()?;
        let (events, rejected) = match &self.events {
            Some(path) => read_events(path, &set.notes)?,
            None if self.given_spans => (judge_spans(&config, &set.notes)?, 0),
            None => (extract(&config, &set.notes)?, 0),
        };
        let comparisons: Vec<_> =
            set.notes.iter().zip(&events).map(|(note, events)| Comparison::new(note, events, &rules)).collect();
        if let Some(mut list) = errors {
            let mistakes = comparisons.iter().flat_map(|note| &note.mistakes);
            for mistake in mistakes {
                writeln!(list, "{}", serde_json::to_string(mistake)?).context("cannot write the errors")?;
            }
            list.flush().context("cannot write the errors")?;
        }
        let report = Report::new(&comparisons, self.given_spans);
        if self.json {
            writeln!(io::stdout(), "{}", serde_json::to_string(&report)?)?;
        } else {
            write!(io::stdout(), "{report}")?;
        }
        Ok(set.rejected.len() + rejected)
    }
}

fn create_list(path: &Path, labelled: &LabelledFiles, events: Option<&Path>) -> notepulse::Result<BufWriter<File>> {
    let mut read = labelled.paths().into_iter().chain(events.map(Path::to_owned));
    if path.canonicalize().is_ok_and(|own| read.any(|input| input.canonicalize().is_ok_and(|input| input == own))) {
        return Err(Error::Config(format!("--errors would overwrite the input {}", path.display())));
    }
    let file =
        File::create(path).map_err(|error| Error::Config(format!("cannot write {}: {error}", path.display())))?;
    Ok(BufWriter::new(file))
}

fn as_note(labelled: &LabelledNote) -> Note {
    let mut note = Note::new(&labelled.note_id, "", &labelled.text);
    note.patient_id = None;
    note
}

struct NumberedNote(usize, Note);

impl Job for NumberedNote {
    type Output = (usize, Result<Vec<Event>, Rejection>);

    fn read(&self) -> Outcome<Item> {
        vec![Item::Note(self.1.clone())].into()
    }

    fn finish(self, events: Outcome<Event>) -> Self::Output {
        (self.0, events.into_result())
    }
}

fn extract(config: &Config, notes: &[LabelledNote]) -> anyhow::Result<Vec<Vec<Event>>> {
    let pool = Pool::start(setup::extractor(&config.extract)?)?;
    notes.iter().enumerate().for_each(|(number, note)| pool.submit(NumberedNote(number, as_note(note))));
    let mut events = vec![Vec::new(); notes.len()];
    let bar = indicatif::ProgressBar::new(notes.len() as u64);
    for _ in notes {
        let (number, found) = pool.outputs().recv().context("all workers have stopped")??;
        events[number] = found.with_context(|| format!("the model failed on note {} of the set", number + 1))?;
        bar.inc(1);
    }
    bar.finish_and_clear();
    Ok(events)
}

fn judge_spans(config: &Config, notes: &[LabelledNote]) -> notepulse::Result<Vec<Vec<Event>>> {
    let mut extractor = setup::extractor(&config.extract)?;
    let judge = |note: &LabelledNote| {
        let spans: Vec<Span> = note.symptoms.iter().map(LabelledMention::span).collect();
        extractor.judge_spans(&as_note(note), &spans)
    };
    notes.iter().map(judge).collect()
}

fn read_events(path: &Path, notes: &[LabelledNote]) -> anyhow::Result<(Vec<Vec<Event>>, Rejected)> {
    let numbers: HashMap<&str, usize> = notes.iter().map(|note| note.note_id.as_str()).zip(0..).collect();
    let mut events = vec![Vec::new(); notes.len()];
    let progress = EventFiles::one(path).for_each(&["symptom", "sentiment", "summary"], |event| {
        if let Some(&number) = event.note_header().and_then(|header| numbers.get(&*header.note_id)) {
            events[number].push(event);
        }
        Ok(Ok(()))
    })?;
    let rejected = progress.finish();
    if events.iter().all(Vec::is_empty) {
        return Err(Error::Config(format!("no event in {} has the id of a labelled note", path.display())).into());
    }
    Ok((events, rejected))
}
