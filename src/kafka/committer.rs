//! Writes a batch and its offsets, in one transaction where the broker has them.

use std::time::Duration;

use rdkafka::consumer::{CommitMode, Consumer};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::producer::Producer;
use rdkafka::{Offset, TopicPartitionList};

use super::batch::Batch;
use super::client::{self, TRANSACTION_TIMEOUT};
use super::reader::Reader;
use super::stage::Output;
use super::writer::Writer;
use crate::config::{Config, Delivery};
use crate::{Error, Result};

/// Why a batch was not committed.
pub(super) enum Failure {
    /// It surely was not. The same clients can try again.
    Aborted(String),
    /// It may have been, or the producer is spent. Only new clients can tell, from the group's offsets;
    /// a late request of this producer could also end a later transaction.
    Unknown(String),
}

pub(super) struct Committer {
    writer: Writer,
    delivery: Delivery,
}

impl Committer {
    pub fn new(config: &Config, transactional_id: &str, largest_batch: usize) -> Result<Self> {
        let mut settings = client::producer_settings(config, largest_batch)?;
        let timeout = match config.kafka.delivery {
            Delivery::ExactlyOnce => {
                settings.set("transactional.id", transactional_id);
                "transaction.timeout.ms"
            }
            Delivery::AtLeastOnce => "message.timeout.ms",
        };
        if settings.get(timeout).is_none() {
            settings.set(timeout, TRANSACTION_TIMEOUT.as_millis().to_string());
        }
        Ok(Self { writer: Writer::new(&settings)?, delivery: config.kafka.delivery })
    }

    /// Fences earlier producers of this id and ends their transaction. Returns false if that needs another call.
    pub fn initialize(&self, patience: Duration) -> Result<bool> {
        if self.delivery == Delivery::AtLeastOnce {
            return Ok(true);
        }
        match self.writer.producer.init_transactions(patience) {
            Ok(()) => Ok(true),
            Err(KafkaError::Transaction(error)) if error.is_retriable() => Ok(false),
            Err(error) => Err(Error::Kafka(format!(
                "cannot start transactions: {error}. For a broker that has none, set `delivery = \"at_least_once\"`"
            ))),
        }
    }

    pub fn commit(&self, batch: &Batch, reader: &Reader) -> Result<(), Failure> {
        let unknown = |error: KafkaError| Failure::Unknown(error.to_string());
        let offsets = offsets(batch, &reader.topic).map_err(unknown)?;
        if self.delivery == Delivery::AtLeastOnce {
            // A new consumer gets no records while the brokers are away, so an outage fails only one commit.
            self.write(batch.outputs.iter()).map_err(Failure::Unknown)?;
            // State says that an alert was sent, so it must not arrive before the alert has.
            self.write(batch.changes.iter()).map_err(Failure::Unknown)?;
            return reader
                .consumer
                .commit(&offsets, CommitMode::Sync)
                .map_err(|error| Failure::Aborted(error.to_string()));
        }
        let producer = &self.writer.producer;
        producer.begin_transaction().map_err(unknown)?;
        if let Err(cause) =
            self.write(batch.outputs.iter().chain(&batch.changes)).and_then(|()| self.add_offsets(&offsets, reader))
        {
            return Err(match producer.abort_transaction(TRANSACTION_TIMEOUT) {
                Ok(()) => Failure::Aborted(cause),
                Err(_) => Failure::Unknown(cause),
            });
        }
        // librdkafka repeats what is retriable until this time is up, and by then the broker has ended it too.
        producer.commit_transaction(TRANSACTION_TIMEOUT).map_err(unknown)
    }

    fn write<'a>(&self, outputs: impl Iterator<Item = &'a Output>) -> Result<(), String> {
        let outputs: Vec<&Output> = outputs.collect();
        for (number, output) in outputs.iter().enumerate() {
            self.writer.write(number, output);
        }
        match self.writer.settle().first() {
            Some((number, error)) => Err(format!("topic {}: {error}", outputs[*number].topic)),
            None => Ok(()),
        }
    }

    fn add_offsets(&self, offsets: &TopicPartitionList, reader: &Reader) -> Result<(), String> {
        let membership = reader.consumer.group_metadata().ok_or("the consumer is in no group")?;
        // A consumer that was thrown out may have forgotten its generation, and the broker would not fence that.
        if reader.consumer.assignment_lost() {
            return Err("the partitions have gone to another replica".into());
        }
        let sent = self.writer.producer.send_offsets_to_transaction(offsets, &membership, TRANSACTION_TIMEOUT);
        sent.map_err(|error| error.to_string())
    }
}

fn offsets(batch: &Batch, topic: &str) -> KafkaResult<TopicPartitionList> {
    let mut list = TopicPartitionList::new();
    for (&partition, &offset) in &batch.offsets {
        list.add_partition_offset(topic, partition, Offset::Offset(offset))?;
    }
    Ok(list)
}
