//! Files as people save them.

use notepulse::intake::{self, Item};

use super::{gzip, intake, utf16, windows_1252};
use crate::support::{folder_with, notepulse, run};

const FIRST: &str = r#"{"note_id": "1", "patient_id": "p", "text": "Café"}"#;
const SECOND: &str = r#"{"note_id": "2", "patient_id": "p", "text": "Calm"}"#;

/// For each input, its line and its text or the reason for rejecting it.
fn read(name: &str, content: impl AsRef<[u8]>) -> Vec<String> {
    let (folder, intake) = (folder_with(&[(name, content.as_ref())]), intake(""));
    let describe = |input: intake::files::Input| {
        let outcome = match input.read(&intake).into_result().as_deref() {
            Ok([Item::Note(note)]) => note.text.clone(),
            Ok(_) => "no note".into(),
            Err(rejection) => rejection.reason.code().to_owned(),
        };
        format!("{} {outcome}", input.origin.rsplit_once(':').map_or("-", |(_, line)| line))
    };
    intake::files::read(&folder.path().join(name), intake.options()).map(describe).collect()
}

#[test]
fn json_notes_in_any_wrapping() {
    let lines = format!("{FIRST}\r\n{SECOND}");
    for name in ["a.jsonl", "a.JSON", "a.txt", "a"] {
        for content in [
            lines.clone().into(),
            lines.replace('\n', "").into(),
            utf16(&lines),
            windows_1252(&lines),
            [gzip(format!("{FIRST}\n")), gzip(SECOND)].concat(),
        ] {
            assert_eq!(read(name, content), ["1 Café", "2 Calm"]);
        }
        assert_eq!(read(name, format!("\u{feff}\n{FIRST}\n \n\u{feff}{SECOND}\n\n")), ["2 Café", "4 Calm"]);
        assert_eq!(read(name, format!("[{FIRST}, {SECOND}]")), ["1 Café", "1 Calm"]);
        assert_eq!(read(name, format!("[\n{FIRST},\n{SECOND}\n]\n")), ["2 Café", "3 Calm"]);
        assert_eq!(read(name, lines.replace('{', "{\n")), ["1 Café", "3 Calm"]);
        assert_eq!(read(name, lines.replace(", \"text", ",\n\"text")), ["1 Café", "3 Calm"]);
        assert_eq!(read(name, format!("Export of Monday\n{lines}")), ["1 invalid_json", "2 Café", "3 Calm"]);
    }
}

#[test]
fn a_bad_line_costs_only_itself() {
    let lines = ["{\"note_id\": ", FIRST, "[1]", &"x".repeat(intake("").options().largest_record + 9), SECOND];
    assert_eq!(
        read("a.jsonl", lines.join("\n")),
        ["1 invalid_json", "2 Café", "3 invalid_json", "4 too_large", "5 Calm"]
    );
}

#[test]
fn plain_text_is_one_note_as_it_is() {
    let text = "She can’t sleep.\r\n\r\nCafé, 98.6°F.\n";
    for content in [format!("\u{feff}{text}").into(), utf16(text), windows_1252(text), gzip(text)] {
        assert_eq!(read("a.txt", content), [format!("- {text}")]);
    }
    assert_eq!(read("a.txt", [text.as_bytes(), b"\xe2\x80"].concat()), [format!("- {text}\u{fffd}")]);
}

#[test]
fn what_is_no_note_is_rejected_rather_than_misread() {
    assert_eq!(read("a.txt", " \n"), ["- empty"]);
    assert_eq!(read("a.jsonl", ""), ["- empty"]);
    assert_eq!(read("a.txt", "C\0a\0l\0m\0"), ["- invalid_encoding"]);
    assert_eq!(read("a.json", "[\n{\"note_id\": "), ["- invalid_json"]);
    assert_eq!(read("a.gz", &gzip("Calm")[..15]), ["- invalid_format"]);
    for (name, content) in [("a", &b"%PDF-1.7"[..]), ("a.txt", b"PK\x03\x04"), ("a", b"\x89PNG"), ("a.doc", b"Calm")] {
        assert_eq!(read(name, content), ["- unsupported_format"]);
    }
}

#[test]
fn skips_are_counted_and_are_no_failure() {
    let results = "MSH|^~\\&|||||||ORU^R01|1|P\rPID|1||p1\rOBR|1\rOBX|1|NM|||140\r".repeat(2);
    let mut command = notepulse(&["annotate"]);
    let ran = run(
        command.env("NOTEPULSE_INTAKE__SKIP_TEST_MESSAGES", "true"),
        results.clone() + &results.replace("|P\r", "|T\r"),
    );
    assert!(
        ran.status == 0 && ran.stdout.is_empty() && ran.stderr.ends_with("skipped 4: 2 no_note, 2 test_message\n"),
        "{}",
        ran.stderr
    );
}
