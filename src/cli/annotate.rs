//! `notepulse annotate`: the `extract` stage on files.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use anyhow::Context;
use clap::Args;
use crossbeam_channel::{Receiver, never, select_biased};
use notepulse::Event;
use notepulse::extract::{Job, Pool};
use notepulse::intake::files::Input;
use notepulse::intake::{Intake, Item, Outcome};

use super::flags::{ConfigFlag, ExtractFlags};
use super::inputs::Files;
use super::{Rejected, setup};

/// How much input may be read ahead of a long note whose events must be written first.
const READ_AHEAD: usize = 8_000_000;
/// What an input costs even if it is empty.
const OVERHEAD: usize = 256;

#[derive(Args)]
pub struct Annotate {
    #[command(flatten)]
    files: Files,
    /// Adds the note's text and its sentences to each summary
    #[arg(long)]
    with_text: bool,
    #[command(flatten)]
    config: ConfigFlag,
    #[command(flatten)]
    extract: ExtractFlags,
}

impl Annotate {
    pub fn execute(self) -> anyhow::Result<Rejected> {
        let mut config = self.config.load()?;
        self.extract.apply(&mut config);
        config.extract.with_text = self.with_text;
        let intake = Arc::new(Intake::new(&config.intake)?);
        let (inputs, mut progress) = self.files.open(&config.intake)?;
        let pool = Pool::start(setup::extractor(&config.extract)?)?;

        let (mut inputs, closed) = (Some(in_background(inputs)), never());
        let most_held = READ_AHEAD.max(pool.workers() * pool.bytes_per_worker());
        let (mut submitted, mut written, mut held) = (0, 0, 0);
        let mut finished = BTreeMap::new();
        while inputs.is_some() || written < submitted {
            let wanted = inputs.as_ref().filter(|_| held < most_held).unwrap_or(&closed);
            select_biased! {
                recv(pool.outputs()) -> output => {
                    let output: Annotated = output.context("all workers have stopped")??;
                    finished.insert(output.number, output);
                }
                recv(wanted) -> input => match input {
                    Ok(input) => {
                        held += input.size() + OVERHEAD;
                        pool.submit(FileJob { number: submitted, input, intake: intake.clone() });
                        submitted += 1;
                    }
                    Err(_) => inputs = None,
                },
            }
            while let Some(Annotated { origin, size, lines, .. }) = finished.remove(&written) {
                let lines = progress.report(&origin, lines);
                progress.printing(|| io::stdout().write_all(&lines)).context("cannot write events")?;
                progress.advance(size);
                (written, held) = (written + 1, held - size - OVERHEAD);
            }
        }
        Ok(progress.finish())
    }
}

/// Reads on another thread, so that events come out while a pipe is silent.
fn in_background(mut inputs: impl Iterator<Item = Input> + Send + 'static) -> Receiver<Input> {
    let (sender, receiver) = crossbeam_channel::bounded(1);
    std::thread::spawn(move || inputs.try_for_each(|input| sender.send(input).ok()));
    receiver
}

struct FileJob {
    number: u64,
    input: Input,
    intake: Arc<Intake>,
}

struct Annotated {
    number: u64,
    origin: String,
    size: usize,
    lines: Outcome<u8>,
}

impl Job for FileJob {
    type Output = Annotated;

    fn read(&self) -> Outcome<Item> {
        self.input.read(&self.intake)
    }

    fn finish(self, events: Outcome<Event>) -> Annotated {
        let Outcome { items, skips, rejections } = events;
        let lines = Outcome { items: Event::to_lines(&items), skips, rejections };
        Annotated { number: self.number, size: self.input.size(), origin: self.input.origin, lines }
    }
}
