//! Stable hashes for ids, versions and checksums.

use sha2::{Digest, Sha256};

/// The SHA-256 of a file's bytes, in hexadecimal.
pub(crate) fn checksum(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The first `digits` hexadecimal digits of a hash of several parts.
pub(crate) fn fingerprint(digits: usize, parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    hex::encode(&hash(parts)[..digits / 2])
}

/// A hash of several parts.
pub(crate) fn hash(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> [u8; 32] {
    let mut hash = Sha256::new();
    for part in parts {
        // The length keeps ("ab", "c") apart from ("a", "bc").
        hash.update((part.as_ref().len() as u64).to_le_bytes());
        hash.update(part);
    }
    hash.finalize().into()
}
