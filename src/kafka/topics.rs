//! Finds the topics, creates the missing ones, and learns how large a record each takes.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use futures_executor::block_on;
use rdkafka::admin::{AdminClient, AdminOptions, NewTopic, ResourceSpecifier, TopicReplication};
use rdkafka::error::RDKafkaErrorCode;
use rdkafka::producer::Producer;

use super::client;
use super::writer::{Context, Writer};
use crate::config::Config;
use crate::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(10);
/// Kafka's default `max.message.bytes`, assumed where the broker does not tell.
const USUAL_LIMIT: usize = 1_048_588;
/// For topics that hold whole notes; hosted brokers commonly allow this much.
const NOTE_LIMIT: &str = "8388608";
/// Seven days, within which compaction removes an erased patient's records from the disk.
const LONGEST_COMPACTION_LAG_MS: &str = "604800000";

#[derive(Debug, Clone, Copy)]
pub(super) struct Topic {
    pub partitions: i32,
    /// The bytes of a record, or of a batch, that surely fit.
    pub room: usize,
}

pub(super) struct Catalog<'a> {
    config: &'a Config,
    /// Asks for metadata. Unlike the admin client it is polled, and so logs why a connection fails.
    asker: Writer,
    admin: AdminClient<Context>,
}

impl<'a> Catalog<'a> {
    pub fn new(config: &'a Config) -> Result<Self> {
        let settings = client::settings(config, &[])?;
        let asker = Writer::new(&settings)?;
        Ok(Self {
            config,
            asker,
            admin: settings.create_with_context(Context::default()).map_err(client::creation_error)?,
        })
    }

    /// Whether a broker answers within `patience`.
    pub fn is_reachable(&self, patience: Duration) -> bool {
        self.asker.producer.client().fetch_metadata(Some(&self.config.topics.notes), patience).is_ok()
    }

    /// Creates those of the topics that are missing, and describes all.
    pub fn ensure(&self, names: &[&str]) -> Result<HashMap<String, Topic>> {
        let mut missing = Vec::new();
        for &name in names {
            if self.partitions(name)?.is_none() {
                missing.push(name);
            }
        }
        if !missing.is_empty() {
            self.create(missing.into_iter().map(|name| self.new_topic(name)).collect())?;
        }
        let limits = self.setting(names, "max.message.bytes");
        let describe = |&name: &&str| {
            let limit = limits.get(name).and_then(|limit| limit.parse().ok()).unwrap_or(USUAL_LIMIT);
            // The batch has a header, and compression can add a little.
            let room = limit.saturating_sub(256 + limit / 200).max(1);
            Ok((name.to_owned(), Topic { partitions: self.await_partitions(name)?, room }))
        };
        names.iter().map(describe).collect()
    }

    /// Creates a changelog if it is missing, and refuses one whose records expire.
    pub fn ensure_compacted(&self, name: &str, partitions: i32) -> Result<Topic> {
        if self.partitions(name)?.is_none() {
            let topic = NewTopic { num_partitions: partitions, ..self.new_topic(name) };
            self.create(vec![
                topic.set("cleanup.policy", "compact").set("max.compaction.lag.ms", LONGEST_COMPACTION_LAG_MS),
            ])?;
        }
        let topic = self.ensure(&[name])?[name];
        if self.setting(&[name], "cleanup.policy").get(name).is_some_and(|policy| policy.contains("delete")) {
            return Err(Error::Config(format!(
                "topic {name} would lose patient state: set its `cleanup.policy` to compact"
            )));
        }
        Ok(topic)
    }

    fn partitions(&self, name: &str) -> Result<Option<i32>> {
        let failed = |cause: String| Error::Kafka(format!("cannot use topic {name}: {cause}"));
        let metadata = self.asker.producer.client().fetch_metadata(Some(name), PATIENCE);
        let metadata = metadata.map_err(|error| failed(error.to_string()))?;
        let Some(topic) = metadata.topics().first() else { return Ok(None) };
        match topic.error().map(RDKafkaErrorCode::from) {
            None => Ok(Some(topic.partitions().len() as i32).filter(|&count| count > 0)),
            Some(RDKafkaErrorCode::UnknownTopicOrPartition | RDKafkaErrorCode::LeaderNotAvailable) => Ok(None),
            Some(code) => Err(failed(code.to_string())),
        }
    }

    /// A new topic takes a moment to reach every broker.
    fn await_partitions(&self, name: &str) -> Result<i32> {
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            if let Some(count) = self.partitions(name)? {
                return Ok(count);
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        Err(Error::Kafka(format!("topic {name} was created but does not appear")))
    }

    fn new_topic<'n>(&self, name: &'n str) -> NewTopic<'n> {
        let topics = &self.config.topics;
        let topic = NewTopic::new(name, topics.partitions, TopicReplication::Fixed(topics.replication));
        match name {
            // A dead letter is a note that nobody has read yet, so it must not expire.
            _ if name == topics.dead_letters => topic.set("max.message.bytes", NOTE_LIMIT).set("retention.ms", "-1"),
            _ if name == topics.notes => topic.set("max.message.bytes", NOTE_LIMIT),
            _ => topic,
        }
    }

    fn create(&self, requests: Vec<NewTopic>) -> Result<()> {
        let names: Vec<&str> = requests.iter().map(|topic| topic.name).collect();
        let options = AdminOptions::new().request_timeout(Some(2 * PATIENCE)).operation_timeout(Some(PATIENCE));
        let mut refused = Vec::new();
        match block_on(self.admin.create_topics(&requests, &options)) {
            Err(error) => refused.push(format!("{} ({error})", names.join(", "))),
            Ok(results) => results.into_iter().for_each(|result| match result {
                Ok(name) => tracing::info!("created topic {name}"),
                Err((_, RDKafkaErrorCode::TopicAlreadyExists)) => {}
                Err((name, code)) => refused.push(format!("{name}: {code}")),
            }),
        }
        if refused.is_empty() {
            return Ok(());
        }
        Err(Error::Kafka(format!("create these missing topics, which the broker would not: {}", refused.join("; "))))
    }

    /// The value of a setting, for those topics whose broker tells it.
    fn setting(&self, names: &[&str], key: &str) -> HashMap<String, String> {
        let resources: Vec<_> = names.iter().map(|name| ResourceSpecifier::Topic(name)).collect();
        // Any broker can answer; by default the client would wait for a controller.
        let metadata = self.asker.producer.client().fetch_metadata(names.first().copied(), PATIENCE).ok();
        let broker = metadata.and_then(|metadata| Some(metadata.brokers().first()?.id()));
        let options = AdminOptions::new().request_timeout(Some(PATIENCE)).broker_id(broker);
        let described = block_on(self.admin.describe_configs(&resources, &options)).unwrap_or_default();
        let values = described.into_iter().flatten().filter_map(|resource| {
            let rdkafka::admin::OwnedResourceSpecifier::Topic(name) = &resource.specifier else { return None };
            Some((name.clone(), resource.get(key)?.value.clone()?))
        });
        values.collect()
    }
}
