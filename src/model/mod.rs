//! Runs the model on ONNX Runtime: bundle, tokens, batches and devices.

mod batches;
mod bundle;
mod heads;
mod install;
mod runtime;
mod scores;
mod session;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use serde::{Deserialize, Serialize};

use bundle::Bundle;
pub(crate) use bundle::{Decoding, Labels};
pub(crate) use heads::GivenSpan;
use heads::Heads;
pub use install::{Package, RUNTIME_VERSION};
pub use runtime::{disable_telemetry, find_runtime};
pub(crate) use scores::{DomainScores, Head, Scores, likeliest};
use session::{Backend, Session};
pub(crate) use tokens::Word;

use crate::metrics::{Metrics, Step};
use crate::{Error, Result};

/// With two sessions, one can copy while the other computes.
const CUDA_SESSIONS: usize = 2;

/// Where the model runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Device {
    /// CUDA if it can be used, else the CPU.
    #[default]
    Auto,
    /// The int8 graph, with a worker per core.
    Cpu,
    /// The fp16 graph on an NVIDIA GPU; an error if that can't be used.
    Cuda,
}

/// The device in use, and why.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DeviceChoice {
    /// `cpu` or `cuda`.
    pub device: &'static str,
    /// `requested`, `cuda_usable`, `no_gpu_runtime` or `cuda_failed`.
    pub reason: &'static str,
    /// The reason in words.
    pub detail: String,
}

/// A sentence, and the words for its section.
pub(crate) struct Passage<'a> {
    pub context: String,
    pub text: &'a str,
    /// Whether it must go through all layers, even if it seems to hold nothing.
    pub is_needed: bool,
}

struct Shared {
    bundle: Bundle,
    encoder: tokens::Encoder,
    heads: heads::Plan,
    metrics: Metrics,
}

/// One worker's handle on the model.
pub(crate) struct Model {
    shared: Arc<Shared>,
    session: Arc<Mutex<Session>>,
    heads: Arc<Mutex<Heads>>,
    backend: Backend,
    batch_tokens: usize,
    suffixes: HashMap<String, Vec<i64>>,
}

impl Model {
    /// Loads the bundle in `folder`, or else the built-in one, and the classifiers that the manifest `heads` names.
    /// `batch_tokens` bounds a batch on a GPU.
    pub fn load(
        folder: Option<&Path>,
        heads: Option<&Path>,
        device: Device,
        batch_tokens: usize,
        metrics: Metrics,
    ) -> Result<(Self, DeviceChoice)> {
        let bundle = Bundle::load(folder)?;
        let heads = heads::Plan::read(heads, &bundle.manifest.labels)?;
        let shared = Arc::new(Shared { encoder: tokens::Encoder::new(&bundle)?, bundle, heads, metrics });
        runtime::environment()?;
        let open = |backend| Self::open(shared.clone(), backend, batch_tokens);
        let choice = |device, reason, detail: &str| DeviceChoice { device, reason, detail: detail.to_owned() };
        if device == Device::Cpu {
            return Ok((open(Backend::Cpu)?, choice("cpu", "requested", "it was asked for")));
        }
        let (reason, detail) = if session::has_cuda_provider() {
            match open(Backend::Cuda) {
                Ok(model) if device == Device::Cuda => {
                    return Ok((model, choice("cuda", "requested", "it was asked for")));
                }
                Ok(model) => return Ok((model, choice("cuda", "cuda_usable", "CUDA can be used"))),
                Err(error) => ("cuda_failed", format!("it needs an NVIDIA GPU, CUDA 12 and cuDNN 9: {error}")),
            }
        } else {
            ("no_gpu_runtime", "this ONNX Runtime has no GPU support; `notepulse setup --gpu` adds it".to_owned())
        };
        let detail = format!("CUDA can't be used: {}", detail.trim_end());
        if device == Device::Cuda {
            return Err(Error::Runtime(detail));
        }
        Ok((open(Backend::Cpu)?, choice("cpu", reason, &detail)))
    }

    fn open(shared: Arc<Shared>, backend: Backend, batch_tokens: usize) -> Result<Self> {
        let session = Arc::new(Mutex::new(Session::open(&shared.bundle, backend)?));
        let batch_tokens = if backend == Backend::Cpu { 0 } else { batch_tokens };
        let heads = Arc::new(Mutex::new(Heads::open(&shared.heads, backend)?));
        let mut model = Self { shared, session, heads, backend, batch_tokens, suffixes: HashMap::new() };
        model.probe().map_err(|error| Error::Runtime(error.to_string()))?;
        Ok(model)
    }

    /// This handle and more, `count` in all. On a CPU each has a session; on a GPU they share a few.
    pub fn replicate(self, count: usize) -> Result<Vec<Self>> {
        let sessions = if self.backend == Backend::Cpu { count } else { count.min(CUDA_SESSIONS) };
        let open = || Self::open(self.shared.clone(), self.backend, self.batch_tokens);
        let mut models = std::thread::scope(|scope| {
            let opening: Vec<_> = (1..sessions).map(|_| scope.spawn(open)).collect();
            let panicked = |_| Err(Error::Runtime("opening a session panicked".into()));
            opening.into_iter().map(|thread| thread.join().unwrap_or_else(panicked)).collect::<Result<Vec<_>>>()
        })?;
        models.push(self);
        for index in sessions..count {
            let twin = &models[index % sessions];
            models.push(Self {
                shared: twin.shared.clone(),
                session: twin.session.clone(),
                heads: twin.heads.clone(),
                suffixes: HashMap::new(),
                ..*twin
            });
        }
        Ok(models)
    }

    pub fn version(&self) -> String {
        let heads = self.shared.heads.version.iter().map(|version| format!("+heads.{version}"));
        [self.shared.bundle.version.clone()].into_iter().chain(heads).collect()
    }

    pub fn decoding(&self) -> &Decoding {
        &self.shared.bundle.manifest.decoding
    }

    pub fn labels(&self) -> &Labels {
        &self.shared.bundle.manifest.labels
    }

    /// How many bytes of text are worth scoring together: a few batches on a GPU, and none on a CPU.
    pub fn appetite(&self) -> usize {
        self.batch_tokens * 16
    }

    /// Runs a fixed sentence, to tell a broken device from a note that the model can't take.
    pub fn probe(&mut self) -> Result<()> {
        self.score(&[Passage { context: String::new(), text: "No complaints.", is_needed: true }]).map(drop)
    }

    /// The mentions in a sentence, if the site has its own token classifier.
    pub fn given_spans(&mut self, text: &str) -> Result<Option<Vec<GivenSpan>>> {
        self.heads.lock().unwrap_or_else(PoisonError::into_inner).mentions(&self.shared.heads, text)
    }

    pub fn score(&mut self, passages: &[Passage]) -> Result<Vec<Scores>> {
        let Shared { bundle, encoder, heads, metrics } = &*self.shared;
        let decoding = &bundle.manifest.decoding;
        let least_relevance = |passage: usize| if passages[passage].is_needed { 0.0 } else { decoding.least_relevance };
        let started = Instant::now();
        let (mut scores, mut windows) = (Vec::new(), Vec::new());
        for (index, passage) in passages.iter().enumerate() {
            if !self.suffixes.contains_key(&passage.context) {
                self.suffixes.insert(passage.context.clone(), encoder.suffix(&passage.context)?);
            }
            let (words, own_windows) = encoder.encode(&self.suffixes[&passage.context], passage.text)?;
            scores.push(Scores::new(words, &bundle.manifest.labels));
            windows.extend(own_windows.into_iter().map(|window| (index, window)));
        }
        metrics.step(Step::Tokenize, started);

        let lengths: Vec<usize> = windows.iter().map(|(_, window)| window.ids.len()).collect();
        for batch in batches::plan(&lengths, self.batch_tokens) {
            let rows: Vec<&[i64]> = batch.iter().map(|&index| windows[index].1.ids.as_slice()).collect();
            let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
            let started = Instant::now();
            let logits = session
                .run(&rows, least_relevance(windows[batch[0]].0))
                .map_err(|error| Error::Inference(error.to_string()))?;
            drop(session);
            metrics.step(Step::Infer, started);
            metrics.batch(rows.len(), rows.len() * logits.width);
            for (row, &index) in batch.iter().enumerate() {
                let (passage, window) = &windows[index];
                scores[*passage].add(window, &logits, row, rows.len(), least_relevance(*passage))?;
            }
        }
        let mut own_heads = self.heads.lock().unwrap_or_else(PoisonError::into_inner);
        for (passage, scores) in passages.iter().zip(&mut scores) {
            own_heads.judge_domains(heads, passage.text, scores, decoding.least_domain)?;
        }
        Ok(scores)
    }
}
