#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| notepulse_fuzz::check(&[
    br#"{"note_id":1,"patient_id":1,"text":"","time":""#,
    bytes,
    br#""}"#
]));
