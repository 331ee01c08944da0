//! Runs an extractor on each of several threads. The service and the file commands share it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::Instant;

use crossbeam_channel::{Receiver, Sender};

use super::Extractor;
use crate::event::Event;
use crate::intake::{Item, Outcome, Reason, Rejection};
use crate::metrics::Step;
use crate::{Error, Note, Result};

/// Enough for a core not to run dry while its caller is busy with a commit.
const BYTES_PER_WORKER: usize = 32 * 1024;

/// One input. Its methods run on a worker, so parsing and writing JSON scale with the cores.
pub trait Job: Send + 'static {
    /// What the caller gets back.
    type Output: Send + 'static;

    /// Called once on each worker's thread, before its first job.
    fn prepare_worker() {}

    /// Reads the notes and updates.
    fn read(&self) -> Outcome<Item>;

    /// Turns their events, with what was skipped and rejected, into the output.
    fn finish(self, events: Outcome<Event>) -> Self::Output;
}

/// Workers that take jobs in order and finish them in any order. They end when the pool is dropped.
pub struct Pool<J: Job> {
    jobs: Option<Sender<J>>,
    workers: Vec<JoinHandle<()>>,
    cancelled: Arc<AtomicBool>,
    outputs: Receiver<Result<J::Output>>,
    bytes_per_worker: usize,
}

impl<J: Job> Pool<J> {
    /// Starts as many workers as the extractor's options ask for.
    pub fn start(extractor: Extractor) -> Result<Self> {
        let (jobs, waiting) = crossbeam_channel::unbounded();
        let (finished, outputs) = crossbeam_channel::unbounded();
        let cancelled = extractor.shared.cancelled.clone();
        let bytes_per_worker = BYTES_PER_WORKER.max(2 * extractor.model.appetite());
        let mut pool = Self { jobs: Some(jobs), workers: Vec::new(), cancelled, outputs, bytes_per_worker };
        for extractor in extractor.into_workers()? {
            let (waiting, finished) = (waiting.clone(), finished.clone());
            let worker =
                thread::Builder::new().name("extract".into()).spawn(move || work(extractor, &waiting, &finished));
            pool.workers.push(worker.map_err(|error| Error::Runtime(format!("cannot start a worker: {error}")))?);
        }
        Ok(pool)
    }

    /// The number of workers.
    pub fn workers(&self) -> usize {
        self.workers.len()
    }

    /// How many bytes of unfinished input keep one worker busy. The pool itself sets no bound.
    pub fn bytes_per_worker(&self) -> usize {
        self.bytes_per_worker
    }

    /// Queues a job.
    pub fn submit(&self, job: J) {
        // If all workers have stopped, `outputs` says why.
        let _ = self.jobs.as_ref().map(|jobs| jobs.send(job));
    }

    /// The outputs as they are finished. An error means that the device has failed.
    pub fn outputs(&self) -> &Receiver<Result<J::Output>> {
        &self.outputs
    }
}

impl<J: Job> Drop for Pool<J> {
    /// Waits for the workers to give up, since a process that exits while one is in the runtime can crash.
    fn drop(&mut self) {
        self.cancelled.store(true, Relaxed);
        self.jobs = None;
        self.workers.drain(..).for_each(|worker| drop(worker.join()));
    }
}

fn work<J: Job>(mut extractor: Extractor, waiting: &Receiver<J>, finished: &Sender<Result<J::Output>>) {
    J::prepare_worker();
    while let Ok(first) = waiting.recv()
        && !extractor.shared.cancelled.load(Relaxed)
    {
        let outcome = guarded(|| run_group(&mut extractor, first, waiting, finished));
        if let Err(error) = outcome {
            let _ = finished.send(Err(error));
            return;
        }
    }
}

/// Runs `first` and, on a GPU, as many of the jobs already waiting as fill its batches.
fn run_group<J: Job>(
    extractor: &mut Extractor,
    first: J,
    waiting: &Receiver<J>,
    finished: &Sender<Result<J::Output>>,
) -> Result<()> {
    let metrics = extractor.metrics().clone();
    let (mut jobs, mut notes, mut bytes) = (Vec::new(), Vec::new(), 0);
    for job in [first].into_iter().chain(waiting.try_iter()) {
        let started = Instant::now();
        let read = catch_unwind(AssertUnwindSafe(|| job.read()));
        let read = read.unwrap_or_else(|_| Rejection::new(Reason::ProcessingFailed, "reading it failed").into());
        metrics.step(Step::Parse, started);
        // A note leaves `None` in its place, so that the events keep the order of the items.
        let updates = read.map(|item| match item {
            Item::Update(update) => Some(update.into_event(&extractor.shared.writer.model)),
            Item::Note(note) => {
                bytes += note.text.len();
                notes.push(note);
                None
            }
        });
        jobs.push((job, updates));
        bytes += 1;
        if bytes > extractor.model.appetite() {
            break;
        }
    }
    let extracted: Vec<_> = match guarded(|| extractor.extract_all(&notes)) {
        Ok(events) => events.into_iter().map(Ok).collect(),
        Err(_) => notes.iter().map(|note| alone(extractor, note)).collect::<Result<_>>()?,
    };
    let mut extracted = extracted.into_iter();
    for (job, Outcome { items, skips, rejections }) in jobs {
        let (started, mut outcome) = (Instant::now(), Outcome { items: Vec::new(), skips, rejections });
        for events in
            items.into_iter().filter_map(|update| update.map(|event| Ok(vec![event])).or_else(|| extracted.next()))
        {
            match events {
                Ok(events) => outcome.items.extend(events),
                Err(rejection) => outcome.rejections.push(rejection),
            }
        }
        let output = job.finish(outcome);
        metrics.step(Step::Serialize, started);
        finished.send(Ok(output)).map_err(|_| Error::Runtime("the pool was dropped".into()))?;
    }
    Ok(())
}

/// Blames a note only if it fails alone on a device that still works.
fn alone(extractor: &mut Extractor, note: &Note) -> Result<Result<Vec<Event>, Rejection>> {
    match guarded(|| extractor.extract(note)) {
        Ok(events) => Ok(Ok(events)),
        Err(error) => {
            extractor.model.probe().map(|()| Err(Rejection::new(Reason::ProcessingFailed, error.to_string())))
        }
    }
}

/// Turns a panic into an error without its message, which could quote the note.
fn guarded<T>(action: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(action)).unwrap_or_else(|_| Err(Error::Inference("a worker panicked".into())))
}
