//! `notepulse convert`: labelled notes of any format as JSON Lines. The trainer reads its data through it.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use notepulse::rules::Rules;

use super::Rejected;
use super::inputs::LabelledFiles;

#[derive(Args)]
pub struct Convert {
    #[command(flatten)]
    files: LabelledFiles,
    /// Rule files to lay over the built-in ones
    #[arg(long, value_name = "DIR")]
    rules: Option<PathBuf>,
}

impl Convert {
    pub fn execute(self) -> anyhow::Result<Rejected> {
        let set = self.files.read(&Rules::load(self.rules.as_deref())?)?;
        for note in &set.notes {
            writeln!(io::stdout(), "{}", serde_json::to_string(note)?)?;
        }
        Ok(set.rejected.len())
    }
}
