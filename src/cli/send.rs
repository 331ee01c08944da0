//! `notepulse send`: puts the notes of files on the notes topic.

use clap::Args;
use notepulse::intake::files::{Content, Input};
use notepulse::intake::{Reason, Rejection, native};
use notepulse::kafka::Sender;

use super::Rejected;
use super::flags::{ConfigFlag, KafkaFlags};
use super::inputs::Files;

/// How much is sent before waiting for the broker's answers.
const GROUP_BYTES: usize = 8_000_000;

#[derive(Args)]
pub struct Send {
    #[command(flatten)]
    files: Files,
    /// The patient of plain text files, which name none themselves
    #[arg(long, value_name = "ID")]
    patient: Option<String>,
    #[command(flatten)]
    config: ConfigFlag,
    #[command(flatten)]
    kafka: KafkaFlags,
}

impl Send {
    pub fn execute(self) -> anyhow::Result<Rejected> {
        let mut config = self.config.load()?;
        self.kafka.apply(&mut config);
        let (inputs, mut progress) = self.files.open()?;
        let sender = Sender::connect(&config)?;

        let (mut inputs, mut sent) = (inputs.peekable(), 0);
        while inputs.peek().is_some() {
            let (mut origins, mut bytes) = (Vec::new(), 0);
            let group = std::iter::from_fn(|| {
                while bytes < GROUP_BYTES {
                    let input = inputs.next()?;
                    bytes += input.size();
                    progress.advance(input.size());
                    match record(&input, self.patient.as_deref()) {
                        Ok(record) => {
                            origins.push(input.origin);
                            return Some(record);
                        }
                        Err(rejection) => progress.reject(&input.origin, rejection),
                    }
                }
                None
            });
            let refusals = sender.send(group);
            sent += origins.len() - refusals.len();
            for (index, cause) in refusals {
                progress.reject(&origins[index], format_args!("it did not reach the broker: {cause}"));
            }
        }
        let rejected = progress.finish();
        eprintln!("sent {sent} notes to {}", config.topics.notes);
        Ok(rejected)
    }
}

/// The patient's id and the JSON of a note that the service can read.
fn record(input: &Input, patient: Option<&str>) -> Result<(String, Vec<u8>), Rejection> {
    let json = match (input.content.as_ref().map_err(Rejection::clone)?, patient) {
        (Content::Json(json), _) => json.clone(),
        (Content::Text(text), Some(patient)) => {
            let note = serde_json::json!({"note_id": input.text_id(), "patient_id": patient, "text": text});
            note.to_string().into_bytes()
        }
        (Content::Text(_), None) => {
            return Err(Rejection::new(Reason::MissingPatient, "plain text names no patient; give --patient ID"));
        }
    };
    Ok((native::parse_with_patient(&json)?.patient_id().unwrap_or_default().to_owned(), json))
}
