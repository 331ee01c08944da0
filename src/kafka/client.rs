//! The settings and the logging of every Kafka client.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rdkafka::ClientConfig;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};

use crate::config::{Config, Delivery};
use crate::{Error, Result};

/// Short, because a dead replica's open transaction holds up every `read_committed` reader.
pub(super) const TRANSACTION_TIMEOUT: Duration = Duration::from_secs(15);

const WARNING_INTERVAL: Duration = Duration::from_secs(10);

/// Settings on which the delivery guarantee rests, and what to use instead.
const RESERVED: [(&str, &str); 12] = [
    ("bootstrap.servers", "`kafka.brokers`"),
    ("metadata.broker.list", "`kafka.brokers`"),
    ("group.id", "`kafka.group`"),
    ("group.instance.id", "`kafka.instance`"),
    ("transactional.id", "`kafka.instance`"),
    ("enable.auto.commit", "`kafka.delivery`"),
    ("auto.commit.enable", "`kafka.delivery`"),
    ("enable.idempotence", "`kafka.delivery`"),
    ("isolation.level", "`kafka.delivery`"),
    ("acks", "`kafka.delivery`"),
    ("request.required.acks", "`kafka.delivery`"),
    ("delivery.report.only.error", "`kafka.delivery`"),
];

/// Our `defaults` for one kind of client, and over them the site's settings.
pub(super) fn settings(config: &Config, defaults: &[(&str, &str)]) -> Result<ClientConfig> {
    if config.kafka.brokers.trim().is_empty() {
        return Err(Error::Config("no brokers are given: use --brokers HOST:PORT, or set `kafka.brokers`".into()));
    }
    let mut client = ClientConfig::new();
    client.set("bootstrap.servers", &config.kafka.brokers).set("client.id", "notepulse");
    client.set("allow.auto.create.topics", "false").set("enable.metrics.push", "false");
    client.set("socket.keepalive.enable", "true").set("socket.nagle.disable", "true");
    client.set_log_level(RDKafkaLogLevel::Debug);
    for (key, value) in defaults {
        client.set(*key, *value);
    }
    for (key, value) in &config.librdkafka {
        if let Some((_, instead)) = RESERVED.iter().find(|(reserved, _)| reserved == key) {
            return Err(Error::Config(format!("`librdkafka.{key}` is set by notepulse; see {instead}")));
        }
        client.set(key, value);
    }
    Ok(client)
}

/// The settings of a producer whose batches fit into `largest_batch` bytes.
pub(super) fn producer_settings(config: &Config, largest_batch: usize) -> Result<ClientConfig> {
    let defaults = [
        ("acks", "all"),
        // Java's partitioner, so that other programs find a patient's partition.
        ("partitioner", "murmur2_random"),
        ("compression.type", "lz4"),
        ("batch.size", &largest_batch.min(1_000_000).to_string()),
        ("message.max.bytes", &(2 * config.intake.largest_record.clamp(1_000_000, 500_000_000)).to_string()),
        ("queue.buffering.max.kbytes", "65536"),
        // A commit waits for its last record, and is often told to retry while the one before it ends.
        ("linger.ms", "0"),
        ("retry.backoff.ms", "2"),
    ];
    let mut client = settings(config, &defaults)?;
    match config.kafka.delivery {
        Delivery::ExactlyOnce => client.set("enable.idempotence", "true"),
        // Such brokers may lack idempotence too, and then only this keeps retries in order.
        Delivery::AtLeastOnce => client.set("max.in.flight.requests.per.connection", "1"),
    };
    Ok(client)
}

/// An error from making a client, without the value of the setting, which may be a password.
pub(super) fn creation_error(error: KafkaError) -> Error {
    Error::Config(match error {
        KafkaError::ClientConfig(_, problem, key, value) => {
            format!("`librdkafka.{key}`: {}", problem.replace(&format!("\"{value}\""), "given"))
        }
        other => format!("the Kafka settings are refused: {other}"),
    })
}

pub(super) fn log(level: RDKafkaLogLevel, facility: &str, message: &str) {
    // One table of settings serves consumer and producer, and each would warn of the other's.
    let is_noise = facility == "CONFWARN" && message.contains("will be ignored by this");
    // Failed connections come again as errors.
    if is_noise || facility == "FAIL" || level as i32 > RDKafkaLogLevel::Warning as i32 {
        tracing::debug!("librdkafka: {facility} {message}");
    } else {
        tracing::warn!("librdkafka: {facility} {message}");
    }
}

/// Warns of each kind of error once in a while, since an outage repeats them many times a second.
pub(super) fn log_error(error: &KafkaError, reason: &str) {
    static WARNED: Mutex<BTreeMap<String, Instant>> = Mutex::new(BTreeMap::new());
    let (mut warned, kind) = (WARNED.lock().unwrap_or_else(PoisonError::into_inner), error.to_string());
    let is_no_fault = error.rdkafka_error_code() == Some(RDKafkaErrorCode::PartitionEOF);
    if is_no_fault || warned.get(&kind).is_some_and(|at| at.elapsed() < WARNING_INTERVAL) {
        tracing::debug!("Kafka: {reason}");
    } else {
        tracing::warn!("Kafka: {reason}");
        warned.insert(kind, Instant::now());
    }
}
