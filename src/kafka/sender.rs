//! Puts notes on the notes topic.

use std::time::Duration;

use super::client;
use super::stage::Output;
use super::topics::Catalog;
use super::writer::Writer;
use crate::config::Config;
use crate::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(10);

/// A producer for the notes topic.
pub struct Sender {
    writer: Writer,
    topic: String,
}

impl Sender {
    /// Connects, and creates the topic if it is missing.
    pub fn connect(config: &Config) -> Result<Self> {
        let catalog = Catalog::new(config)?;
        if !catalog.is_reachable(PATIENCE) {
            return Err(Error::Kafka(format!("no broker answers at {}", config.kafka.brokers)));
        }
        let topic = config.topics.notes.clone();
        let settings = client::producer_settings(config, catalog.ensure(&[&topic])?[&topic].room)?;
        Ok(Self { writer: Writer::new(&settings)?, topic })
    }

    /// Sends records, each with its patient's id as the key, which keeps a patient's notes in order.
    /// Returns the index and the cause of each that did not arrive.
    pub fn send(&self, notes: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<(usize, String)> {
        for (index, (patient_id, record)) in notes.into_iter().enumerate() {
            let (key, value) = (Some(patient_id.into_bytes()), Some(record));
            self.writer.write(index, &Output { topic: self.topic.clone(), key, value, ..Output::default() });
        }
        self.writer.settle().into_iter().map(|(index, error)| (index, error.to_string())).collect()
    }
}
