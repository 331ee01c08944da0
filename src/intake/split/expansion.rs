//! A bound on what gzip and Avro expand to.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use flate2::read::MultiGzDecoder;

use crate::intake::{Reason, Rejection};

pub(in crate::intake) fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x1f\x8b")
}

pub(in crate::intake) struct Bound {
    packed: Arc<AtomicU64>,
    expanded: u64,
    floor: usize,
    ratio: u64,
}

impl Bound {
    /// It allows `floor` bytes, and more while they are at most `ratio` times the packed ones.
    pub fn new(floor: usize, ratio: u64) -> Self {
        Self { packed: Arc::default(), expanded: 0, floor, ratio }
    }

    /// The packed bytes, counted as they are read.
    pub fn count<R: Read>(&self, packed: R) -> Counted<R> {
        Counted(packed, self.packed.clone())
    }

    pub fn allow(&mut self, bytes: usize) -> Result<(), Rejection> {
        self.expanded += bytes as u64;
        match self.ratio {
            _ if self.expanded <= self.packed.load(Relaxed).saturating_mul(self.ratio).max(self.floor as u64) => Ok(()),
            0 => Err(Rejection::too_large("the decompressed record", self.floor)),
            ratio => Err(Rejection::new(
                Reason::TooLarge,
                format!("it expands to more than the limit of {ratio} times its size"),
            )),
        }
    }
}

pub(in crate::intake) struct Counted<R>(R, Arc<AtomicU64>);

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.fetch_add(count as u64, Relaxed))
    }
}

pub(super) struct Gunzip<R> {
    decoder: MultiGzDecoder<Counted<R>>,
    bound: Bound,
}

impl<R: Read> Gunzip<R> {
    pub fn new(packed: R, bound: Bound) -> Self {
        Self { decoder: MultiGzDecoder::new(bound.count(packed)), bound }
    }
}

impl<R: Read> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer).map_err(|_| Rejection::damaged("the gzip data is damaged or cut off"));
        count.and_then(|count| self.bound.allow(count).map(|()| count)).map_err(io::Error::other)
    }
}
