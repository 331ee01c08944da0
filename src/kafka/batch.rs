//! Everything that one commit writes: events, dead letters, state and offsets.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::Utc;

use super::routes::Routes;
use super::stage::{Outcome, Output, Record};
use crate::intake::{Reason, Rejection};
use crate::metrics::Metrics;
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Batch {
    pub outputs: Vec<Output>,
    /// For the changelog.
    pub changes: Vec<Output>,
    /// The offset after each partition's last record.
    pub offsets: BTreeMap<i32, i64>,
    records: Vec<(Arc<Record>, Option<Rejection>)>,
}

impl Batch {
    pub fn new(ready: Vec<(Arc<Record>, Outcome)>, routes: &Routes) -> Result<Self> {
        let mut batch = Self::default();
        for (record, outcome) in ready {
            let rejection = match outcome.and_then(|outputs| routes.addressed(&record, outputs)) {
                Ok(outputs) => {
                    for output in outputs {
                        let list =
                            if routes.is_changelog(&output.topic) { &mut batch.changes } else { &mut batch.outputs };
                        list.push(output);
                    }
                    None
                }
                // The stage's state has moved on, and would no longer be what its changelog says.
                Err(Rejection { reason: Reason::OutputTooLarge, detail }) if routes.changelog.is_some() => {
                    return Err(Error::Config(format!("{detail}; raise it to 1 MB or more. Nothing is lost")));
                }
                Err(rejection) => {
                    batch.outputs.push(routes.dead_letter(&record, &rejection));
                    Some(rejection)
                }
            };
            batch.offsets.insert(record.partition, record.offset + 1);
            batch.records.push((record, rejection));
        }
        Ok(batch)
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
