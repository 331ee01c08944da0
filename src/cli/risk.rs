//! `notepulse risk`: the `risk` stage on files.

use std::io::{self, Write};

use clap::Args;
use notepulse::Event;
use notepulse::risk::{Replay, Tracker};

use super::Rejected;
use super::flags::{self, ReplayFlags};
use super::inputs::EventFiles;

#[derive(Args)]
pub struct Risk {
    #[command(flatten)]
    files: EventFiles,
    #[command(flatten)]
    replay: ReplayFlags,
}

impl Risk {
    pub fn execute(self) -> anyhow::Result<Rejected> {
        let (config, now) = self.replay.config()?;
        let mut replay = Replay::new(flags::policy(&config)?.into(), now);
        let progress = self.files.for_each(&Tracker::READS, |event| match replay.push(&event) {
            Ok(events) => write(&events).map(Ok),
            Err(rejection) => Ok(Err(rejection)),
        })?;
        write(&replay.finish())?;
        Ok(progress.finish())
    }
}

fn write(events: &[Event]) -> io::Result<()> {
    io::stdout().write_all(&Event::to_lines(events))
}
