//! What the loop asks of a stage, and what passes between them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use chrono::{DateTime, Utc};
use rdkafka::Message;
use rdkafka::message::{BorrowedMessage, Headers as _};

use crate::config::Topics;
use crate::{Event, Result, intake};

/// The headers of a record, in order.
pub type Headers = Vec<(String, Option<Vec<u8>>)>;

/// A record of the input topic.
#[derive(Default)]
pub struct Record {
    /// Its partition.
    pub partition: i32,
    /// Its offset.
    pub offset: i64,
    /// Its timestamp.
    pub timestamp: Option<DateTime<Utc>>,
    /// Its key.
    pub key: Option<Vec<u8>>,
    /// Its value; none for a tombstone.
    pub value: Option<Vec<u8>>,
    /// Its headers.
    pub headers: Headers,
}

impl Record {
    pub(super) fn copy(message: &BorrowedMessage) -> Self {
        let headers = message.headers().into_iter().flat_map(|headers| {
            // rdkafka panics on a header name that is not UTF-8, which must not stop the stream.
            (0..headers.count()).filter_map(|index| catch_unwind(AssertUnwindSafe(|| headers.get(index))).ok())
        });
        Self {
            partition: message.partition(),
            offset: message.offset(),
            timestamp: message.timestamp().to_millis().and_then(DateTime::from_timestamp_millis),
            key: message.key().map(<[u8]>::to_vec),
            value: message.payload().map(<[u8]>::to_vec),
            headers: headers.map(|header| (header.key.to_owned(), header.value.map(<[u8]>::to_vec))).collect(),
        }
    }

    pub(super) fn size(&self) -> usize {
        size(&self.key, &self.value, &self.headers)
    }
}

/// A record to write.
#[derive(Default)]
pub struct Output {
    /// One of the stage's output topics.
    pub topic: String,
    /// The partition, if not that of the key.
    pub partition: Option<i32>,
    /// The key.
    pub key: Option<Vec<u8>>,
    /// The value; none for a tombstone.
    pub value: Option<Vec<u8>>,
    /// The headers. The loop adds those of the origin.
    pub headers: Headers,
    /// The type under which it is counted, if it is an event.
    pub event_type: Option<&'static str>,
}

impl Output {
    /// An event on its topic, under its patient's id.
    pub(super) fn of_event(event: &Event, topics: &Topics) -> Self {
        let topic = match event {
            Event::Symptom(_) => &topics.symptoms,
            Event::Sentiment(_) => &topics.sentiments,
            Event::Risk(_) => &topics.risks,
            Event::Alert(_) => &topics.alerts,
            _ => &topics.summaries,
        };
        Self {
            topic: topic.clone(),
            key: event.patient_id().map(Vec::from),
            value: Some(event.to_json()),
            event_type: Some(event.kind()),
            ..Self::default()
        }
    }

    pub(super) fn size(&self) -> usize {
        size(&self.key, &self.value, &self.headers)
    }
}

/// The bytes of a record with its framing, so that empty records count too.
fn size(key: &Option<Vec<u8>>, value: &Option<Vec<u8>>, headers: &Headers) -> usize {
    let length = |bytes: &Option<Vec<u8>>| bytes.as_ref().map_or(0, Vec::len);
    let header_bytes: usize = headers.iter().map(|(name, value)| name.len() + length(value) + 10).sum();
    length(key) + length(value) + header_bytes + 128
}

/// What became of a record. Its outputs are written, and if anything was rejected, so is a dead letter.
pub type Outcome = intake::Outcome<Output>;

/// Ties an outcome to its record. Outcomes for tickets from before an abort or a revocation are dropped.
#[derive(Debug, Clone, Copy)]
pub struct Ticket {
    pub(super) partition: i32,
    pub(super) offset: i64,
    pub(super) epoch: u64,
    pub(super) size: usize,
}

/// What a stage reads and writes.
#[derive(Debug, Clone)]
pub struct Wiring {
    /// The stage's name, in its consumer group and its metrics.
    pub name: &'static str,
    /// The input topic.
    pub input: String,
    /// The output topics, but for that of dead letters.
    pub outputs: Vec<String>,
    /// A compacted topic for the stage's state, which the loop reads back on assignment. Outputs to it go to the
    /// partition of their input. A stage that has one may also write to its own input.
    pub changelog: Option<String>,
    /// The types of event that it writes.
    pub event_types: &'static [&'static str],
    /// How many records it can work on at once.
    pub workers: usize,
    /// How many bytes of unfinished input keep one worker busy.
    pub bytes_per_worker: usize,
}

/// The work between reading and writing. No method but `finished` and `assigned` may block.
///
/// A stage with state finishes each partition's records in order. Every commit takes all that it has finished:
/// their changes stay at `committed`, and must be taken back at `aborted`.
pub trait Stage {
    /// What the stage reads and writes.
    fn wiring(&self) -> Wiring;

    /// Takes a record. Those of a partition come in order, and each must be finished once.
    fn submit(&mut self, ticket: Ticket, record: Arc<Record>);

    /// Waits up to `patience` for an outcome. An error stops the loop without committing more.
    fn finished(&mut self, patience: Duration) -> Result<Option<(Ticket, Outcome)>>;

    /// A number that changes while the stage is at work on a long record.
    fn progress(&self) -> u64 {
        0
    }

    /// Records of this partition will follow, from its committed offset on.
    fn assigned(&mut self, _partition: i32) -> Result<()> {
        Ok(())
    }

    /// Takes a committed record of the changelog. An error stops the loop, and must not quote the record.
    fn restore(&mut self, _record: &Record) -> Result<(), String> {
        Ok(())
    }

    /// This partition's changelog has been read to its end. None of its records is submitted before.
    fn restored(&mut self, _partition: i32) {}

    /// This partition is gone, and its uncommitted work with it.
    fn revoked(&mut self, _partition: i32) {}

    /// The outcomes so far are committed.
    fn committed(&mut self) {}

    /// Nothing since the last commit counts; those records will be submitted again.
    fn aborted(&mut self) {}
}
