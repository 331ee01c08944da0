//! A model bundle: a manifest, a tokenizer, one set of weights, and a graph for each device.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use crate::labels::{Domain, Experiencer, Polarity, Status, Temporality};
use crate::{Error, Result, digest};

const FORMAT: u32 = 1;
pub(super) const WEIGHTS_FILE: &str = "weights.bin";
const FILES: [&str; 4] = ["tokenizer.json", WEIGHTS_FILE, "cpu.onnx", "cuda.onnx"];

/// The classes of each head, in the order of its outputs.
#[derive(Debug, Deserialize)]
pub(crate) struct Labels {
    pub concept: Vec<String>,
    pub status: Vec<Status>,
    pub temporality: Vec<Temporality>,
    pub experiencer: Vec<Experiencer>,
    pub domain: Vec<Domain>,
    /// A domain's first output is "not in this domain"; these follow it.
    pub polarity: Vec<Polarity>,
}

/// The thresholds and calibration that the trainer chose on held-out notes.
#[derive(Debug, Deserialize)]
pub(crate) struct Decoding {
    /// A sentence that is less likely to hold anything skips the upper layers, and gives no events.
    pub least_relevance: f32,
    /// A mention of less confidence is dropped, unless it is of the safety group.
    pub least_mention: f32,
    /// The probability at which a sentence is in a domain.
    pub least_domain: f32,
    /// The probability at which a sentence gets a warning even if no mention reads as one.
    pub least_warning: f32,
    pub symptom_calibration: Calibration,
    pub sentiment_calibration: Calibration,
}

/// Platt scaling: a slope and an offset for the log odds.
#[derive(Debug, Deserialize)]
pub(crate) struct Calibration(f32, f32);

impl Calibration {
    pub fn apply(&self, probability: f32) -> f32 {
        let probability = probability.clamp(1e-6, 1.0 - 1e-6);
        1.0 / (1.0 + (-self.0 * (probability / (1.0 - probability)).ln() - self.1).exp())
    }
}

#[derive(Debug, Deserialize)]
pub(super) struct Manifest {
    version: String,
    pub start_token: i64,
    pub separator_token: i64,
    pub decoding: Decoding,
    pub window_tokens: usize,
    pub overlap_tokens: usize,
    pub labels: Labels,
    checksums: BTreeMap<String, String>,
}

pub(super) struct Bundle {
    pub manifest: Manifest,
    /// The manifest's name for the bundle, and a hash that tells retrained bundles of one name apart.
    pub version: String,
    pub tokenizer: Arc<[u8]>,
    pub weights: Arc<[u8]>,
    pub cpu_graph: Arc<[u8]>,
    pub cuda_graph: Arc<[u8]>,
}

impl Bundle {
    /// The bundle in `folder`, or else the one compiled in.
    pub fn load(folder: Option<&Path>) -> Result<Self> {
        match folder {
            Some(folder) => Self::read(folder)
                .map_err(|problem| Error::Config(format!("cannot use the model in {}: {problem}", folder.display()))),
            None => Self::built_in().map_err(Error::Config),
        }
    }

    fn built_in() -> Result<Self, String> {
        static CONTENTS: [&[u8]; 4] = [
            include_bytes!("../../onnx/bundle/tokenizer.json"),
            include_bytes!("../../onnx/bundle/weights.bin"),
            include_bytes!("../../onnx/bundle/cpu.onnx"),
            include_bytes!("../../onnx/bundle/cuda.onnx"),
        ];
        Self::new(include_bytes!("../../onnx/bundle/manifest.json"), CONTENTS.map(Arc::from))
    }

    fn read(folder: &Path) -> Result<Self, String> {
        let read = |name: &str| fs::read(folder.join(name)).map_err(|error| format!("{name}: {error}"));
        let manifest = read("manifest.json")?;
        let [tokenizer, weights, cpu_graph, cuda_graph] = FILES.map(read);
        let contents = [tokenizer?, weights?, cpu_graph?, cuda_graph?].map(Arc::<[u8]>::from);
        let bundle = Self::new(&manifest, contents.clone())?;
        for (name, bytes) in FILES.iter().zip(&contents) {
            if bundle.manifest.checksums.get(*name) != Some(&digest::checksum(bytes)) {
                return Err(format!("{name} does not match its checksum in manifest.json"));
            }
        }
        Ok(bundle)
    }

    fn new(manifest: &[u8], [tokenizer, weights, cpu_graph, cuda_graph]: [Arc<[u8]>; 4]) -> Result<Self, String> {
        let invalid = |error| format!("manifest.json: {error}");
        let json: serde_json::Value = serde_json::from_slice(manifest).map_err(invalid)?;
        if json["format"] != FORMAT {
            return Err(format!("its format is {}, and this release reads format {FORMAT}", json["format"]));
        }
        let manifest = Manifest::deserialize(&json).map_err(invalid)?;
        if manifest.window_tokens < 32 || manifest.overlap_tokens > manifest.window_tokens / 2 {
            return Err("manifest.json: a window needs 32 tokens or more, and may overlap by at most half".into());
        }
        let Decoding { least_relevance, least_mention, least_domain, least_warning, .. } = manifest.decoding;
        if [least_relevance, least_mention].iter().any(|p| !(0.0..1.0).contains(p))
            || [least_domain, least_warning].iter().any(|p| *p <= 0.0 || *p > 1.0)
        {
            return Err("manifest.json: the thresholds in `decoding` are probabilities between 0 and 1".into());
        }
        let version = format!("{}.{}", manifest.version, digest::fingerprint(8, [json.to_string()]));
        Ok(Self { manifest, version, tokenizer, weights, cpu_graph, cuda_graph })
    }
}
