//! The `extract` stage: notes in; symptoms, sentiments and summaries out.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;

use super::stage::{Outcome, Output, Record, Stage, Ticket, Wiring};
use crate::config::{Config, Topics};
use crate::event::Event;
use crate::extract::{Extractor, Job, Pool};
use crate::intake::{self, Intake, Item};
use crate::metrics::Metrics;
use crate::{Error, Result};

/// Runs a pool of extractors on the notes topic.
pub struct ExtractStage {
    pool: Pool<RecordJob>,
    intake: Arc<Intake>,
    topics: Arc<Topics>,
    metrics: Metrics,
}

impl ExtractStage {
    /// Starts the workers.
    pub fn new(extractor: Extractor, config: &Config) -> Result<Self> {
        Ok(Self {
            metrics: extractor.metrics().clone(),
            intake: Arc::new(Intake::new(&config.intake)?),
            pool: Pool::start(extractor)?,
            topics: Arc::new(config.topics.clone()),
        })
    }
}

impl Drop for ExtractStage {
    /// The pool waits for its workers, which may be waiting for the schema registry.
    fn drop(&mut self) {
        self.intake.stop();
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
        self.pool.submit(RecordJob { ticket, record, intake: self.intake.clone(), topics: self.topics.clone() });
    }

    fn finished(&mut self, patience: Duration) -> Result<Option<(Ticket, Outcome)>> {
        let failures = &self.metrics.registry_failures;
        failures.inc_by(self.intake.registry_failures().saturating_sub(failures.get()));
        match self.pool.outputs().recv_timeout(patience) {
            Ok(output) => output.map(Some),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => Err(Error::Inference("all workers have stopped".into())),
        }
    }

    /// Waiting for the registry counts too: a restart would not help, and would lose the schemas at hand.
    fn progress(&self) -> u64 {
        self.metrics.model_runs() + self.intake.registry_failures()
    }
}

struct RecordJob {
    ticket: Ticket,
    record: Arc<Record>,
    intake: Arc<Intake>,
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

    fn read(&self) -> intake::Outcome<Item> {
        let Record { key, value, timestamp, .. } = &*self.record;
        self.intake.read_record(key.as_deref(), value.as_deref()).map(|item| item.received_at(*timestamp))
    }

    fn finish(self, events: intake::Outcome<Event>) -> Self::Output {
        (self.ticket, events.map(|event| Output::of_event(&event, &self.topics)))
    }
}
