//! The demo's broker, and a reader of everything that the service writes to it.

use std::time::{Duration, Instant};

use anyhow::ensure;
use notepulse::Event;
use notepulse::config::{Config, Topics};
use notepulse::kafka::Control;
use notepulse::metrics::Metrics;
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::mocking::MockCluster;
use rdkafka::producer::DefaultProducerContext;
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

const PATIENCE: Duration = Duration::from_secs(60);

fn of_events(topics: &Topics) -> [&String; 5] {
    [&topics.symptoms, &topics.sentiments, &topics.summaries, &topics.risks, &topics.alerts]
}

pub fn broker(topics: &Topics) -> anyhow::Result<MockCluster<'static, DefaultProducerContext>> {
    let broker = MockCluster::new(1)?;
    for topic in of_events(topics).into_iter().chain([&topics.notes, &topics.state, &topics.dead_letters]) {
        broker.create_topic(topic, 1, 1)?;
    }
    Ok(broker)
}

pub struct Watcher<'a> {
    consumer: BaseConsumer,
    metrics: &'a Metrics,
    controls: &'a [Control],
    records: u64,
    events: u64,
}

impl<'a> Watcher<'a> {
    pub fn new(config: &Config, metrics: &'a Metrics, controls: &'a [Control]) -> anyhow::Result<Self> {
        let mut settings = ClientConfig::new();
        settings.set("bootstrap.servers", &config.kafka.brokers).set("group.id", "demo").set("fetch.wait.max.ms", "5");
        let consumer: BaseConsumer = settings.set("enable.auto.commit", "false").create()?;
        let mut partitions = TopicPartitionList::new();
        for topic in of_events(&config.topics) {
            partitions.add_partition_offset(topic, 0, Offset::Beginning)?;
        }
        consumer.assign(&partitions)?;
        Ok(Self { consumer, metrics, controls, records: 0, events: 0 })
    }

    /// Waits until both stages have committed one more record, and for the events that they wrote.
    pub fn events_of_one_record(&mut self) -> anyhow::Result<Vec<Event>> {
        let (started, mut events) = (Instant::now(), Vec::new());
        self.records += 1;
        let is_through =
            || ["extract", "risk"].into_iter().all(|stage| self.metrics.records_committed(stage) >= self.records);
        while !is_through() || self.events < self.metrics.events_committed() {
            ensure!(
                started.elapsed() < PATIENCE && !self.controls.iter().any(Control::is_stopping),
                "no events came back"
            );
            if let Some(message) = self.consumer.poll(Duration::from_millis(5)).transpose()? {
                events.push(serde_json::from_slice(message.payload().unwrap_or_default())?);
                self.events += 1;
            }
        }
        Ok(events)
    }
}
