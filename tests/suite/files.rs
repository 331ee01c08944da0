//! Files as people save them.

use notepulse::intake::{Item, LARGEST_RECORD, LONGEST_TEXT, Reason, files, native};

use crate::support::folder_with;

const FIRST: &str = r#"{"note_id": "1", "patient_id": "p", "text": "Café"}"#;
const SECOND: &str = r#"{"note_id": "2", "patient_id": "p", "text": "Calm"}"#;

/// For each input, its line and its text or the reason for rejecting it.
fn read(name: &str, content: impl AsRef<[u8]>) -> Vec<String> {
    let folder = folder_with(&[(name, content.as_ref())]);
    let describe = |input: files::Input| {
        let outcome = match input.item() {
            Ok(Item::Note(note)) => note.text,
            Ok(Item::Update(_)) => "update".into(),
            Err(rejection) => rejection.reason.code().to_owned(),
        };
        format!("{} {outcome}", input.origin.rsplit_once(':').map_or("-", |(_, line)| line))
    };
    files::read(&folder.path().join(name)).map(describe).collect()
}

#[test]
fn json_notes_in_any_wrapping() {
    let lines = format!("{FIRST}\r\n{SECOND}");
    let utf16: Vec<u8> = format!("\u{feff}{lines}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for name in ["a.jsonl", "a.JSON", "a.txt", "a"] {
        assert_eq!(read(name, &lines), ["1 Café", "2 Calm"]);
        assert_eq!(read(name, &utf16), ["1 Café", "2 Calm"]);
        assert_eq!(read(name, format!("\u{feff}\n{FIRST}\n \n\u{feff}{SECOND}\n\n")), ["2 Café", "4 Calm"]);
        assert_eq!(read(name, format!("[{FIRST}, {SECOND}]")), ["1 Café", "1 Calm"]);
        assert_eq!(read(name, format!("[\n{FIRST},\n{SECOND}\n]\n")), ["2 Café", "3 Calm"]);
        assert_eq!(read(name, lines.replace('{', "{\n")), ["1 Café", "3 Calm"]);
        assert_eq!(read(name, format!("Export of Monday\n{lines}")), ["1 invalid_json", "2 Café", "3 Calm"]);
    }
}

#[test]
fn a_bad_line_costs_only_itself() {
    let lines = [
        FIRST.as_bytes(),
        b"{\"text\": \"caf\xe9\"}",
        b"{\"note_id\": ",
        b"[1]",
        &vec![b'x'; LARGEST_RECORD + 9],
        SECOND.as_bytes(),
    ];
    let expected = ["1 Café", "2 invalid_encoding", "3 invalid_json", "4 invalid_json", "5 too_large", "6 Calm"];
    assert_eq!(read("a.jsonl", lines.join(&b'\n')), expected);
}

#[test]
fn plain_text_is_one_note_as_it_is() {
    for text in ["Calm.\r\n\r\nSlept.\n", "[x] Insomnia\n[ ] Worry", "[]\nInsomnia", "{name} is calm."] {
        assert_eq!(read("a.txt", format!("\u{feff}{text}")), [format!("- {text}")]);
    }
}

#[test]
fn what_is_no_note_is_rejected_rather_than_misread() {
    assert_eq!(read("a.txt", b"Caf\xe9"), ["- invalid_encoding"]);
    assert_eq!(read("a.txt", " \n"), ["- empty"]);
    assert_eq!(read("a.jsonl", ""), ["- empty"]);
    assert_eq!(read("a.txt", "x".repeat(LONGEST_TEXT + 1)), ["- too_large"]);
    assert_eq!(read("a.json", "[\n{\"note_id\": "), ["- invalid_json"]);
    for (name, content) in
        [("a.csv", "id,text"), ("a", "{\\rtf1 Calm}"), ("a", "%PDF-1.7"), ("a", "MSH|^~\\&|"), ("a", "C\0a\0")]
    {
        assert_eq!(read(name, content), ["- unsupported_format"]);
    }
}

#[test]
fn fields_as_exports_write_them() {
    let json = r#"{"note_id": 7, "patient_id": "0042  ", "text": "", "encounter_id": "", "updated": null,
        "time": "2030-01-31 14:05:00-0500", "ward": {"name": "A"}}"#;
    let note = native::parse(json.as_bytes()).unwrap();
    assert_eq!((note.note_id.as_str(), note.patient_id.as_deref(), note.encounter_id), ("7", Some("0042"), None));
    assert_eq!(note.time.unwrap().to_rfc3339(), "2030-01-31T19:05:00+00:00");
    assert!(native::parse(br#"{"note_id": "n", "retracted": true}"#).unwrap().retracted);
}

#[test]
fn doubtful_fields_are_named() {
    for (field, reason) in [
        (r#""time": "2030-01-31T14:05:00""#, Reason::InvalidField),
        (r#""updated": "01/02/2030""#, Reason::InvalidField),
        (r#""patient_id": 1.2e15"#, Reason::InvalidField),
        (&format!(r#""patient_id": "{}""#, "p".repeat(257)), Reason::InvalidField),
        (r#""retracted": "no""#, Reason::InvalidField),
        (r#""text": "twice""#, Reason::InvalidJson),
    ] {
        let rejection = native::parse(format!(r#"{{"note_id": "n", "text": "", {field}}}"#).as_bytes()).err().unwrap();
        assert_eq!(rejection.reason, reason);
        assert!(rejection.detail.contains(&format!("`{}`", field.split('"').nth(1).unwrap())), "{rejection}");
    }
}
