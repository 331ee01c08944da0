//! The `risk` stage without Kafka: one tracker for all patients, which delivers its own handovers.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};

use super::{Policy, Tracker};
use crate::Event;
use crate::intake::Rejection;

/// Turns the events of `annotate`, or those of the summaries topic, into risks and alerts.
pub struct Replay {
    pub(super) tracker: Tracker,
    arrival: DateTime<Utc>,
    /// What the service has forwarded too, and so should come in its own place in the input.
    awaited: Vec<Event>,
    forwards_seen: HashSet<String>,
}

impl Replay {
    /// Events without a `received` count as arriving at `now`, one after the other.
    pub fn new(policy: Arc<Policy>, now: DateTime<Utc>) -> Self {
        Self { tracker: Tracker::new(policy), arrival: now, awaited: Vec::new(), forwards_seen: HashSet::new() }
    }

    /// The risks and alerts that follow from an event.
    pub fn push(&mut self, event: &Event) -> Result<Vec<Event>, Rejection> {
        if matches!(event, Event::Handover(_) | Event::Erasure(_)) {
            self.forwards_seen.insert(event.id().to_owned());
        }
        self.apply(event, event.received().is_some())
    }

    pub(super) fn apply(&mut self, event: &Event, awaits_forwards: bool) -> Result<Vec<Event>, Rejection> {
        self.arrival += TimeDelta::microseconds(1);
        let mut effects = self.tracker.apply(event, self.arrival)?;
        if awaits_forwards {
            self.awaited.extend(effects.forwards);
        } else {
            effects.events.extend(self.deliver(effects.forwards));
        }
        Ok(effects.events)
    }

    /// Delivers the handovers that the input turned out not to hold.
    pub fn finish(&mut self) -> Vec<Event> {
        let mut missing = std::mem::take(&mut self.awaited);
        missing.retain(|event| !self.forwards_seen.contains(event.id()));
        self.deliver(missing)
    }

    /// The arrival that the last event was given.
    pub(super) fn arrival(&self) -> DateTime<Utc> {
        self.arrival
    }

    fn deliver(&mut self, forwards: Vec<Event>) -> Vec<Event> {
        let (mut forwards, mut events) = (VecDeque::from(forwards), Vec::new());
        while let Some(forward) = forwards.pop_front() {
            let effects = self.tracker.apply(&forward, self.arrival).expect("a tracker reads what it writes");
            events.extend(effects.events);
            forwards.extend(effects.forwards);
        }
        events
    }
}
