use crate::formats::wrappers::{mdm, obx};
use crate::formats::{base64, cause, note, note_with, read, read_with, utc};
use crate::support::{notepulse, run};

fn oru(orders: &str) -> String {
    format!("MSH|^~\\&|||||20300131140500||ORU^R01|m1|P|2.5\rPID|1||p1\r{orders}")
}

#[test]
fn the_fields_of_an_mdm() {
    let message =
        mdm("T02", "d1^DOCS", &obx("TX", "Calm")).replace("TXA|", &format!("PV1{}v1^^^GENERAL\rTXA|", "|".repeat(19)));
    let note = note(message);
    assert_eq!(
        [&*note.note_id, &note.encounter_id.unwrap(), &note.note_type.unwrap()],
        ["DOCS|d1", "GENERAL|v1", "PN"]
    );
    assert_eq!([note.time, note.updated].map(utc), ["2030-01-31 14:00:00", "2030-01-31 19:05:00"]);
    assert_eq!(read(mdm("T02", "^^4711", &obx("TX", "Calm"))), ["p1 4711: Calm"]);
}

#[test]
fn msh_9_decides_what_becomes_of_a_document() {
    let (body, pdf) = (obx("TX", "Calm"), obx("ED", &format!("^application^pdf^Base64^{}", base64("%PDF-1.7"))));
    for (event, ids, observations, expected) in [
        ("T02", "d2|d1", &*body, &["p1 d2: Calm"][..]),
        ("T04", "d1|||||PA", &body, &["p1 d1: Calm"]),
        ("T08", "d1", &body, &["p1 d1: Calm"]),
        ("T10", "d2|d1", &body, &["p1 d2 replaces d1: Calm"]),
        ("T11", "d1", "", &["p1 d1 retracted"]),
        ("T11", "d1", &pdf, &["p1 d1 retracted"]),
        ("T04", "d1|||||||CA", &body, &["p1 d1 retracted"]),
        ("T04", "d1", &body.replace("|F", "|D"), &["p1 d1 retracted"]),
        ("T11", "", "", &["missing_field"]),
        ("T01", "d1", "", &["no_body"]),
        ("T08", "d1", &obx("TX", "\"\""), &["no_body"]),
        ("T09", "d2|d1", "", &["p1 d1 retracted"]),
        ("T09", "d1|d1", "", &["no_body"]),
        ("T10", "d2^A|d1", &body, &["p1 A|d2 replaces A|d1: Calm"]),
        ("T02", "d1", "NTE|1||Calm", &["p1 d1: Calm"]),
        ("T10", "d2|d1", &pdf, &["unsupported_format"]),
        ("T02", "d1", &(body.clone() + &pdf), &["p1 d1: Calm", "unsupported_format"]),
        ("T02", "d1", &obx("RP", "https://example.org/d1"), &["body_elsewhere"]),
    ] {
        assert_eq!(read(mdm(event, ids, observations).replace("PID|", "EVN|T11\rPID|")), expected, "{event} {ids}");
    }
}

#[test]
fn no_document_overwrites_another() {
    let id = |event: &str, ids: &str, text: &str| note(mdm(event, ids, &obx("TX", text))).note_id;
    for ids in ["d1", "d1|d1", ""] {
        let [first, again, second] = ["Calm", "Calm", "Tense"].map(|text| id("T06", ids, text));
        assert!(first == again && first != second && first != "d1", "{ids}");
    }
    assert_eq!(id("T04", "d1|d1", "Calm"), id("T06", "d1|d1", "Calm"));
    assert_eq!(note(mdm("T06", "d1|||||||CA", &obx("TX", "Calm"))).note_id, id("T06", "d1", "Calm"));
    assert_eq!(id("T11", "d1|d1", "Calm"), id("T06", "d1|d1", "Calm"));
    assert_ne!(id("T08", "d1", "ADDENDUM: calm"), "d1");
    let pointer = read(mdm("T10", "d2|d1", &(obx("TX", "See attached.") + &obx("RP", "https://example.org/d2"))));
    assert!(pointer[0].starts_with("p1 d2#") && !pointer[0].contains("replaces") && pointer[1] == "body_elsewhere");
    assert_ne!(note(mdm("T02", "d1", &obx("TX", "Calm")).replace("|2.5", "|2.5||part2")).note_id, "d1");
    assert_eq!(read(mdm("T02", "d1", "OBX|1|TX|||Calm\rPID|1||p2\rOBX|1|TX|||Tense")), ["invalid_format"]);
    let report = |observation: &str| note(oru(&format!("OBR|1||f1|c\r{observation}"))).note_id;
    assert_ne!(report("OBX|1|TX|c&ADT||Calm"), report("OBX|1|TX|c||Calm"));
    let placed = |day: &str| note(oru(&format!("OBR|1|o1||c|||{day}\rOBX|1|TX|||Calm"))).note_id;
    assert_ne!(placed("20300101"), placed("20300102"));
    assert_ne!(id("T02", r#"""^\H\"#, "Calm"), id("T02", r#"""^\H\"#, "Tense"));
    assert_ne!(id("T02", "", "Calm"), id("T02", "", "Tense"));
    let addendum = mdm("T06", "a1|d1", &obx("TX", "Calm"));
    assert_eq!(note(&addendum).note_id, "a1");
    assert!(note(addendum.replace("PID|", "EVN|T10\rPID|")).note_id.starts_with("a1#"));
}

#[test]
fn alerts_follow_the_chart() {
    let later = |message: String| message.replace("20300131140500", "20300131150000");
    let feed = [
        mdm("T02", "d1|||||IP", &obx("TX", "Endorses suicidal ideation with a plan.")),
        mdm("T06", "d1", &obx("TX", "Ate lunch.")),
        mdm("T03", "d1", ""),
    ];
    let states = |feed: String| {
        let events = run(&mut notepulse(&["annotate"]), feed).stdout;
        let alerts = run(&mut notepulse(&["risk"]), events).json().into_iter();
        alerts.filter(|event| event["kind"] == "suicide_risk").map(|alert| alert["state"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(states(feed.concat()), ["raised"]);
    assert_eq!(states(feed.concat() + &later(mdm("T11", "d1", ""))), ["raised", "withdrawn"]);
    let replaced = feed.concat() + &later(mdm("T10", "d2|d1", &obx("TX", "Calm.")));
    let obsolete = feed[0].replace("T02", "T04").replace("IP", "IP||OB").replace("20300131140500", "20300131160000");
    assert_eq!(states(replaced + &obsolete), ["raised", "withdrawn"]);
}

#[test]
fn an_oru_gives_a_note_for_each_order_that_holds_one() {
    let order =
        |name: &str, service: &str, status: &str| format!("OBR|1||f1|{name}{}{service}|{status}\r", "|".repeat(20));
    let (score, prose) = (obx("NM", "21"), obx("TX", "Wants to die"));
    for (orders, expected) in [
        (order("c", "", "P") + &obx("TX", "Calm"), &["p1 f1/c: Calm"][..]),
        (
            order("c", "", "F") + &obx("TX", "one") + &order("d", "", "F") + &obx("FT", "two"),
            &["p1 f1/c: one", "p1 f1/d: two"],
        ),
        (order("c", "", "F") + &obx("TX", "one") + &order("c", "", "F") + &obx("FT", "two"), &["p1 f1/c: one\ntwo"]),
        (order("c", "", "F") + &score + &prose, &["p1 f1/c: Wants to die"]),
        (order("c", "", "F") + "NTE|1||Calm", &["p1 f1/c: Calm"]),
        (order("c^Psychiatry consult", "TX", "F") + &prose, &["p1 f1/c: Wants to die"]),
        (order("c^PHQ-9", "", "F") + &score + "NTE|1||Tearful", &["p1 f1/c: Tearful"]),
        (order("c^Progress note", "", "F") + "NTE|1||Calm\r" + &obx("TX", "Signed"), &["p1 f1/c: Calm\nSigned"]),
        (order("d", "", "F") + &score + "SPM|1\r" + &order("c", "", "F") + &prose, &["p1 f1/c: Wants to die"]),
        (order("c", "", "X"), &["p1 f1/c retracted"]),
        (order("c", "", "F") + &obx("ED", "^IM^TIFF^Base64^SUkqAA=="), &["unsupported_format"]),
        (order("c", "CH", "F") + &obx("TX", "Sample was slightly haemolysed"), &["no_note"]),
        (order("c", "", "F") + &obx("TX", "Negative"), &["no_note"]),
        (order("c", "CH", "X"), &["no_note"]),
        (order("c", "", "F") + &obx("ST", "Not detected"), &["no_note"]),
        (order("c", "", "F") + &score + &obx("TX", "Room air") + "NTE|1||Taken by the night shift", &["no_note"]),
        (order("c^Vital signs", "", "F") + &obx("TX", "Simple face mask"), &["no_note"]),
    ] {
        assert_eq!(read(oru(&orders)), expected, "{orders}");
    }
    let two = oru(&(order("c", "", "F") + &prose + "PID|2||p2\r" + &order("c", "", "F") + &obx("TX", "Calm")));
    assert_eq!(read(two), ["p1 f1/c: Wants to die", "p2 f1/c: Calm"]);
    assert_eq!(read(oru(&prose).replace("ORU^R01", "ORM^O01")), ["no_note"]);
}

#[test]
fn which_id_is_the_patients() {
    let message = |ids: &str| mdm("T02", "d1", &obx("TX", "Calm")).replace("||p1", &format!("||{ids}"));
    let several = "9^^^USA^SS~8^^^STATE^PI~7^^^GENERAL&2.999.1&ISO^MR";
    for (settings, ids, expected) in [
        ("", several, "GENERAL|7"),
        ("", "9^^^USA^SS~8^^^STATE", "STATE|8"),
        ("", "7^^^CLINIC", "CLINIC|7"),
        ("", "7^^^&2.999.1&ISO", "2.999.1|7"),
        ("patient_id_types = ['PI']", several, "STATE|8"),
        ("patient_authorities = ['NONE', 'STATE', 'GENERAL']", several, "STATE|8"),
        ("authorities = {'urn:oid:2.999.1' = 'OURS'}", several, "OURS|7"),
        ("authorities = {GENERAL = ''}", several, "7"),
        ("patients = {'GENERAL|7' = 'Patient/a1'}", several, "Patient/a1"),
    ] {
        assert_eq!(note_with(settings, message(ids)).patient_id.unwrap(), expected);
    }
    assert!(cause("patient_authorities = ['CLINIC']", message(several)).contains("`intake.patient_authorities`"));
}

#[test]
fn a_site_leaves_out_types_classes_and_tests() {
    let message = mdm("T02", "d1||||||V", &obx("ED", "^application^pdf^Base64^")).replace("|P|", "|T|");
    assert_eq!(read(&message), ["unsupported_format"]);
    assert_eq!(read_with("skip_note_types = ['pn']", &message), ["note_type"]);
    assert_eq!(read_with("skip_confidentiality = ['R', 'V']", &message), ["confidentiality"]);
    assert_eq!(read_with("skip_test_messages = true", &message), ["test_message"]);
    assert_eq!(read_with("skip_confidentiality = ['V']", message.replace("T02", "T11")), ["p1 d1 retracted"]);
}
