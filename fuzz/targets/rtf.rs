#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| notepulse_fuzz::check(&[br"{\rtf1", bytes]));
