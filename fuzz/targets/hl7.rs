#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| notepulse_fuzz::check(&[b"MSH|", bytes]));
