//! Failures that stop the work. A single bad input is a [`Rejection`](crate::intake::Rejection) instead.

/// A failure, in words that are safe to log: it never holds note text or a patient id.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The configuration, the rules or the model bundle is wrong.
    #[error("{0}")]
    Config(String),
    /// ONNX Runtime or the requested device can't be used.
    #[error("{0}")]
    Runtime(String),
    /// The model failed while running.
    #[error("inference failed: {0}")]
    Inference(String),
    /// Kafka refused something that a retry will not change.
    #[error("{0}")]
    Kafka(String),
}

/// The result of a call into this library.
pub type Result<T, E = Error> = std::result::Result<T, E>;
