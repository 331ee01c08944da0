//! Reads a stage's state back from its changelog, a little at a time, so that its other partitions go on.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::{Offset, TopicPartitionList};

use super::client;
use super::reader::{self, Context};
use super::routes::Routes;
use super::stage::{Record, Stage};
use crate::config::Config;
use crate::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(1);
const ASKING_INTERVAL: Duration = Duration::from_millis(50);
const WAIT: Duration = Duration::from_millis(5);
const MOST_RECORDS_A_TURN: usize = 2000;

enum Phase {
    /// A dead writer's open transaction hides whatever was committed after its start. Reading begins once
    /// the stable offset has reached the end of the log as it was at the assignment, when that is known.
    Waiting(Option<i64>),
    Reading,
}

pub(super) struct Restorer {
    committed: BaseConsumer<Context>,
    /// Only such a client is told where the log really ends.
    uncommitted: BaseConsumer<Context>,
    topic: String,
    partitions: BTreeMap<i32, (Phase, Instant)>,
    next_asking: Instant,
}

impl Restorer {
    pub fn new(config: &Config, group: &str, topic: &str) -> Result<Self> {
        let consumer = |isolation| {
            let defaults = [
                ("group.id", group),
                ("enable.auto.commit", "false"),
                ("queued.max.messages.kbytes", "8192"),
                // Compressed: it grows several times over.
                ("fetch.max.bytes", "2097152"),
                ("fetch.queue.backoff.ms", "5"),
                ("fetch.wait.max.ms", "10"),
            ];
            let mut settings = client::settings(config, &defaults)?;
            settings.set("isolation.level", isolation).set("enable.partition.eof", "true");
            settings.set("auto.offset.reset", "earliest").set("statistics.interval.ms", "0");
            settings.create_with_context(Context::default()).map_err(client::creation_error)
        };
        Ok(Self {
            committed: consumer("read_committed")?,
            uncommitted: consumer("read_uncommitted")?,
            topic: topic.to_owned(),
            partitions: BTreeMap::new(),
            next_asking: Instant::now(),
        })
    }

    pub fn begin(&mut self, partition: i32) {
        self.partitions.insert(partition, (Phase::Waiting(None), Instant::now()));
    }

    /// Stops restoring a partition, and returns for how long that went on.
    pub fn end(&mut self, partition: i32) -> Result<Option<Duration>> {
        let Some((phase, began)) = self.partitions.remove(&partition) else { return Ok(None) };
        if let Phase::Reading = phase {
            self.list(partition)
                .and_then(|list| self.committed.incremental_unassign(&list))
                .map_err(|e| self.failed(e))?;
        }
        Ok(Some(began.elapsed()))
    }

    /// The number of partitions that are not yet restored.
    pub fn pending(&self) -> usize {
        self.partitions.len()
    }

    /// Hands the stage what has arrived. Returns a partition that is now whole, and how long it took.
    pub fn advance(&mut self, stage: &mut impl Stage, routes: &Routes) -> Result<Option<(i32, Duration)>> {
        // Serves its errors and log lines, which would otherwise pile up.
        self.uncommitted.poll(Duration::ZERO);
        self.start_settled()?;
        let mut patience = if self.partitions.is_empty() { Duration::ZERO } else { WAIT };
        for _ in 0..MOST_RECORDS_A_TURN {
            match self.committed.poll(std::mem::take(&mut patience)) {
                Some(Ok(message)) => {
                    let record = Record::copy(&message);
                    routes.check_restored(&record).and_then(|()| stage.restore(&record)).map_err(|cause| {
                        let Record { partition, offset, .. } = record;
                        Error::Config(format!(
                            "cannot restore {}, partition {partition}, offset {offset}: {cause}",
                            self.topic
                        ))
                    })?;
                }
                Some(Err(KafkaError::PartitionEOF(partition)))
                    if let Some((Phase::Reading, _)) = self.partitions.get(&partition) =>
                {
                    return Ok(self.end(partition)?.map(|took| (partition, took)));
                }
                Some(Err(error)) if reader::is_final(&error) => return Err(self.failed(error)),
                Some(Err(_)) | None => break,
            }
        }
        Ok(None)
    }

    fn start_settled(&mut self) -> Result<()> {
        if Instant::now() < self.next_asking {
            return Ok(());
        }
        for partition in self.partitions.keys().copied().collect::<Vec<_>>() {
            match self.ask(partition) {
                Ok(()) => {}
                Err(error) if reader::is_final(&error) => return Err(self.failed(error)),
                Err(error) => {
                    client::log_error(&error, &format!("cannot find the end of {}: {error}", self.topic));
                    break;
                }
            }
        }
        self.next_asking = Instant::now() + ASKING_INTERVAL;
        Ok(())
    }

    fn ask(&mut self, partition: i32) -> KafkaResult<()> {
        let list = self.list(partition)?;
        let Some((phase, _)) = self.partitions.get_mut(&partition) else { return Ok(()) };
        let Phase::Waiting(known_end) = phase else { return Ok(()) };
        let end_for = |consumer: &BaseConsumer<Context>| {
            Ok::<_, KafkaError>(consumer.fetch_watermarks(&self.topic, partition, PATIENCE)?.1)
        };
        let end = *known_end.insert(known_end.map_or_else(|| end_for(&self.uncommitted), Ok)?);
        if end_for(&self.committed)? >= end {
            self.committed.incremental_assign(&list)?;
            *phase = Phase::Reading;
        }
        Ok(())
    }

    fn list(&self, partition: i32) -> KafkaResult<TopicPartitionList> {
        let mut list = TopicPartitionList::new();
        list.add_partition_offset(&self.topic, partition, Offset::Beginning).map(|()| list)
    }

    fn failed(&self, error: KafkaError) -> Error {
        Error::Kafka(format!("cannot read {}: {error}", self.topic))
    }
}
