//! The `risk` stage: summaries and updates in; risks, alerts and patient state out.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::stage::{Outcome, Output, Record, Stage, Ticket, Wiring};
use crate::Result;
use crate::config::Topics;
use crate::event::{Alert, Event};
use crate::intake::{Reason, Rejection};
use crate::metrics::{Metrics, Step};
use crate::risk::{Change, Effects, Policy, Tracker};

/// The input of one transaction under a backlog.
const BATCH_BYTES: usize = 2_000_000;

/// Keeps a tracker for each partition of the summaries topic.
pub struct RiskStage {
    policy: Arc<Policy>,
    topics: Topics,
    metrics: Metrics,
    trackers: HashMap<i32, Tracker>,
    finished: VecDeque<(Ticket, Outcome)>,
    /// Made in the trackers at once, and taken back if the transaction aborts.
    uncommitted: Vec<(i32, Change)>,
    uncommitted_alerts: Vec<(i32, Alert)>,
}

impl RiskStage {
    /// A stage that restores its state when it is given partitions.
    pub fn new(policy: Policy, topics: &Topics, metrics: &Metrics) -> Self {
        metrics.start_risk(policy.version());
        Self {
            policy: policy.into(),
            topics: topics.clone(),
            metrics: metrics.clone(),
            trackers: HashMap::new(),
            finished: VecDeque::new(),
            uncommitted: Vec::new(),
            uncommitted_alerts: Vec::new(),
        }
    }

    fn tracker(&mut self, partition: i32) -> &mut Tracker {
        self.trackers.entry(partition).or_insert_with(|| Tracker::new(self.policy.clone()))
    }

    fn process(&mut self, record: &Record) -> Result<Vec<Output>, Rejection> {
        let json = record.value.as_deref().ok_or_else(|| Rejection::new(Reason::Empty, "the record is empty"))?;
        let Some(event) = Event::parse(json, &Tracker::READS)? else { return Ok(Vec::new()) };
        let Effects { events, forwards, changes } =
            self.tracker(record.partition).apply(&event, record.timestamp.unwrap_or_default())?;
        let mut outputs: Vec<Output> =
            events.iter().chain(&forwards).map(|event| Output::of_event(event, &self.topics)).collect();
        outputs.extend(changes.iter().map(|change| Output {
            topic: self.topics.state.clone(),
            key: Some(change.key()),
            value: change.value(),
            ..Output::default()
        }));
        self.uncommitted.extend(changes.into_iter().map(|change| (record.partition, change)));
        let alerts =
            events.into_iter().filter_map(|event| if let Event::Alert(alert) = event { Some(alert) } else { None });
        self.uncommitted_alerts.extend(alerts.map(|alert| (record.partition, alert)));
        Ok(outputs)
    }

    fn report_size(&self) {
        let sum = |count: fn(&Tracker) -> usize| self.trackers.values().map(count).sum();
        self.metrics.state_size(sum(Tracker::patients), sum(Tracker::notes));
    }
}

impl Stage for RiskStage {
    fn wiring(&self) -> Wiring {
        Wiring {
            name: "risk",
            input: self.topics.summaries.clone(),
            outputs: vec![self.topics.risks.clone(), self.topics.alerts.clone()],
            changelog: Some(self.topics.state.clone()),
            event_types: &["risk", "alert", "handover"],
            workers: 1,
            bytes_per_worker: BATCH_BYTES,
        }
    }

    fn submit(&mut self, ticket: Ticket, record: Arc<Record>) {
        let started = Instant::now();
        let outcome = self.process(&record).map_or_else(Outcome::from, Outcome::from);
        self.finished.push_back((ticket, outcome));
        self.metrics.step(Step::Score, started);
    }

    fn finished(&mut self, _: Duration) -> Result<Option<(Ticket, Outcome)>> {
        Ok(self.finished.pop_front())
    }

    fn restore(&mut self, record: &Record) -> Result<(), String> {
        self.tracker(record.partition).restore(record.key.as_deref().unwrap_or_default(), record.value.as_deref())
    }

    fn restored(&mut self, _partition: i32) {
        self.report_size();
    }

    fn revoked(&mut self, partition: i32) {
        self.trackers.remove(&partition);
        self.uncommitted.retain(|(owner, _)| *owner != partition);
        self.uncommitted_alerts.retain(|(owner, _)| *owner != partition);
        self.report_size();
    }

    fn committed(&mut self) {
        self.uncommitted.clear();
        self.uncommitted_alerts.drain(..).for_each(|(_, alert)| self.metrics.count_alert(&alert));
        self.report_size();
    }

    fn aborted(&mut self) {
        while let Some((partition, change)) = self.uncommitted.pop() {
            self.tracker(partition).undo(change);
        }
        self.uncommitted_alerts.clear();
    }
}
