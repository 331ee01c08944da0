//! `notepulse setup`: installs ONNX Runtime. The demo and `annotate` do so on first use.

use clap::Args;
use notepulse::model::{self, Device, Package, RUNTIME_VERSION};
use notepulse::{Extractor, Options};

#[derive(Args)]
pub struct Setup {
    /// Installs the build for NVIDIA GPUs (280 MB), which needs CUDA 12 and cuDNN 9
    #[arg(long)]
    gpu: bool,
}

impl Setup {
    pub fn execute(self) -> anyhow::Result<()> {
        let library = install(self.gpu)?;
        println!("{}", library.display());
        if let Some(other) = model::find_runtime().filter(|found| *found != library) {
            eprintln!("{} comes first and will be used instead.", other.display());
        }
        Ok(())
    }
}

/// Makes an extractor, after installing ONNX Runtime if there is none.
pub fn extractor(options: &Options) -> notepulse::Result<Extractor> {
    if model::find_runtime().is_none() {
        install(options.device == Device::Cuda)?;
    }
    Extractor::new(options)
}

fn install(gpu: bool) -> notepulse::Result<std::path::PathBuf> {
    let package = if gpu { Package::Gpu } else { Package::Cpu };
    if package.installed().is_none() {
        eprintln!("Downloading ONNX Runtime ({} {RUNTIME_VERSION}) with pip, once.", package.name());
    }
    package.install()
}
