//! Everything that one commit writes: events, dead letters, state and offsets.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{DateTime, Utc};

use super::routes::Routes;
use super::stage::{Outcome, Output, Record};
use crate::intake::{Rejection, Skip};
use crate::metrics::Metrics;
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Batch {
    pub outputs: Vec<Output>,
    /// For the changelog.
    pub changes: Vec<Output>,
    /// The offset after each partition's last record.
    pub offsets: BTreeMap<i32, i64>,
    /// The timestamps of the records that were not just skipped or rejected.
    taken: Vec<Option<DateTime<Utc>>>,
    skips: Vec<Skip>,
    rejected: Vec<(Arc<Record>, Rejection)>,
}

impl Batch {
    pub fn new(ready: Vec<(Arc<Record>, Outcome)>, routes: &Routes) -> Result<Self> {
        let mut batch = Self::default();
        for (record, outcome) in ready {
            let Outcome { items, skips, rejections } = outcome;
            let mut rejection = rejections.into_iter().next();
            let mut is_taken = !items.is_empty() || skips.is_empty() && rejection.is_none();
            match routes.addressed(&record, items) {
                Ok(outputs) => {
                    for output in outputs {
                        let list =
                            if routes.is_changelog(&output.topic) { &mut batch.changes } else { &mut batch.outputs };
                        list.push(output);
                    }
                }
                // The stage's state has moved on, and would no longer be what its changelog says.
                Err(Rejection { detail, .. }) if routes.changelog.is_some() => {
                    return Err(Error::Config(format!("{detail}; raise it to 1 MB or more. Nothing is lost")));
                }
                Err(too_large) => (rejection, is_taken) = (Some(too_large), false),
            }
            batch.outputs.extend(rejection.iter().map(|rejection| routes.dead_letter(&record, rejection)));
            batch.skips.extend(skips);
            batch.offsets.insert(record.partition, record.offset + 1);
            batch.rejected.extend(rejection.map(|rejection| (record.clone(), rejection)));
            batch.taken.extend(is_taken.then_some(record.timestamp));
        }
        Ok(batch)
    }

    /// Counts and logs the batch, once it is committed.
    pub fn report(&self, stage: &str, topic: &str, metrics: &Metrics) {
        for kind in self.outputs.iter().filter_map(|output| output.event_type) {
            metrics.events.with_label_values(&[kind]).inc();
        }
        for skip in &self.skips {
            metrics.skipped.with_label_values(&[skip.code()]).inc();
        }
        for (record, Rejection { reason, detail }) in &self.rejected {
            metrics.dead_letters.with_label_values(&[stage, reason.code()]).inc();
            tracing::warn!(topic, record.partition, record.offset, reason = reason.code(), "dead letter: {detail}");
        }
        let now = Utc::now();
        for timestamp in &self.taken {
            metrics.notes.with_label_values(&[stage]).inc();
            if let Some(timestamp) = timestamp {
                metrics.latency.with_label_values(&[stage]).observe((now - timestamp).as_seconds_f64().max(0.0));
            }
        }
    }
}
