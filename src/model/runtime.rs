//! Finds and loads the ONNX Runtime library, with its telemetry off.

use std::env;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use ort::environment::Environment;
use ort::logging::LogLevel;

use super::install::Package;
use crate::{Error, Result};

pub(super) const LIBRARY: &str = if cfg!(target_os = "macos") { "libonnxruntime.dylib" } else { "libonnxruntime.so" };

/// Switches off the telemetry that official builds of ONNX Runtime send to Microsoft.
///
/// Loading a model does this too. A program with other threads that read the environment from C should call
/// it before it starts them, or be started with `ORT_DISABLE_TELEMETRY=1`.
pub fn disable_telemetry() {
    const SWITCH: &str = "ORT_DISABLE_TELEMETRY";
    if env::var_os(SWITCH).is_none_or(|value| value != "1") {
        // SAFETY: Rust's own readers of the environment take a lock; for those in C, see above.
        // There is no other way: the switch in the API comes after the runtime has started.
        unsafe { env::set_var(SWITCH, "1") };
    }
}

/// The library to load: `ORT_DYLIB_PATH`, else one beside the program, else one that `setup` installed.
pub fn find_runtime() -> Option<PathBuf> {
    if let Some(path) = env::var_os("ORT_DYLIB_PATH").filter(|path| !path.is_empty()) {
        return Some(path.into());
    }
    let beside = env::current_exe().ok().map(|program| program.with_file_name(LIBRARY));
    // The GPU package runs on a CPU too.
    beside.filter(|path| path.is_file()).or_else(|| Package::Gpu.installed()).or_else(|| Package::Cpu.installed())
}

/// The process's one environment, loaded on first use.
pub(super) fn environment() -> Result<Environment> {
    static LOADED: Mutex<Option<Environment>> = Mutex::new(None);
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    match &*loaded {
        Some(environment) => Ok(environment.clone()),
        None => Ok(loaded.insert(load()?).clone()),
    }
}

fn load() -> Result<Environment> {
    disable_telemetry();
    let path = find_runtime().ok_or_else(|| {
        Error::Runtime("ONNX Runtime is not installed: run `notepulse setup`, or set ORT_DYLIB_PATH".into())
    })?;
    let unusable = |reason: String| {
        Error::Runtime(format!(
            "cannot load ONNX Runtime from {}: {reason}. Run `notepulse setup`, or correct ORT_DYLIB_PATH",
            path.display()
        ))
    };
    // A relative path means the working folder to the user, but the program's folder to `ort`.
    let absolute = std::fs::canonicalize(&path).map_err(|error| unusable(error.to_string()))?;
    // The runtime's errors come back as values, so its own log would only repeat them.
    let logger = |_: LogLevel, _: &str, _: &str, _: &str, message: &str| tracing::debug!("ONNX Runtime: {message}");
    let builder = ort::init_from(absolute).map_err(|error| unusable(error.to_string()))?;
    let environment = builder.with_telemetry(false).with_logger(Arc::new(logger)).build();
    let environment = environment.map_err(|error| unusable(error.to_string()))?;
    environment.set_log_level(LogLevel::Warning);
    Ok(environment)
}
