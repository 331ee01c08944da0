//! Holds the Rust side against what the trainer recorded for the shipped bundle.

use std::collections::BTreeMap;

use super::*;

#[derive(Deserialize)]
struct Reference {
    context: String,
    text: String,
    ids: Vec<i64>,
    pytorch: Probabilities,
    int8: Probabilities,
}

type Probabilities = BTreeMap<String, Vec<f32>>;

fn references() -> Vec<Reference> {
    let lines = include_str!("../../onnx/bundle/reference.jsonl").lines();
    let references: Vec<Reference> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(references.len() >= 9);
    references
}

fn model(backend: Backend, batch_tokens: usize) -> Model {
    if find_runtime().is_none() {
        Package::Cpu.install().unwrap();
    }
    let bundle = Bundle::load(None).unwrap();
    let shared = Shared {
        encoder: tokens::Encoder::new(&bundle).unwrap(),
        bundle,
        heads: heads::Plan::default(),
        metrics: Metrics::new(),
    };
    Model::open(Arc::new(shared), backend, batch_tokens).unwrap()
}

fn probabilities(model: &mut Model, references: &[Reference]) -> Vec<Probabilities> {
    let passages: Vec<_> =
        references.iter().map(|r| Passage { context: r.context.clone(), text: &r.text, is_needed: true }).collect();
    let flatten = |scores: Scores| {
        let tokens = 0..scores.words.last().unwrap().tokens.end;
        let each = |head| tokens.clone().flat_map(|token| scores.probabilities(head, token..token + 1)).collect();
        BTreeMap::from([
            ("tags".into(), each(Head::Tags)),
            ("status".into(), each(Head::Status)),
            ("temporality".into(), each(Head::Temporality)),
            ("experiencer".into(), each(Head::Experiencer)),
            ("concept".into(), scores.probabilities(Head::Concept, tokens.clone())),
            ("domains".into(), scores.domains.iter().flat_map(|domain| domain.probabilities.clone()).collect()),
        ])
    };
    model.score(&passages).unwrap().into_iter().map(flatten).collect()
}

/// The mean and the largest difference between two sets of probabilities.
fn distance<'a>(found: &[Probabilities], expected: impl IntoIterator<Item = &'a Probabilities>) -> (f32, f32) {
    let mut differences = Vec::new();
    for (found, expected) in found.iter().zip(expected) {
        for (head, values) in found {
            assert_eq!(values.len(), expected[head].len(), "{head}");
            differences.extend(values.iter().zip(&expected[head]).map(|(a, b)| (a - b).abs()));
        }
    }
    (differences.iter().sum::<f32>() / differences.len() as f32, differences.into_iter().fold(0.0, f32::max))
}

#[test]
fn token_ids_equal_the_trainers() {
    let encoder = tokens::Encoder::new(&Bundle::load(None).unwrap()).unwrap();
    for reference in references() {
        let (_, windows) = encoder.encode(&encoder.suffix(&reference.context).unwrap(), &reference.text).unwrap();
        assert_eq!(windows[0].ids, reference.ids, "{}", reference.text);
    }
}

#[test]
fn the_int8_graph_gives_the_trainers_probabilities() {
    let references = references();
    let found = probabilities(&mut model(Backend::Cpu, 0), &references);
    // On another processor a last bit can round an activation to the next int8 step.
    let (mean, largest) = distance(&found, references.iter().map(|r| &r.int8));
    assert!(mean < 0.003 && largest < 0.2, "against the trainer's int8: {mean} {largest}");
    // Int8 activations can move one close call a long way, so only the mean is bounded.
    let (mean, _) = distance(&found, references.iter().map(|r| &r.pytorch));
    assert!(mean < 0.005, "against PyTorch: {mean}");
}

#[test]
fn the_fp16_graph_gives_pytorchs_probabilities_in_any_batch() {
    let references = references();
    let padded = probabilities(&mut model(Backend::CudaGraphOnCpu, 4096), &references);
    let (mean, largest) = distance(&padded, references.iter().map(|r| &r.pytorch));
    assert!(mean < 0.002 && largest < 0.1, "against PyTorch: {mean} {largest}");
    let (_, largest) = distance(&padded, &probabilities(&mut model(Backend::CudaGraphOnCpu, 0), &references));
    assert!(largest < 0.01, "padded against alone: {largest}");
}

#[test]
fn the_shipped_files_match_their_checksums_and_stay_under_25_megabytes() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("onnx/bundle");
    assert_eq!(Bundle::load(Some(&folder)).unwrap().version, Bundle::load(None).unwrap().version);
    let size: u64 = folder.read_dir().unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum();
    assert!(size < 25_000_000, "{size}");
}
