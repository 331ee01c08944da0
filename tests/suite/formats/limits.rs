use serde_json::json;

use super::wrappers::{self, cda, document_reference, mdm, obx, section};
use super::{base64, cause, described, gzip, read_file, read_with};

#[test]
fn a_text_past_the_limit_is_refused_in_every_format() {
    for (format, bytes) in wrappers::all(&"x".repeat(2001)) {
        assert_eq!(read_with("longest_text = 2000", &bytes), ["too_large"], "{format}");
        assert_eq!(read_with("longest_text = 2001", &bytes).len(), 1, "{format}");
    }
}

#[test]
fn a_record_past_the_limit_costs_only_itself() {
    let texts = ["x".repeat(20_000), "Calm".into()];
    for file in [
        texts
            .each_ref()
            .map(|text| format!("{}\n", json!({"note_id": "d1", "patient_id": "p1", "text": text})))
            .concat(),
        texts.each_ref().map(|text| mdm("T02", "d1", &obx("TX", text))).concat(),
        format!("note_id,patient_id,text\nd1,p1,{}\nd1,p1,{}", texts[0], texts[1]),
    ] {
        assert_eq!(described(read_file("largest_record = 1000", "a", file)), ["p1 d1: Calm", "too_large"]);
    }
}

#[test]
fn nesting() {
    for depth in [101, 200_000] {
        let nested = |open: &str, close: &str| format!("{}1{}", open.repeat(depth), close.repeat(depth));
        for content in [
            format!(r#"{{"note_id": "n", "text": "", "more": {}}}"#, nested("[", "]")),
            format!(r"{{\rtf1 {}}}", nested("{", "}")),
            nested("<table><tr><td>", "</td></tr></table>"),
            cda("", &section(&format!("<text>{}</text>", nested("<content>", "</content>")))),
        ] {
            assert!(cause("", &content).contains("nested deeper than the limit of 100"), "{}", &content[..40]);
        }
        assert_eq!(read_file("", "a", nested("<div>", "</div>")).items.len(), 1);
    }
    let packed = (0..5).fold(b"Calm".to_vec(), |bytes, _| gzip(bytes));
    assert!(cause("", document_reference("", packed).to_string()).contains("nested deeper"));
}

#[test]
fn what_would_be_repeated_without_end() {
    let declarations =
        |count: usize| (0..count).map(|number| format!(" xmlns:a{number}='{number}'")).collect::<String>();
    let spaces = format!("<text{}>{}</text>", declarations(1000), format!("<br{}/>", declarations(1)).repeat(1000));
    assert_eq!(read_with("", cda("", &section(&spaces))), ["too_large"]);
    let named = format!("OBX|1|TX|^a||one\rOBX|2|ED|^{}||{}", "b".repeat(9000), "^^^Base64^YQ==~".repeat(100));
    assert!(read_with("", mdm("T02", "d1", &named))[0].len() < 30_000);
}

#[test]
fn expansion() {
    let (settings, bomb) = ("largest_record = 100_000", gzip(vec![b'\n'; 5_000_000]));
    assert_eq!(read_with(settings, &bomb), ["too_large"]);
    assert_eq!(read_with(settings, document_reference("", &bomb).to_string()), ["too_large"]);
    let lines: String = (0..5000).map(|id| format!("{}\n", json!({"note_id": id, "text": "Calm"}))).collect();
    assert_eq!(read_file(settings, "a.gz", gzip(&lines)).into_result().unwrap().len(), 5000);
    assert!(cause(&format!("{settings}\nmost_expansion = 2"), gzip(&lines)).contains("limit of 2 times"));

    // Records that take no bytes at all.
    let schema = r#"{"type": "record", "name": "Empty", "fields": []}"#;
    let empties = wrappers::avro_file(schema, vec![apache_avro::types::Value::Record(Vec::new()); 60_000]);
    let rejections = read_file(settings, "a", empties).rejections;
    assert!(rejections.len() < 60_000, "{}", rejections.len());

    let binary = json!({"resource": {"resourceType": "Binary", "id": "b", "data": base64("x".repeat(30_000))}});
    let owner =
        json!({"resource": {"resourceType": "DocumentReference", "content": [{"attachment": {"url": "Binary/b"}}]}});
    let bundle = json!({"resourceType": "Bundle", "entry": ([vec![binary], vec![owner; 100]].concat())});
    let read = read_file(settings, "a", bundle.to_string());
    assert_eq!((read.items.len(), read.rejections.len()), (5, 95));
}
