//! The loop: poll, hand records to the stage, commit what it has finished.

use std::time::{Duration, Instant};

use rdkafka::Statistics;

use super::Control;
use super::batch::Batch;
use super::committer::Failure;
use super::connection::{self, Connection, Identity};
use super::lanes::Lanes;
use super::reader::{Notice, Reader};
use super::routes::Routes;
use super::stage::{Stage, Wiring};
use crate::config::Config;
use crate::metrics::{Metrics, Step};
use crate::{Error, Result};

const IDLE_WAIT: Duration = Duration::from_millis(100);
const BUSY_WAIT: Duration = Duration::from_millis(3);
const MOST_RECORDS_A_TURN: usize = 1000;
/// A topic that refuses writes fails every commit. An outage fails one, and then the loop waits for the brokers.
const MOST_FAILURES_IN_A_ROW: u32 = 10;

/// Runs `stage` on its input topic until `control` stops it or something fails for good.
///
/// Outputs, dead letters and offsets are committed together, in the order of each input partition.
pub fn run(stage: &mut impl Stage, config: &Config, metrics: &Metrics, control: &Control) -> Result<()> {
    let wiring = stage.wiring();
    metrics.start_stage(wiring.name, wiring.event_types);
    let identity = Identity::new(config, &wiring);
    let Some(routes) = connection::find_routes(config, &wiring, control)? else { return Ok(()) };
    let mut stream = Stream {
        stage,
        wiring,
        routes,
        config,
        metrics,
        control,
        lanes: Lanes::default(),
        has_joined: false,
        is_connected: true,
        restoring: 0,
        progress: 0,
        failures: 0,
        next_commit: Instant::now(),
    };
    while let Some(mut connection) = Connection::open(config, &stream.routes, &identity, control)? {
        let ended = stream.serve(&mut connection);
        control.set_ready(false);
        stream.has_joined = false;
        stream.revoke(&stream.lanes.partitions());
        ended?;
    }
    Ok(())
}

struct Stream<'a, S> {
    stage: &'a mut S,
    wiring: Wiring,
    routes: Routes,
    config: &'a Config,
    metrics: &'a Metrics,
    control: &'a Control,
    lanes: Lanes,
    has_joined: bool,
    is_connected: bool,
    /// The number of partitions whose state is not yet read.
    restoring: usize,
    progress: u64,
    failures: u32,
    next_commit: Instant,
}

impl<S: Stage> Stream<'_, S> {
    /// Returns when the loop has drained, or needs new clients.
    fn serve(&mut self, connection: &mut Connection) -> Result<()> {
        let mut stopping_since = None;
        loop {
            self.poll(connection)?;
            self.restore(connection)?;
            if self.control.is_stopping() {
                let waited = stopping_since.get_or_insert_with(Instant::now).elapsed();
                if !self.lanes.has_started_work() {
                    return Ok(());
                }
                if waited.as_secs() >= self.config.kafka.drain_seconds {
                    tracing::warn!("out of time to drain; the unfinished records will be read again");
                    return Ok(());
                }
            }
            self.submit();
            self.collect()?;
            // Fewer commits help only with a backlog. Without one, an alert does not wait for the interval.
            let is_due = Instant::now() >= self.next_commit || !self.lanes.is_stage_busy() || !self.lanes.has_backlog();
            if self.lanes.has_ready() && is_due {
                // The workers get enough to do while this thread waits for the broker.
                self.submit();
                // A stage with state has changed it for all that it was given, so all of that goes into the commit.
                if self.wiring.changelog.is_some() {
                    self.collect()?;
                }
                if !self.commit(connection)? {
                    return Ok(());
                }
            }
        }
    }

    fn poll(&mut self, connection: &mut Connection) -> Result<()> {
        let is_idle = self.lanes.bytes() == 0 && self.restoring == 0;
        let mut patience = if is_idle { IDLE_WAIT } else { Duration::ZERO };
        for _ in 0..MOST_RECORDS_A_TURN {
            let (notices, record) = connection.reader.poll(std::mem::take(&mut patience))?;
            for notice in notices {
                self.attend(notice, connection)?;
            }
            let is_exhausted = record.is_none();
            record.into_iter().for_each(|record| self.lanes.push(record));
            for (partition, paused) in self.lanes.flow_changes(self.config.kafka.buffer_bytes) {
                self.set_paused(&connection.reader, partition, paused)?;
            }
            if is_exhausted {
                break;
            }
        }
        if is_idle {
            self.control.note_progress();
        }
        Ok(())
    }

    fn restore(&mut self, connection: &mut Connection) -> Result<()> {
        if let Some(restorer) = &mut connection.restorer {
            if let Some((partition, took)) = restorer.advance(self.stage, &self.routes)? {
                tracing::info!(partition, "restored its state in {:.1} s", took.as_secs_f64());
                self.lanes.set_held(partition, false);
                self.stage.restored(partition);
            }
            self.restoring = restorer.pending();
            self.metrics.restoring_partitions.with_label_values(&[self.wiring.name]).set(self.restoring as i64);
            if self.restoring > 0 {
                self.control.note_progress();
            }
        }
        self.control.set_ready(self.has_joined && self.is_connected && self.restoring == 0);
        Ok(())
    }

    fn attend(&mut self, notice: Notice, connection: &mut Connection) -> Result<()> {
        match notice {
            Notice::Assigned(partitions) => {
                (self.has_joined, self.is_connected) = (true, true);
                tracing::info!(?partitions, "assigned");
                for partition in partitions {
                    // A pause outlives the assignment in which it was made.
                    self.set_paused(&connection.reader, partition, false)?;
                    self.lanes.open(partition);
                    self.stage.assigned(partition)?;
                    if let Some(restorer) = &mut connection.restorer {
                        self.routes
                            .check_partitions(self.routes.topics[&self.routes.input].partitions.max(partition + 1))?;
                        self.lanes.set_held(partition, true);
                        restorer.begin(partition);
                    }
                }
            }
            Notice::Revoked(partitions) => {
                tracing::info!(?partitions, "revoked");
                self.revoke(&partitions);
                if let Some(restorer) = &mut connection.restorer {
                    partitions.iter().try_for_each(|&partition| restorer.end(partition).map(drop))?;
                }
            }
            Notice::Statistics(statistics) => self.observe(&statistics)?,
        }
        Ok(())
    }

    fn set_paused(&self, reader: &Reader, partition: i32, paused: bool) -> Result<()> {
        let failed = |error| Error::Kafka(format!("cannot pause or resume partition {partition}: {error}"));
        reader.set_paused(partition, paused).map_err(failed)
    }

    fn revoke(&mut self, partitions: &[i32]) {
        for &partition in partitions {
            if self.lanes.close(partition) {
                self.stage.revoked(partition);
                // The new owner reports this lag. The series is missing if no statistics came in time.
                let _ = self.metrics.lag.remove_label_values(&[
                    self.wiring.name,
                    &self.wiring.input,
                    &partition.to_string(),
                ]);
            }
        }
    }

    fn observe(&mut self, statistics: &Statistics) -> Result<()> {
        self.is_connected = statistics.brokers.values().any(|broker| broker.state == "UP");

        let (stage, topic) = (self.wiring.name, self.wiring.input.as_str());
        self.metrics.buffered_bytes.with_label_values(&[stage]).set(self.lanes.bytes() as i64);
        self.metrics.paused_partitions.with_label_values(&[stage]).set(self.lanes.paused() as i64);
        for partition in self.lanes.partitions() {
            let Some(known) = statistics.topics.get(topic).and_then(|topic| topic.partitions.get(&partition)) else {
                continue;
            };
            // The consumer's own figure counts from commits that it made, and the producer makes ours.
            let position = self.lanes.first_offset(partition).unwrap_or(known.next_offset - known.fetchq_cnt);
            if known.hi_offset >= 0 && position >= 0 {
                let lag = (known.hi_offset - position).max(0);
                self.metrics.lag.with_label_values(&[stage, topic, &partition.to_string()]).set(lag);
            }
        }
        let last =
            statistics.topics.get(topic).and_then(|topic| topic.partitions.keys().max()).filter(|&&last| last >= 0);
        last.map_or(Ok(()), |last| self.routes.check_partitions(last + 1))
    }

    fn submit(&mut self) {
        while !self.control.is_stopping()
            && let Some((ticket, record)) = self.lanes.next_to_submit(self.wiring.workers, self.wiring.bytes_per_worker)
        {
            self.stage.submit(ticket, record);
        }
    }

    fn collect(&mut self) -> Result<()> {
        let mut patience = if self.lanes.is_stage_busy() { BUSY_WAIT } else { Duration::ZERO };
        while let Some((ticket, outcome)) = self.stage.finished(std::mem::take(&mut patience))? {
            self.lanes.finish(ticket, outcome);
        }
        let progress = self.stage.progress();
        if std::mem::replace(&mut self.progress, progress) != progress {
            self.control.note_progress();
        }
        Ok(())
    }

    /// Commits what is ready, and says whether the connection can still be used.
    fn commit(&mut self, connection: &Connection) -> Result<bool> {
        let started = Instant::now();
        let batch = Batch::new(self.lanes.take_ready(), &self.routes)?;
        let result = connection.committer.commit(&batch, &connection.reader);
        self.metrics.step(Step::Commit, started);
        let outcome = if result.is_ok() { "committed" } else { "failed" };
        self.metrics.commits.with_label_values(&[self.wiring.name, outcome]).inc();
        self.next_commit = started + Duration::from_millis(self.config.kafka.commit_interval_ms);

        let Err(failure) = result else {
            batch.offsets.iter().for_each(|(&partition, &offset)| self.lanes.commit(partition, offset));
            batch.report(self.wiring.name, &self.wiring.input, self.metrics);
            self.stage.committed();
            self.control.note_progress();
            self.failures = 0;
            return Ok(true);
        };
        self.lanes.rewind();
        self.stage.aborted();
        self.failures += 1;
        let (Failure::Aborted(cause) | Failure::Unknown(cause)) = &failure;
        if self.failures >= MOST_FAILURES_IN_A_ROW {
            return Err(Error::Kafka(format!(
                "{} commits in a row failed; no note is lost. The last: {cause}",
                self.failures
            )));
        }
        tracing::warn!("a commit failed, and its records will be processed again: {cause}");
        std::thread::sleep(IDLE_WAIT * self.failures);
        Ok(matches!(failure, Failure::Aborted(_)))
    }
}
