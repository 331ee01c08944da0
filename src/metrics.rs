//! Everything that is counted or timed. No label ever comes from a note.

use std::time::Instant;

use prometheus::core::Collector;
use prometheus::{
    Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGaugeVec, Opts, Registry, TextEncoder,
    exponential_buckets,
};

use crate::event::{Alert, AlertKind, AlertState, Priority};
use crate::intake::{Reason, Skip};
use crate::labels::name;
use crate::model::DeviceChoice;

/// A part of the work whose time is measured.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Step {
    Parse,
    Split,
    Tokenize,
    Infer,
    Decode,
    Serialize,
    Score,
    Commit,
}

const STEP_NAMES: [&str; 8] = ["parse", "split", "tokenize", "infer", "decode", "serialize", "score", "commit"];

/// The metrics of one process. Clones share their values.
#[derive(Debug, Clone)]
pub struct Metrics {
    registry: Registry,
    steps: [Histogram; STEP_NAMES.len()],
    batch_rows: Histogram,
    batch_tokens: Histogram,
    device: IntGaugeVec,
    model: IntGaugeVec,
    risk_model: IntGaugeVec,
    alerts: IntCounterVec,
    state: IntGaugeVec,
    pub(crate) notes: IntCounterVec,
    pub(crate) events: IntCounterVec,
    pub(crate) skipped: IntCounterVec,
    pub(crate) registry_failures: IntCounter,
    pub(crate) dead_letters: IntCounterVec,
    pub(crate) commits: IntCounterVec,
    pub(crate) latency: HistogramVec,
    pub(crate) lag: IntGaugeVec,
    pub(crate) buffered_bytes: IntGaugeVec,
    pub(crate) paused_partitions: IntGaugeVec,
    pub(crate) restoring_partitions: IntGaugeVec,
}

impl Metrics {
    /// A new set, all at zero.
    pub fn new() -> Self {
        Self::register().expect("the names and buckets below are valid")
    }

    fn register() -> prometheus::Result<Self> {
        fn add<C: Collector + Clone + 'static>(registry: &Registry, collector: C) -> prometheus::Result<C> {
            registry.register(Box::new(collector.clone())).map(|()| collector)
        }
        let registry = Registry::new_custom(Some("notepulse".into()), None)?;
        let counter = |name, help, labels: &[_]| add(&registry, IntCounterVec::new(Opts::new(name, help), labels)?);
        let gauge = |name, help, labels: &[_]| add(&registry, IntGaugeVec::new(Opts::new(name, help), labels)?);
        let histogram = |name, help, labels: &[_], (first, factor, count)| {
            let options = HistogramOpts::new(name, help).buckets(exponential_buckets(first, factor, count)?);
            add(&registry, HistogramVec::new(options, labels)?)
        };
        let unlabelled =
            |name, help, buckets| histogram(name, help, &[], buckets)?.get_metric_with_label_values::<&str>(&[]);
        let steps = histogram("step_seconds", "Time for one call of a step.", &["step"], (1e-5, 4.0, 11))?;
        Ok(Self {
            steps: STEP_NAMES.map(|name| steps.with_label_values(&[name])),
            batch_rows: unlabelled("batch_rows", "Sentences or windows in one run of the model.", (1.0, 2.0, 13))?,
            batch_tokens: unlabelled("batch_tokens", "Tokens in one run of the model, with padding.", (8.0, 2.0, 14))?,
            device: gauge("device_info", "The device in use, and why.", &["device", "reason"])?,
            model: gauge("model_info", "The versions in use.", &["model", "rules", "version"])?,
            notes: counter("notes_total", "Records whose events are committed.", &["stage"])?,
            events: counter("events_total", "Committed events.", &["type"])?,
            skipped: counter("skipped_total", "Messages and notes that were passed over.", &["reason"])?,
            registry_failures: counter("registry_failures_total", "Failed requests to the schema registry.", &[])?
                .get_metric_with_label_values::<&str>(&[])?,
            dead_letters: counter("dead_letters_total", "Committed dead letters.", &["stage", "reason"])?,
            commits: counter("commits_total", "Attempts to commit.", &["stage", "outcome"])?,
            latency: histogram(
                "end_to_end_seconds",
                "Time from a record's timestamp to the commit of its events.",
                &["stage"],
                (0.01, 2.0, 20),
            )?,
            lag: gauge("lag_records", "Records not yet committed.", &["stage", "topic", "partition"])?,
            buffered_bytes: gauge("buffered_bytes", "Input that is read but not yet committed.", &["stage"])?,
            paused_partitions: gauge("paused_partitions", "Partitions paused to bound memory.", &["stage"])?,
            restoring_partitions: gauge("restoring_partitions", "Partitions whose state is not yet read.", &["stage"])?,
            risk_model: gauge("risk_model_info", "The index or fitted model in use, and its rules.", &["model"])?,
            alerts: counter("alerts_total", "Committed alerts.", &["kind", "priority", "state", "backfill"])?,
            state: gauge("state_entries", "Patients and notes in this replica's state.", &["kind"])?,
            registry,
        })
    }

    /// Shows a stage's counters at zero, so that Prometheus sees their first increase.
    pub(crate) fn start_stage(&self, stage: &str, event_types: &[&str]) {
        self.notes.with_label_values(&[stage]);
        self.latency.with_label_values(&[stage]);
        for kind in event_types {
            self.events.with_label_values(&[kind]);
        }
        for reason in Reason::OF_RECORDS {
            self.dead_letters.with_label_values(&[stage, reason.code()]);
        }
        for skip in Skip::ALL {
            self.skipped.with_label_values(&[skip.code()]);
        }
        for outcome in ["committed", "failed"] {
            self.commits.with_label_values(&[stage, outcome]);
        }
    }

    /// Shows the series of the `risk` stage at zero.
    pub(crate) fn start_risk(&self, model: &str) {
        self.risk_model.with_label_values(&[model]).set(1);
        self.state_size(0, 0);
        for kind in AlertKind::ALL {
            for priority in [Priority::Review, Priority::Urgent] {
                for state in [AlertState::Raised, AlertState::Withdrawn] {
                    for backfill in [false, true] {
                        self.alerts(kind, priority, state, backfill);
                    }
                }
            }
        }
    }

    pub(crate) fn count_alert(&self, alert: &Alert) {
        self.alerts(alert.kind, alert.priority, alert.state, alert.backfill).inc();
    }

    fn alerts(&self, kind: AlertKind, priority: Priority, state: AlertState, backfill: bool) -> IntCounter {
        self.alerts.with_label_values(&[name(kind), name(priority), name(state), backfill.to_string()])
    }

    pub(crate) fn state_size(&self, patients: usize, notes: usize) {
        self.state.with_label_values(&["patients"]).set(patients as i64);
        self.state.with_label_values(&["notes"]).set(notes as i64);
    }

    pub(crate) fn describe(&self, choice: &DeviceChoice, model: &str, rules: &str) {
        self.device.with_label_values(&[choice.device, choice.reason]).set(1);
        self.model.with_label_values(&[model, rules, env!("CARGO_PKG_VERSION")]).set(1);
    }

    pub(crate) fn step(&self, step: Step, started: Instant) {
        self.steps[step as usize].observe(started.elapsed().as_secs_f64());
    }

    pub(crate) fn batch(&self, rows: usize, tokens: usize) {
        self.batch_rows.observe(rows as f64);
        self.batch_tokens.observe(tokens as f64);
    }

    /// How often the model has run. It grows also in the middle of a long note.
    pub(crate) fn model_runs(&self) -> u64 {
        self.batch_rows.get_sample_count()
    }

    /// How many records a stage has committed the events of.
    pub fn records_committed(&self, stage: &str) -> u64 {
        self.notes.with_label_values(&[stage]).get()
    }

    /// How many events are committed. A record's are counted before the record is.
    pub fn events_committed(&self) -> u64 {
        self.events
            .collect()
            .iter()
            .flat_map(|family| family.get_metric())
            .map(|series| series.get_counter().get_value() as u64)
            .sum()
    }

    /// All metrics in Prometheus's text format.
    pub fn render(&self) -> String {
        TextEncoder::new().encode_to_string(&self.registry.gather()).expect("gathered metrics are valid")
    }
}

impl Default for Metrics {
    fn default() -> Self {
        Self::new()
    }
}
