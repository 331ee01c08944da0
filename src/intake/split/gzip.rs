//! gzip, with a bound on what it expands to.

use std::io::{self, BufRead, Read, Take};

use flate2::bufread::MultiGzDecoder;

use crate::intake::{Reason, Rejection};

pub(in crate::intake) fn is_gzip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x1f\x8b")
}

pub(super) struct Expander<R> {
    /// `Take` counts the packed bytes.
    decoder: MultiGzDecoder<Take<R>>,
    expanded: u64,
    floor: u64,
    ratio: u64,
}

impl<R: BufRead> Expander<R> {
    /// It gives `floor` bytes, and more while they are at most `ratio` times the packed ones.
    pub fn new(packed: R, floor: usize, ratio: u64) -> Self {
        Self { decoder: MultiGzDecoder::new(packed.take(u64::MAX)), expanded: 0, floor: floor as u64, ratio }
    }
}

impl<R: BufRead> Read for Expander<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |_| io::Error::other(Rejection::damaged("the gzip data is damaged or cut off"));
        let count = self.decoder.read(buffer).map_err(damaged)?;
        self.expanded += count as u64;
        let packed = u64::MAX - self.decoder.get_ref().limit();
        if self.expanded <= self.floor.max(packed.saturating_mul(self.ratio)) {
            return Ok(count);
        }
        Err(io::Error::other(match self.ratio {
            0 => Rejection::too_large("the decompressed record", self.floor as usize),
            ratio => {
                Rejection::new(Reason::TooLarge, format!("it expands to more than the limit of {ratio} times its size"))
            }
        }))
    }
}
