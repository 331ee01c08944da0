//! `notepulse send`: puts the notes of files on the notes topic.

use clap::Args;
use notepulse::intake::files::Input;
use notepulse::intake::{Content, Intake, Item, Outcome, Reason, Rejection};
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
    /// The patient of text, RTF and HTML files, which name none themselves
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
        let intake = Intake::new(&config.intake)?;
        let (inputs, mut progress) = self.files.open(&config.intake)?;
        let sender = Sender::connect(&config)?;

        let (mut inputs, mut sent) = (inputs.peekable(), 0);
        while inputs.peek().is_some() {
            let (mut origins, mut bytes) = (Vec::new(), 0);
            let group = std::iter::from_fn(|| {
                while bytes < GROUP_BYTES {
                    let input = inputs.next()?;
                    bytes += input.size();
                    progress.advance(input.size());
                    if let Some(record) =
                        progress.report(&input.origin, record(&input, &intake, self.patient.as_deref())).pop()
                    {
                        origins.push(input.origin);
                        return Some(record);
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
        eprintln!("sent {sent} records to {}", config.topics.notes);
        Ok(rejected)
    }
}

/// The key and the value of a record, if the service will find something in it. All goes as it came, but for
/// a file that names no patient.
fn record(input: &Input, intake: &Intake, patient: Option<&str>) -> Outcome<(String, Vec<u8>)> {
    let (mut read, mut value) =
        (input.read(intake), input.content.as_ref().map(Content::to_record).unwrap_or_default());
    if let (Ok(Content::Document(_)), [Item::Note(note)]) = (&input.content, &read.items[..])
        && note.patient_id.is_none()
    {
        let Some(patient) = patient else {
            return Rejection::new(Reason::MissingPatient, "it names no patient; give --patient ID").into();
        };
        value =
            serde_json::json!({"note_id": note.note_id, "patient_id": patient, "text": note.text}).to_string().into();
        let named = intake.read_record(None, Some(&value));
        read.items = named.items;
        read.rejections.extend(named.rejections);
    }
    let Outcome { items, skips, rejections } = read.with_patients();
    let key = items.first().and_then(Item::patient_id).map(str::to_owned);
    Outcome { items: key.map(|key| (key, value)).into_iter().collect(), skips, rejections }
}
