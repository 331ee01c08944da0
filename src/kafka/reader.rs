//! The consumer of a stage's input topic.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext, Rebalance};
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::{ClientContext, Statistics, TopicPartitionList};

use super::client;
use super::stage::Record;
use crate::config::Config;
use crate::{Error, Result};

/// Something that a poll brought about, other than a record.
pub(super) enum Notice {
    Assigned(Vec<i32>),
    Revoked(Vec<i32>),
    Statistics(Box<Statistics>),
}

/// Callbacks only leave notices. No transaction is open during a poll, so a revocation has nothing to end.
#[derive(Default)]
pub(super) struct Context(Mutex<Vec<Notice>>);

impl Context {
    fn notices(&self) -> MutexGuard<'_, Vec<Notice>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ClientContext for Context {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        client::log(level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        client::log_error(&error, reason);
    }

    fn stats(&self, statistics: Statistics) {
        self.notices().push(Notice::Statistics(Box::new(statistics)));
    }
}

impl ConsumerContext for Context {
    fn post_rebalance(&self, _: &BaseConsumer<Self>, rebalance: &Rebalance<'_>) {
        let numbers = |list: &TopicPartitionList| list.elements().iter().map(|element| element.partition()).collect();
        match rebalance {
            Rebalance::Assign(list) => self.notices().push(Notice::Assigned(numbers(list))),
            Rebalance::Revoke(list) => self.notices().push(Notice::Revoked(numbers(list))),
            Rebalance::Error(error) => tracing::warn!("rebalancing failed: {error}"),
        }
    }
}

pub(super) struct Reader {
    pub consumer: BaseConsumer<Context>,
    pub topic: String,
}

impl Reader {
    pub fn join(config: &Config, group: &str, topic: &str) -> Result<Self> {
        let defaults = [
            ("group.id", group),
            ("enable.auto.commit", "false"),
            ("auto.offset.reset", "earliest"),
            ("isolation.level", "read_committed"),
            ("partition.assignment.strategy", "cooperative-sticky"),
            // A dead replica's notes wait this long for another.
            ("session.timeout.ms", "15000"),
            ("heartbeat.interval.ms", "1000"),
            ("queued.max.messages.kbytes", "4096"),
            ("max.partition.fetch.bytes", "262144"),
            ("fetch.queue.backoff.ms", "10"),
            ("fetch.wait.max.ms", "100"),
            ("statistics.interval.ms", "1000"),
            // New partitions are noticed long before a producer, at five minutes, moves keys to them.
            ("topic.metadata.refresh.interval.ms", "5000"),
        ];
        let mut settings = client::settings(config, &defaults)?;
        if let Some(instance) = &config.kafka.instance {
            settings.set("group.instance.id", instance);
        }
        let consumer: BaseConsumer<Context> =
            settings.create_with_context(Context::default()).map_err(client::creation_error)?;
        consumer.subscribe(&[topic]).map_err(|error| Error::Kafka(format!("cannot subscribe to {topic}: {error}")))?;
        Ok(Self { consumer, topic: topic.to_owned() })
    }

    /// The notices that a poll brought, and then its record.
    pub fn poll(&self, patience: Duration) -> Result<(Vec<Notice>, Option<Record>)> {
        let record = match self.consumer.poll(patience) {
            Some(Ok(message)) => Some(Record::copy(&message)),
            Some(Err(error)) if is_final(&error) => {
                let cause = self.consumer.client().fatal_error().map_or(error.to_string(), |(_, cause)| cause);
                return Err(Error::Kafka(format!("cannot read {}: {cause}", self.topic)));
            }
            // The client has logged the error, and retries by itself.
            Some(Err(_)) | None => None,
        };
        Ok((std::mem::take(&mut self.consumer.context().notices()), record))
    }

    pub fn set_paused(&self, partition: i32, paused: bool) -> KafkaResult<()> {
        let mut list = TopicPartitionList::new();
        list.add_partition(&self.topic, partition);
        if paused { self.consumer.pause(&list) } else { self.consumer.resume(&list) }
    }
}

pub(super) fn is_final(error: &KafkaError) -> bool {
    use RDKafkaErrorCode::{AutoOffsetReset, Fatal, GroupAuthorizationFailed, TopicAuthorizationFailed};
    matches!(
        error,
        KafkaError::MessageConsumptionFatal(_)
            | KafkaError::MetadataFetch(TopicAuthorizationFailed)
            | KafkaError::MessageConsumption(
                Fatal | GroupAuthorizationFailed | TopicAuthorizationFailed | AutoOffsetReset
            )
    )
}
