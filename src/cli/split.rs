//! `notepulse split`: sections and sentences without the model. The trainer calls it too.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use notepulse::Note;
use notepulse::intake::{Intake, Item};
use notepulse::rules::Rules;
use notepulse::text::{CodePoints, Sentence, Splitter};
use serde_json::json;

use super::Rejected;
use super::flags::ConfigFlag;
use super::inputs::Files;

#[derive(Args)]
pub struct Split {
    #[command(flatten)]
    files: Files,
    /// Rule files to lay over the built-in ones
    #[arg(long, value_name = "DIR")]
    rules: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigFlag,
}

impl Split {
    pub fn execute(self) -> anyhow::Result<Rejected> {
        let config = self.config.load()?;
        let splitter = Splitter::new(&Rules::load(self.rules.or(config.extract.rules).as_deref())?);
        let intake = Intake::new(&config.intake)?;
        let (inputs, mut progress) = self.files.open(&config.intake)?;
        for input in inputs {
            for item in progress.report(&input.origin, input.read(&intake)) {
                if let Item::Note(note) = item {
                    let line = described(&note, &splitter);
                    progress.printing(|| writeln!(io::stdout(), "{line}"))?;
                }
            }
            progress.advance(input.size());
        }
        Ok(progress.finish())
    }
}

fn described(note: &Note, splitter: &Splitter) -> String {
    let mut offsets = CodePoints::new(&note.text);
    let describe = |sentence: &Sentence| {
        let (span, text) = (offsets.span(&sentence.range), &note.text[sentence.range.clone()]);
        let (section, context) = (sentence.section, sentence.context());
        let body = offsets.span(&sentence.body(&note.text)).start;
        json!({"start": span.start, "end": span.end, "text": text, "section": section,
            "context": context, "body_start": body})
    };
    let sentences: Vec<_> = splitter.split(&note.text).iter().map(describe).collect();
    json!({"note_id": note.note_id, "text": note.text, "sentences": sentences}).to_string()
}
