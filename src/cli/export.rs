//! `notepulse export`: events in another form.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use notepulse::event::NoteState;
use notepulse::export::{Gatherer, label_studio};
use notepulse::rules::Rules;

use super::{Rejected, inputs};

#[derive(Args)]
pub struct Export {
    /// What to write
    #[arg(long)]
    format: Format,
    /// Events from `annotate --with-text` [default: standard input]
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Rule files to lay over the built-in ones
    #[arg(long, value_name = "DIR")]
    rules: Option<PathBuf>,
}

#[derive(Clone, ValueEnum)]
enum Format {
    /// Tasks with pre-annotations, as one JSON array
    LabelStudio,
    /// The labelling interface for those tasks; it reads no events
    LabelStudioInterface,
}

impl Export {
    pub fn execute(self) -> anyhow::Result<Rejected> {
        match self.format {
            Format::LabelStudio => tasks(self.paths),
            Format::LabelStudioInterface => {
                write!(io::stdout(), "{}", label_studio::interface(&Rules::load(self.rules.as_deref())?))?;
                Ok(0)
            }
        }
    }
}

fn tasks(paths: Vec<PathBuf>) -> anyhow::Result<Rejected> {
    let (inputs, mut progress) = inputs::open(paths)?;
    let (mut gatherer, mut out, mut separator) = (Gatherer::default(), BufWriter::new(io::stdout()), "\n");
    write!(out, "[")?;
    for input in inputs {
        let note =
            input.event().map(|event| gatherer.add(event?).filter(|note| note.summary.state == NoteState::Active));
        match note.and_then(|note| note.as_ref().map(label_studio::task).transpose()) {
            Ok(Some(task)) => write!(out, "{}{task}", std::mem::replace(&mut separator, ",\n"))?,
            Ok(None) => {}
            Err(rejection) => progress.reject(&input.origin, rejection),
        }
        progress.advance(input.size());
    }
    writeln!(out, "\n]")?;
    out.flush()?;
    if gatherer.incomplete() > 0 {
        progress
            .reject("at the end", format!("the events of {} notes have no summary after them", gatherer.incomplete()));
    }
    Ok(progress.finish())
}
