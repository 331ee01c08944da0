//! From a note to its symptom, sentiment and summary events. Nothing here knows Kafka.

mod concepts;
mod cues;
mod events;
mod findings;
mod pool;
mod spans;
mod summary;
mod warnings;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use findings::{Findings, Reading};
pub use pool::{Job, Pool};
pub use summary::LARGEST_SUMMARY;

use crate::event::{Event, Span};
use crate::labels::SAFETY_GROUP;
use crate::metrics::{Metrics, Step};
use crate::model::{Device, DeviceChoice, GivenSpan, Model, Passage, Scores};
use crate::rules::Rules;
use crate::text::{Sentence, Splitter};
use crate::{Error, Note, Result};

/// How to extract: the `[extract]` table of the configuration.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Options {
    /// Where the model runs.
    pub device: Device,
    /// The number of workers in a [`Pool`]; 0 means one for each core.
    pub threads: usize,
    /// A model bundle to use instead of the built-in one.
    pub model: Option<PathBuf>,
    /// A manifest of the site's own classifiers, which take the place of the model's heads.
    pub heads: Option<PathBuf>,
    /// A folder of rule files to lay over the built-in ones.
    pub rules: Option<PathBuf>,
    /// The most tokens in one batch on a GPU, padding included.
    pub batch_tokens: usize,
    /// Whether summaries carry the note's text and sentences.
    #[serde(skip)]
    pub with_text: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            device: Device::Auto,
            threads: 0,
            model: None,
            heads: None,
            rules: None,
            batch_tokens: 16_384,
            with_text: false,
        }
    }
}

struct Shared {
    cues: cues::Cues,
    writer: events::EventWriter,
    device: DeviceChoice,
    workers: usize,
    /// Set when the pool is dropped, to end a long note early.
    cancelled: Arc<AtomicBool>,
    metrics: Metrics,
}

/// A sentence to read, with the text of its note and the mentions that a site's classifier found in it.
struct Task<'a> {
    text: &'a str,
    sentence: &'a Sentence<'a>,
    given: Option<Vec<GivenSpan>>,
}

/// Turns notes into events, on the calling thread. [`Pool`] runs one on each core.
pub struct Extractor {
    shared: Arc<Shared>,
    model: Model,
}

impl Extractor {
    /// Loads the rules, the model and ONNX Runtime, and chooses the device. It downloads nothing.
    pub fn new(options: &Options) -> Result<Self> {
        let rules = Rules::load(options.rules.as_deref())?;
        let cues = cues::Cues::new(&rules)?;
        let metrics = Metrics::new();
        let (model, device) = Model::load(
            options.model.as_deref(),
            options.heads.as_deref(),
            options.device,
            options.batch_tokens,
            metrics.clone(),
        )?;
        let writer = events::EventWriter {
            model: format!("{}+rules.{}", model.version(), rules.version()),
            concepts: concepts::resolve(&model.labels().concept, &rules)?,
            with_text: options.with_text,
            splitter: Splitter::new(&rules),
        };
        tracing::info!(model = writer.model, "running on {}: {}", device.device, device.detail);
        metrics.describe(&device, &model.version(), rules.version());
        let workers = NonZeroUsize::new(options.threads).or(std::thread::available_parallelism().ok());
        let workers = workers.map_or(1, NonZeroUsize::get);
        let cancelled = Arc::default();
        Ok(Self { shared: Arc::new(Shared { cues, writer, device, workers, cancelled, metrics }), model })
    }

    /// The device in use, and why.
    pub fn device(&self) -> &DeviceChoice {
        &self.shared.device
    }

    /// The metrics of this extractor, and of a pool or a stage made from it.
    pub fn metrics(&self) -> &Metrics {
        &self.shared.metrics
    }

    /// The events of one note: its symptoms, its sentiments, and last its summary.
    pub fn extract(&mut self, note: &Note) -> Result<Vec<Event>> {
        Ok(self.extract_all(std::slice::from_ref(note))?.remove(0))
    }

    /// The events of each note. On a GPU, batches are made across the notes.
    pub fn extract_all(&mut self, notes: &[Note]) -> Result<Vec<Vec<Event>>> {
        let shared = self.shared.clone();
        let started = Instant::now();
        let sentences: Vec<_> = notes.iter().map(|note| shared.writer.splitter.split(note.standing_text())).collect();
        shared.metrics.step(Step::Split, started);

        let mut findings = Vec::new();
        let (mut chunk, mut bytes) = (Vec::new(), 0);
        for (note, sentences) in notes.iter().zip(&sentences) {
            for sentence in sentences {
                let given = self.model.given_spans(&note.text[sentence.body(&note.text)])?;
                chunk.push(Task { text: &note.text, sentence, given });
                bytes += sentence.range.len();
                // Scores are large, so only those of one chunk are held at a time.
                if bytes > 2 * self.model.appetite() {
                    findings.extend(self.read(&std::mem::take(&mut chunk))?);
                    bytes = 0;
                }
            }
        }
        if !chunk.is_empty() {
            findings.extend(self.read(&chunk)?);
        }
        let mut findings = findings.into_iter();
        let events = notes.iter().zip(&sentences).map(|(note, sentences)| {
            shared.writer.events(note, sentences, findings.by_ref().take(sentences.len()).collect())
        });
        Ok(events.collect())
    }

    /// The symptom events that a note would give if its mentions lay at `spans`, and its summary.
    pub fn judge_spans(&mut self, note: &Note, spans: &[Span]) -> Result<Vec<Event>> {
        let (shared, text) = (self.shared.clone(), note.standing_text());
        let places: Vec<usize> = text.char_indices().map(|(byte, _)| byte).collect();
        let byte = |code_point: usize| places.get(code_point).copied().unwrap_or(text.len());
        let (sentences, mut findings) = (shared.writer.splitter.split(text), Vec::new());
        let mut given = vec![Vec::new(); sentences.len()];
        for span in spans {
            // A span that runs on into a second sentence is judged by its part in the first.
            let at = sentences.partition_point(|sentence| sentence.range.end <= byte(span.start));
            let Some(body) = sentences.get(at).map(|sentence| sentence.body(text)) else { continue };
            let [start, end] = [span.start, span.end].map(|place| byte(place).clamp(body.start, body.end) - body.start);
            given[at].push(GivenSpan { bytes: start..end, concept: None, confidence: 1.0 });
        }
        for (sentence, mut given) in sentences.iter().zip(given) {
            let body = sentence.body(text);
            given.sort_by_key(|span| span.bytes.start);
            let mut mentions = Vec::new();
            if !given.is_empty() {
                let passage = Passage { context: sentence.context(), text: &text[body.clone()], is_needed: true };
                let scores = self.model.score(&[passage])?;
                let reading = self.reading(&scores[0], body.start);
                mentions = given.iter().filter_map(|span| reading.given(span)).collect();
                shared.cues.apply(text, sentence, &mut mentions, &shared.writer.concepts);
            }
            findings.push(Findings { mentions, tones: Vec::new() });
        }
        Ok(shared.writer.events(note, &sentences, findings))
    }

    fn read(&mut self, tasks: &[Task]) -> Result<Vec<Findings>> {
        if self.shared.cancelled.load(Relaxed) {
            return Err(Error::Inference("the pool was dropped".into()));
        }
        let passages = tasks.iter().map(|Task { text, sentence, given }| Passage {
            context: sentence.context(),
            text: &text[sentence.body(text)],
            is_needed: given.as_ref().is_some_and(|spans| !spans.is_empty()),
        });
        let scores = self.model.score(&passages.collect::<Vec<_>>())?;
        let started = Instant::now();
        let findings = tasks.iter().zip(&scores).map(|(task, scores)| self.decode(task, scores)).collect();
        self.shared.metrics.step(Step::Decode, started);
        Ok(findings)
    }

    fn decode(&self, Task { text, sentence, given }: &Task, scores: &Scores) -> Findings {
        let (reading, concepts) = (self.reading(scores, sentence.body(text).start), &self.shared.writer.concepts);
        let mut mentions = reading.mentions();
        warnings::rescue(&reading, &mut mentions, concepts);
        let least = reading.decoding.least_mention;
        mentions.retain(|mention| mention.confidence >= least || concepts[mention.concept].group == SAFETY_GROUP);
        self.shared.cues.apply(text, sentence, &mut mentions, concepts);
        if let Some(spans) = given {
            let own = std::mem::replace(&mut mentions, spans.iter().filter_map(|span| reading.given(span)).collect());
            self.shared.cues.apply(text, sentence, &mut mentions, concepts);
            // A site's classifier may know nothing of suicide, so the bundle's warnings stay.
            for warning in own.into_iter().filter(|mention| warnings::is_warning(mention, concepts)) {
                warnings::put(warning, &mut mentions);
            }
        }
        Findings { mentions, tones: reading.tones() }
    }

    fn reading<'a>(&'a self, scores: &'a Scores, start: usize) -> Reading<'a> {
        Reading { scores, labels: self.model.labels(), decoding: self.model.decoding(), start }
    }

    fn into_workers(self) -> Result<Vec<Self>> {
        let models = self.model.replicate(self.shared.workers)?;
        Ok(models.into_iter().map(|model| Self { shared: self.shared.clone(), model }).collect())
    }
}
