//! Runs a standard ONNX export of a Hugging Face token or sequence classifier.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ort::session::Session;
use ort::value::Tensor;
use serde::Deserialize;
use tokenizers::{Encoding, Tokenizer, TruncationDirection};

use crate::model::scores::{finite, softmax};
use crate::model::session::{self, Backend};
use crate::model::tokens;
use crate::{Error, Result, digest};

const LONGEST_WINDOW: usize = 512;

#[derive(Deserialize)]
struct Config {
    id2label: BTreeMap<usize, String>,
    max_position_embeddings: Option<usize>,
}

/// A folder with `model.onnx`, `tokenizer.json` and `config.json`.
pub(super) struct Export {
    graph: PathBuf,
    tokenizer: Tokenizer,
    /// How many tokens of text a window holds, and how many of them the next one repeats.
    room: usize,
    overlap: usize,
    /// The name of each output.
    pub labels: Vec<String>,
    pub fingerprint: String,
}

impl Export {
    pub fn read(folder: &Path) -> Result<Self, String> {
        let about = |name: &str, error: &dyn std::fmt::Display| format!("{}: {error}", folder.join(name).display());
        let read = |name| fs::read(folder.join(name)).map_err(|error| about(name, &error));
        let mut files = vec![read("config.json")?, read("tokenizer.json")?, read("model.onnx")?];
        // Exporters may keep the weights beside the graph.
        files.extend(["model.onnx.data", "model.onnx_data"].into_iter().flat_map(read));
        let config: Config = serde_json::from_slice(&files[0]).map_err(|error| about("config.json", &error))?;
        let mut tokenizer = Tokenizer::from_bytes(&files[1]).map_err(|error| about("tokenizer.json", &error))?;
        tokenizer.with_padding(None).with_truncation(None).map_err(|error| about("tokenizer.json", &error))?;
        // Two positions go to special tokens, and RoBERTa reserves two more.
        let room = config.max_position_embeddings.unwrap_or(LONGEST_WINDOW).clamp(16, LONGEST_WINDOW) - 4;
        let (graph, fingerprint) = (folder.join("model.onnx"), digest::fingerprint(16, &files));
        Ok(Self {
            graph,
            tokenizer,
            room,
            overlap: room / 4,
            labels: config.id2label.into_values().collect(),
            fingerprint,
        })
    }

    /// The overlapping windows of a text, with the special tokens of each.
    fn windows(&self, text: &str) -> Result<Vec<Encoding>> {
        // The tokenizer's own truncation stops reading at the first window's end.
        let mut whole = tokens::tokenize(&self.tokenizer, text, false)?;
        whole.truncate(self.room, self.overlap, TruncationDirection::Right);
        let framed = self.tokenizer.post_process(whole, None, true);
        let mut first = framed.map_err(|_| Error::Inference("the tokenizer failed".into()))?;
        let rest = first.take_overflowing();
        Ok([first].into_iter().chain(rest).collect())
    }
}

pub(super) struct Classifier {
    session: Session,
}

impl Classifier {
    pub fn open(export: &Export, backend: Backend, is_by_token: bool) -> Result<Self> {
        let unusable = |cause: String| Error::Config(format!("cannot use {}: {cause}", export.graph.display()));
        let session = session::builder(backend)?.commit_from_file(&export.graph);
        let mut classifier = Self { session: session.map_err(|error| unusable(error.to_string()))? };
        let probe = export.windows("No complaints.")?.remove(0);
        let rows = classifier.run(export, &probe).map_err(|error| unusable(error.to_string()))?.len();
        match (is_by_token, rows) {
            (true, rows) if rows == probe.len() => Ok(classifier),
            (false, 1) => Ok(classifier),
            (true, _) => Err(unusable("[symptoms] needs a token classifier".into())),
            (false, _) => Err(unusable("a domain needs a sequence classifier".into())),
        }
    }

    /// The bytes of each word, and the probabilities for its first token.
    pub fn words(&mut self, export: &Export, text: &str) -> Result<Vec<(Range<usize>, Vec<f32>)>> {
        let (mut offsets, mut word_ids, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        for (number, window) in export.windows(text)?.iter().enumerate() {
            // Each window decides the half of the overlap that is nearer to its middle.
            let skipped = if number == 0 { 0 } else { export.overlap / 2 };
            let kept = rows.len().saturating_sub(export.overlap - skipped);
            offsets.truncate(kept);
            word_ids.truncate(kept);
            rows.truncate(kept);
            let tokens = self.run(export, window)?.into_iter().zip(window.get_offsets()).zip(window.get_word_ids());
            for ((row, &offset), &word) in tokens.filter(|(_, word)| word.is_some()).skip(skipped) {
                offsets.push(offset);
                word_ids.push(word);
                rows.push(row);
            }
        }
        let words = tokens::words(text, &offsets, &word_ids).into_iter();
        Ok(words.map(|word| (word.bytes, std::mem::take(&mut rows[word.tokens.start]))).collect())
    }

    /// The probabilities for a sentence: the mean over its windows.
    pub fn sentence(&mut self, export: &Export, text: &str) -> Result<Vec<f32>> {
        let (windows, mut mean) = (export.windows(text)?, vec![0.0; export.labels.len()]);
        for window in &windows {
            let own = self.run(export, window)?.concat();
            mean.iter_mut().zip(own).for_each(|(mean, probability)| *mean += probability / windows.len() as f32);
        }
        Ok(mean)
    }

    /// A row of probabilities for each token, or one for the window.
    fn run(&mut self, export: &Export, window: &Encoding) -> Result<Vec<Vec<f32>>> {
        let failed = |error: ort::Error| Error::Inference(error.to_string());
        let known = [
            ("input_ids", window.get_ids()),
            ("attention_mask", window.get_attention_mask()),
            ("token_type_ids", window.get_type_ids()),
        ];
        let mut inputs = Vec::new();
        for (name, values) in known {
            if self.session.inputs().iter().any(|input| input.name() == name) {
                let values: Vec<i64> = values.iter().copied().map(i64::from).collect();
                inputs.push((name, Tensor::from_array(([1, values.len()], values)).map_err(failed)?));
            }
        }
        let outputs = self.session.run(inputs).map_err(failed)?;
        let (shape, logits) = outputs[0].try_extract_tensor::<f32>().map_err(failed)?;
        if export.labels.is_empty() || shape.last() != Some(&(export.labels.len() as i64)) {
            return Err(Error::Inference("its first output does not fit `id2label` in config.json".into()));
        }
        Ok(finite(logits)?.chunks_exact(export.labels.len()).map(|row| softmax(row.to_vec())).collect())
    }
}
