//! A stage with state on the same loop.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use notepulse::config::Config;
use notepulse::kafka::{self, Control, Outcome, Output, Record, Stage, Ticket, Wiring};
use notepulse::metrics::Metrics;
use rdkafka::producer::BaseRecord;

use crate::support::broker::BROKER;
use crate::support::eventually;

/// Writes the running total of its records' lengths. For its first `refusals` tries it also writes what the
/// broker refuses.
#[derive(Default)]
struct Totals {
    name: &'static str,
    refusals: usize,
    committed: usize,
    overlay: usize,
    calls: Vec<&'static str>,
    finished: VecDeque<(Ticket, Outcome)>,
    control: Control,
}

impl Stage for Totals {
    fn wiring(&self) -> Wiring {
        let outputs = vec![self.topic("out"), self.topic("compacted")];
        Wiring {
            name: self.name,
            input: self.topic("in"),
            outputs,
            changelog: None,
            event_types: &[],
            workers: 1,
            bytes_per_worker: 1 << 20,
        }
    }

    fn submit(&mut self, ticket: Ticket, record: Arc<Record>) {
        self.overlay += record.value.as_ref().unwrap().len();
        let total = (self.committed + self.overlay).to_string().into_bytes();
        let mut outputs = vec![Output { topic: self.topic("out"), value: Some(total), ..Output::default() }];
        if self.refusals > 0 {
            // A compacted topic takes no record without a key.
            outputs.push(Output { topic: self.topic("compacted"), value: Some(vec![0]), ..Output::default() });
        }
        self.finished.push_back((ticket, Outcome::from(outputs)));
    }

    fn finished(&mut self, _: Duration) -> notepulse::Result<Option<(Ticket, Outcome)>> {
        Ok(self.finished.pop_front())
    }

    fn assigned(&mut self, _: i32) -> notepulse::Result<()> {
        self.calls.push("assigned");
        Ok(())
    }

    fn revoked(&mut self, _: i32) {
        self.calls.push("revoked");
    }

    fn committed(&mut self) {
        self.calls.push("committed");
        self.committed += std::mem::take(&mut self.overlay);
        if self.committed >= 6 {
            self.control.stop();
        }
    }

    fn aborted(&mut self) {
        self.calls.push("aborted");
        self.overlay = 0;
        self.refusals = self.refusals.saturating_sub(1);
    }
}

impl Totals {
    fn with_input(name: &'static str, refusals: usize) -> Self {
        let stage = Self { name, refusals, ..Self::default() };
        let input = stage.topic("in");
        BROKER.create_topic(&input, &[]);
        BROKER.create_topic(&stage.topic("out"), &[]);
        BROKER.create_topic(&stage.topic("compacted"), &[("cleanup.policy", "compact")]);
        BROKER.produce([&b"a"[..], b"bb", b"ccc"].map(|value| BaseRecord::to(&input).payload(value)));
        stage
    }

    fn topic(&self, kind: &str) -> String {
        format!("{}.{kind}", self.name)
    }

    fn run(&mut self) -> notepulse::Result<()> {
        let (mut config, control) = (Config::default(), self.control.clone());
        config.kafka.brokers = BROKER.address.clone();
        kafka::run(self, &config, &Metrics::new(), &control)
    }

    fn written(&self, isolation: &str) -> Vec<serde_json::Value> {
        BROKER.read(&self.topic("out"), isolation).iter().map(|record| record.json()).collect()
    }

    fn assert_wrote_each_total_once(&self) {
        eventually("the commit marker", || self.written("read_committed").len() >= 3);
        assert_eq!(self.written("read_committed"), [1, 3, 6]);
        assert!(self.written("read_uncommitted").len() > 3, "the aborted records are in the log");
    }
}

#[test]
fn an_abort_hides_its_records_and_rewinds_input_and_state() {
    let mut stage = Totals::with_input("aborted", 1);
    stage.run().unwrap();
    stage.calls.dedup();
    assert_eq!(stage.calls, ["assigned", "aborted", "committed", "revoked"]);
    stage.assert_wrote_each_total_once();
}

#[test]
fn a_topic_that_keeps_refusing_stops_the_loop_and_loses_nothing() {
    let mut stage = Totals::with_input("refused", usize::MAX);
    let error = stage.run().unwrap_err().to_string();
    assert!(error.contains("topic refused.compacted"), "{error}");
    stage.refusals = 0;
    stage.run().unwrap();
    stage.assert_wrote_each_total_once();
}
