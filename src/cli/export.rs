//! `notepulse export`: events in another form.

use std::io::{self, BufWriter, Write};

use clap::{Args, ValueEnum};
use notepulse::Event;
use notepulse::event::NoteState;
use notepulse::export::{Gatherer, Ward, WardBuilder, fhir, html, label_studio, omop};
use notepulse::risk::History;

use super::Rejected;
use super::flags::{self, ReplayFlags};
use super::inputs::{EventFiles, Progress};

#[derive(Args)]
pub struct Export {
    /// What to write, on standard output
    #[arg(long)]
    format: Format,
    #[command(flatten)]
    files: EventFiles,
    /// The first `note_nlp_id`, for an OMOP table that already has rows
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(i32).range(1..))]
    first_id: i32,
    #[command(flatten)]
    replay: ReplayFlags,
}

#[derive(Clone, ValueEnum)]
enum Format {
    /// One page with the ward, each patient's course and the notes; best from `annotate --with-text`
    Html,
    /// FHIR R4 Observations, RiskAssessments and Flags, as NDJSON
    Fhir,
    /// The NOTE_NLP table of OMOP 5.4, as CSV
    Omop,
    /// Tasks with pre-annotations, as one JSON array; needs `annotate --with-text`
    LabelStudio,
    /// The labelling interface for those tasks; it reads no events
    LabelStudioInterface,
}

impl Export {
    pub fn execute(self) -> anyhow::Result<Rejected> {
        let ((config, now), mut out) = (self.replay.config()?, BufWriter::new(io::stdout()));
        let history = || flags::policy(&config).map(|policy| History::new(policy, now));
        let rejected = match self.format {
            Format::Html => with_ward(self.files, history()?, |ward| out.write_all(html::report(ward).as_bytes()))?,
            Format::Fhir => with_ward(self.files, history()?, |ward| fhir::write(ward, &mut out))?,
            Format::Omop => with_ward(self.files, history()?, |ward| omop::write(ward, self.first_id, now, &mut out))?,
            Format::LabelStudio => tasks(self.files, &mut out)?,
            Format::LabelStudioInterface => {
                write!(out, "{}", label_studio::interface(&flags::rules(&config)?)).map(|()| 0)?
            }
        };
        out.flush()?;
        Ok(rejected)
    }
}

fn with_ward(
    files: EventFiles,
    history: History,
    write: impl FnOnce(&Ward) -> io::Result<()>,
) -> anyhow::Result<Rejected> {
    let mut builder = WardBuilder::new(history);
    let progress = files.for_each(&Event::KINDS, |event| Ok(builder.add(event)))?;
    let ward = builder.finish();
    let rejected = finish(progress, ward.incomplete);
    Ok(write(&ward).map(|()| rejected)?)
}

fn tasks(files: EventFiles, out: &mut impl Write) -> anyhow::Result<Rejected> {
    let (mut gatherer, mut separator) = (Gatherer::default(), "[\n");
    let progress = files.for_each(&Event::KINDS, |event| {
        match gatherer
            .add(event)
            .filter(|note| note.summary.state == NoteState::Active)
            .as_ref()
            .map(label_studio::task)
        {
            Some(Ok(task)) => write!(out, "{}{task}", std::mem::replace(&mut separator, ",\n")).map(Ok),
            Some(Err(rejection)) => Ok(Err(rejection)),
            None => Ok(Ok(())),
        }
    })?;
    writeln!(out, "{}\n]", if separator == ",\n" { "" } else { "[" })?;
    Ok(finish(progress, gatherer.incomplete()))
}

fn finish(mut progress: Progress, incomplete: usize) -> Rejected {
    if incomplete > 0 {
        progress.reject("at the end", format!("the events of {incomplete} notes have no summary after them"));
    }
    progress.finish()
}
