//! Everything that one commit writes: events, dead letters and offsets.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use chrono::Utc;

use super::stage::{Headers, Outcome, Output, Record};
use super::topics::Topic;
use crate::intake::{Reason, Rejection};
use crate::metrics::Metrics;

const HEADER_PREFIX: &str = "notepulse.";

/// Where a stage's records come from and may go.
pub(super) struct Routes {
    pub input: String,
    pub dead_letters: String,
    pub topics: HashMap<String, Topic>,
}

#[derive(Default)]
pub(super) struct Batch {
    pub outputs: Vec<Output>,
    /// The offset after each partition's last record.
    pub offsets: BTreeMap<i32, i64>,
    records: Vec<(Arc<Record>, Option<Rejection>)>,
}

impl Batch {
    pub fn new(ready: Vec<(Arc<Record>, Outcome)>, routes: &Routes) -> Self {
        let mut batch = Self::default();
        for (record, outcome) in ready {
            let rejection = match outcome.and_then(|outputs| routes.addressed(&record, outputs)) {
                Ok(outputs) => {
                    batch.outputs.extend(outputs);
                    None
                }
                Err(rejection) => {
                    batch.outputs.push(routes.dead_letter(&record, &rejection));
                    Some(rejection)
                }
            };
            batch.offsets.insert(record.partition, record.offset + 1);
            batch.records.push((record, rejection));
        }
        batch
    }

    /// Counts and logs the batch, once it is committed.
    pub fn report(&self, stage: &str, topic: &str, metrics: &Metrics) {
        for kind in self.outputs.iter().filter_map(|output| output.event_type) {
            metrics.events.with_label_values(&[kind]).inc();
        }
        let now = Utc::now();
        for (record, rejection) in &self.records {
            if let Some(Rejection { reason, detail }) = rejection {
                metrics.dead_letters.with_label_values(&[stage, reason.code()]).inc();
                tracing::warn!(topic, record.partition, record.offset, reason = reason.code(), "dead letter: {detail}");
                continue;
            }
            metrics.notes.with_label_values(&[stage]).inc();
            if let Some(timestamp) = record.timestamp {
                metrics.latency.with_label_values(&[stage]).observe((now - timestamp).as_seconds_f64().max(0.0));
            }
        }
    }
}

impl Routes {
    /// The outputs with their origin, if all fit: one that does not would fail every transaction that holds it.
    fn addressed(&self, record: &Record, mut outputs: Vec<Output>) -> Outcome {
        let origin = self.origin(record);
        for output in &mut outputs {
            output.headers.extend_from_slice(&origin);
            if self.topics.get(&output.topic).is_some_and(|topic| output.size() > topic.room) {
                let detail =
                    format!("an event of {} bytes is over `max.message.bytes` of {}", output.size(), output.topic);
                return Err(Rejection::new(Reason::OutputTooLarge, detail));
            }
        }
        Ok(outputs)
    }

    fn dead_letter(&self, record: &Record, rejection: &Rejection) -> Output {
        let topic = self.topics[&self.dead_letters];
        let mut ours = self.origin(record);
        ours.extend([header("reason", rejection.reason.code()), header("detail", &rejection.detail)]);
        ours.extend(record.timestamp.map(|time| header("origin.timestamp", time.timestamp_millis())));
        // A letter that was sent again and failed again carries only the latest reason.
        let theirs = record.headers.iter().filter(|(name, _)| !name.starts_with(HEADER_PREFIX));
        let mut letter = Output {
            topic: self.dead_letters.clone(),
            // Keeps the order of a partition's dead letters, which may have no key.
            partition: Some(record.partition % topic.partitions),
            key: record.key.clone(),
            value: record.value.clone(),
            headers: theirs.chain(&ours).cloned().collect(),
            event_type: None,
        };
        if letter.size() > topic.room {
            tracing::error!(
                topic = self.input,
                record.partition,
                record.offset,
                "the record is over `max.message.bytes` of {}, so its dead letter holds only its address",
                self.dead_letters
            );
            ours.push(header("omitted", letter.size()));
            letter = Output { key: None, value: Some(Vec::new()), headers: ours, ..letter };
        }
        letter
    }

    fn origin(&self, record: &Record) -> Headers {
        vec![
            header("origin.topic", &self.input),
            header("origin.partition", record.partition),
            header("origin.offset", record.offset),
        ]
    }
}

fn header(name: &str, value: impl ToString) -> (String, Option<Vec<u8>>) {
    (format!("{HEADER_PREFIX}{name}"), Some(value.to_string().into_bytes()))
}
