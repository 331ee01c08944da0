//! One ONNX Runtime session: token ids in, logits out.

use ort::ep;
use ort::session::Session as OrtSession;
use ort::session::builder::SessionBuilder;
use ort::value::{DynValue, Tensor};

use super::bundle::{Bundle, WEIGHTS_FILE};
use super::runtime;
use crate::{Error, Result};

/// The outputs that have a row of logits for each token.
pub(super) const TOKEN_HEADS: [&str; 5] = ["tags", "concept", "status", "temporality", "experiencer"];

/// Which graph runs where.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Backend {
    /// The int8 graph, on one row at a time.
    Cpu,
    /// The fp16 graph, on padded batches.
    Cuda,
    /// The fp16 graph and its batches without a GPU.
    #[cfg(test)]
    CudaGraphOnCpu,
}

pub(super) struct Session {
    session: OrtSession,
    backend: Backend,
}

/// The outputs for a batch. They belong to no session, which is free for the next batch meanwhile.
pub(super) struct Logits {
    pub by_token: Vec<DynValue>,
    pub domains: DynValue,
    /// The probability that a row holds any mention or domain.
    pub relevance: DynValue,
    /// The probability that a row holds a warning.
    pub warning: DynValue,
    /// The length to which the rows were padded.
    pub width: usize,
}

impl Session {
    pub fn open(bundle: &Bundle, backend: Backend) -> Result<Self> {
        let graph = if backend == Backend::Cpu { &bundle.cpu_graph } else { &bundle.cuda_graph };
        let builder = builder(backend)?.with_external_initializer_file_in_memory(WEIGHTS_FILE, bundle.weights.clone());
        let session = builder.map_err(ort::Error::from).and_then(|mut builder| builder.commit_from_memory(graph));
        Ok(Self { session: session.map_err(|error| Error::Runtime(error.to_string()))?, backend })
    }

    /// On a CPU, a row whose relevance is under `least_relevance` skips the upper layers.
    pub fn run(&mut self, rows: &[&[i64]], least_relevance: f32) -> ort::Result<Logits> {
        let width = rows.iter().map(|row| row.len()).max().unwrap_or(0);
        let mut ids = vec![0; rows.len() * width];
        for (padded, row) in ids.chunks_exact_mut(width).zip(rows) {
            padded[..row.len()].copy_from_slice(row);
        }
        let mut inputs = ort::inputs!["ids" => Tensor::from_array(([rows.len(), width], ids))?];
        if self.backend == Backend::Cpu {
            inputs.push(("least_relevance".into(), Tensor::from_array(([1], vec![least_relevance]))?.into()));
        } else {
            let lengths: Vec<i32> = rows.iter().map(|row| row.len() as i32).collect();
            inputs.push(("lengths".into(), Tensor::from_array(([rows.len()], lengths))?.into()));
        }
        let mut outputs = self.session.run(inputs)?;
        let mut take = |name| outputs.remove(name).ok_or_else(|| ort::Error::new(format!("no output `{name}`")));
        let by_token = TOKEN_HEADS.into_iter().map(&mut take).collect::<ort::Result<_>>()?;
        Ok(Logits {
            by_token,
            domains: take("domains")?,
            relevance: take("relevance")?,
            warning: take("warning")?,
            width,
        })
    }
}

pub(super) fn builder(backend: Backend) -> Result<SessionBuilder> {
    let environment = runtime::environment()?;
    let configured = || -> ort::Result<SessionBuilder> {
        // Workers already fill the cores.
        let builder = OrtSession::builder(&environment)?.with_intra_threads(1)?.with_memory_pattern(false)?;
        Ok(match backend {
            Backend::Cpu if int8_can_saturate() => builder.with_precise_qmm()?,
            Backend::Cpu => builder,
            // Without `error_on_failure`, the session would quietly run on the CPU.
            Backend::Cuda => builder.with_execution_providers([ep::CUDA::default().build().error_on_failure()])?,
            #[cfg(test)]
            Backend::CudaGraphOnCpu => builder,
        })
    };
    configured().map_err(|error| Error::Runtime(error.to_string()))
}

/// Whether the loaded runtime was built for CUDA, which does not say that a GPU is there.
pub(super) fn has_cuda_provider() -> bool {
    <ep::CUDA as ep::ExecutionProvider>::is_available().unwrap_or(false)
}

/// Fast int8 products saturate on x86 processors without VNNI. The remedy is asked for only there, because
/// later runtimes apply it to any processor, at almost half the speed.
fn int8_can_saturate() -> bool {
    cfg_select! {
        target_arch = "x86_64" => { !is_x86_feature_detected!("avx512vnni") && !is_x86_feature_detected!("avxvnni") }
        _ => { false }
    }
}
