//! The `extract` stage: notes in; symptoms, sentiments and summaries out.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;

use super::stage::{Outcome, Output, Record, Stage, Ticket, Wiring};
use crate::config::Topics;
use crate::event::Event;
use crate::extract::{Extractor, Job, Pool};
use crate::intake::{Item, Rejection, native};
use crate::metrics::Metrics;
use crate::{Error, Result};

/// Runs a pool of extractors on the notes topic.
pub struct ExtractStage {
    pool: Pool<RecordJob>,
    topics: Arc<Topics>,
    metrics: Metrics,
}

impl ExtractStage {
    /// Starts the workers.
    pub fn new(extractor: Extractor, topics: &Topics) -> Result<Self> {
        Ok(Self {
            metrics: extractor.metrics().clone(),
            pool: Pool::start(extractor)?,
            topics: Arc::new(topics.clone()),
        })
    }
}

impl Stage for ExtractStage {
    fn wiring(&self) -> Wiring {
        let Topics { notes, symptoms, sentiments, summaries, .. } = Topics::clone(&self.topics);
        Wiring {
            name: "extract",
            input: notes,
            outputs: vec![symptoms, sentiments, summaries],
            changelog: None,
            event_types: &["symptom", "sentiment", "summary", "encounter", "death", "merge", "erasure"],
            workers: self.pool.workers(),
            bytes_per_worker: self.pool.bytes_per_worker(),
        }
    }

    fn submit(&mut self, ticket: Ticket, record: Arc<Record>) {
        self.pool.submit(RecordJob { ticket, record, topics: self.topics.clone() });
    }

    fn finished(&mut self, patience: Duration) -> Result<Option<(Ticket, Outcome)>> {
        match self.pool.outputs().recv_timeout(patience) {
            Ok(output) => output.map(Some),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(Error::Inference("all workers have stopped".into())),
        }
    }

    fn progress(&self) -> u64 {
        self.metrics.model_runs()
    }
}

struct RecordJob {
    ticket: Ticket,
    record: Arc<Record>,
    topics: Arc<Topics>,
}

impl Job for RecordJob {
    type Output = (Ticket, Outcome);

    /// A commit takes a dozen short turns on other threads, and none of them should queue behind the model.
    fn prepare_worker() {
        // Only on Linux is this the priority of one thread. If it is refused, alerts are merely slower.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::nice(10);
    }

    fn item(&self) -> Result<Item, Rejection> {
        let item = native::parse_with_patient(self.record.value.as_deref().unwrap_or_default())?;
        Ok(item.received_at(self.record.timestamp))
    }

    fn finish(self, events: Result<Vec<Event>, Rejection>) -> Self::Output {
        (self.ticket, events.map(|events| events.iter().map(|event| Output::of_event(event, &self.topics)).collect()))
    }
}
