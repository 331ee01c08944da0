//! Installs ONNX Runtime into the user's cache, from Microsoft's own Python wheel.

use std::env::consts::{ARCH, OS};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::runtime::LIBRARY;
use crate::{Error, Result};

/// The release that `setup` installs: the last whose GPU package runs on CUDA 12.
pub const RUNTIME_VERSION: &str = "1.26.0";

/// A build of ONNX Runtime.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Package {
    /// For CPUs.
    Cpu,
    /// For NVIDIA GPUs with CUDA 12 and cuDNN 9, and for CPUs.
    Gpu,
}

impl Package {
    /// The package's name for pip.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "onnxruntime",
            Self::Gpu => "onnxruntime-gpu",
        }
    }

    /// The platform tag and SHA-256 of the wheel for this machine.
    fn wheel(self) -> Option<(&'static str, &'static str)> {
        Some(match (self, OS, ARCH) {
            (Self::Cpu, "linux", "x86_64") => {
                ("manylinux_2_28_x86_64", "9b6dd70599005bd1bf29779f04a91978b92b5e719c11a20068a8f8e535f725b6")
            }
            (Self::Cpu, "linux", "aarch64") => {
                ("manylinux_2_28_aarch64", "91f2bb870a4b9224eba0a6728c1fa7a9e552b8e59e1083c51fbbc3d013f2b5c0")
            }
            (Self::Cpu, "macos", "aarch64") => {
                ("macosx_14_0_arm64", "05b028781b322ad74b57ce5b50aa5280bb1fe96ceec334628ade681e0b24c1ac")
            }
            (Self::Gpu, "linux", "x86_64") => {
                ("manylinux_2_28_x86_64", "3c01119ed4d9449d60367fa8ccffcd02bd3fe736754284e4b198d131f54edad6")
            }
            _ => return None,
        })
    }

    fn folder(self) -> io::Result<PathBuf> {
        let cache = dirs::cache_dir().ok_or_else(|| io::Error::other("there is no cache folder: set HOME"))?;
        Ok(cache.join("notepulse").join(format!("{}-{RUNTIME_VERSION}", self.name())))
    }

    /// The path of the package's library, if it is installed.
    pub fn installed(self) -> Option<PathBuf> {
        Some(self.folder().ok()?.join(LIBRARY)).filter(|library| library.is_file())
    }

    /// Downloads the package unless it is installed, and returns the path of its library.
    pub fn install(self) -> Result<PathBuf> {
        self.fill_folder().map_err(|error| {
            Error::Runtime(format!(
                "cannot install {} {RUNTIME_VERSION}: {error}. To use a copy of your own, set ORT_DYLIB_PATH",
                self.name()
            ))
        })
    }

    fn fill_folder(self) -> io::Result<PathBuf> {
        let folder = self.folder()?;
        let library = folder.join(LIBRARY);
        if library.is_file() {
            return Ok(library);
        }
        let cache = folder.parent().unwrap_or(&folder);
        fs::create_dir_all(cache)?;
        let scratch = tempfile::tempdir_in(cache)?;
        let unpacked = scratch.path().join("unpacked");
        unpack(&self.download(scratch.path())?, &unpacked)?;
        // The folder appears whole or not at all, and another process may have been first.
        match fs::rename(&unpacked, &folder) {
            Err(error) if !library.is_file() => Err(io::Error::other(format!("{}: {error}", folder.display()))),
            _ => Ok(library),
        }
    }

    fn download(self, scratch: &Path) -> io::Result<PathBuf> {
        let (platform, hash) =
            self.wheel().ok_or_else(|| io::Error::other(format!("there is no wheel for {OS} on {ARCH}")))?;
        let (requirements, wheels) = (scratch.join("requirements.txt"), scratch.join("wheels"));
        fs::write(&requirements, format!("{}=={RUNTIME_VERSION} --hash=sha256:{hash}\n", self.name()))?;
        let status = Command::new("python3")
            // Else a pip.py in the working folder would be run.
            .current_dir(scratch)
            .args(["-m", "pip", "download", "--quiet", "--no-deps", "--require-hashes", "--only-binary=:all:"])
            // Only the C library is used, so one wheel serves whichever Python is here.
            .args(["--python-version=3.12", "--platform", platform, "--requirement"])
            .args([requirements.as_os_str(), "--dest".as_ref(), wheels.as_os_str()])
            .stdin(Stdio::null())
            .stdout(io::stderr())
            .status()
            .map_err(|error| io::Error::other(format!("it needs python3 with pip ({error})")))?;
        if !status.success() {
            return Err(io::Error::other("`python3 -m pip download` failed, as it says above"));
        }
        Ok(fs::read_dir(wheels)?.next().ok_or_else(|| io::Error::other("pip saved no wheel"))??.path())
    }
}

fn unpack(wheel: &Path, folder: &Path) -> io::Result<()> {
    fs::create_dir(folder)?;
    let mut archive = zip::ZipArchive::new(File::open(wheel)?)?;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let path = entry.enclosed_name().unwrap_or_default();
        let name = match path.file_name().and_then(|name| name.to_str()) {
            Some(name) if name.starts_with("libonnxruntime.") => LIBRARY,
            Some(name) if name.starts_with("libonnxruntime_providers") => name,
            Some(name @ ("LICENSE" | "ThirdPartyNotices.txt")) => name,
            _ => continue,
        };
        io::copy(&mut entry, &mut File::create(folder.join(name))?)?;
    }
    Ok(())
}
