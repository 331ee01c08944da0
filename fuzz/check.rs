//! What must hold for any record. Each target wraps its bytes so that they reach one parser.

use std::sync::LazyLock;

use notepulse::intake::{Intake, Item, Options};

static INTAKE: LazyLock<Intake> = LazyLock::new(|| {
    let mut options = Options::default();
    // Low enough for the fuzzer to reach them.
    (options.longest_text, options.largest_record, options.deepest_nesting) = (3000, 6000, 20);
    options.time_zone = Some("America/Chicago".to_owned().try_into().expect("a known zone"));
    Intake::new(&options).expect("valid options")
});

/// Reads the parts as one record: there is no panic, nothing passes without a trace, and the limits hold.
pub fn check(parts: &[&[u8]]) {
    let read = INTAKE.read_record(None, Some(&parts.concat()));
    assert!(read.items.len() + read.skips.len() + read.rejections.len() > 0);
    assert!(read.rejections.iter().all(|rejection| rejection.detail.len() < 400));
    for item in read.items {
        assert!(item.patient_id().is_some_and(|id| !id.is_empty() && id.len() <= 256));
        if let Item::Note(note) = item {
            assert!(!note.note_id.is_empty() && note.note_id.len() <= 256);
            assert!(note.text.len() <= INTAKE.options().longest_text);
        }
    }
}
