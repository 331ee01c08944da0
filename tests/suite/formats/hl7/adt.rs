use serde_json::json;

use crate::formats::{read, read_with};

fn adt(event: &str, segments: &str) -> String {
    format!(
        "MSH|^~\\&|||||20300131140500||ADT^{event}|m1|P|2.5\rEVN||20300131140000\rPID|1||7^^^GENERAL^MR\r{segments}"
    )
}

fn pv1(given: &[(usize, &str)]) -> String {
    let mut fields = [""; 46];
    [(0, "PV1"), (19, "v1")].iter().chain(given).for_each(|&(number, value)| fields[number] = value);
    fields.join("|")
}

#[test]
fn movements_become_encounters() {
    let (now, earlier) = ("2030-01-31T14:00:00Z", "2030-01-20T08:00:00Z");
    let admission = [(2, "I"), (3, "Birch^4"), (4, "E"), (7, "12^Rao^Mina"), (10, "PSY"), (44, "203001200800")];
    for (event, fields, visit) in [
        (
            "A01",
            &admission[..],
            json!({"class": "inpatient", "admitted": earlier, "planned": false, "psychiatric": true, "location": "Birch 4",
                "attending": "Mina Rao"}),
        ),
        ("A01", &[], json!({"class": "inpatient", "admitted": now})),
        ("A04", &[(2, "E")], json!({"class": "emergency", "admitted": now})),
        ("A04", &[], json!({"class": "outpatient", "admitted": now})),
        ("A02", &[(3, "Oak")], json!({"location": "Oak"})),
        ("A12", &[(3, "Birch")], json!({"location": "Birch"})),
        ("A03", &[(36, "01")], json!({"discharged": now, "disposition": "home"})),
        ("A03", &[(36, "20"), (45, "203001200800")], json!({"discharged": earlier, "disposition": "died"})),
        ("A13", &[(36, "01"), (45, "203001200800")], json!({"discharge_cancelled": true})),
        ("A11", &admission, json!({"retracted": true})),
    ] {
        assert_eq!(read(adt(event, &pv1(fields))), [format!("GENERAL|7 v1 {visit}")], "{event}");
    }
    for (event, class) in [("A05", "I"), ("A08", "P"), ("A08", ""), ("A31", "I")] {
        assert_eq!(read(adt(event, &pv1(&[(2, class)]))), ["no_note"], "{event}");
    }
    assert_eq!(read(adt("A08", &pv1(&[(2, "I"), (44, "20300301")]))), ["no_note"]);
    assert_eq!(read(adt("A31", "").replace("^MR", &format!("^MR{}N", "|".repeat(27)))), ["GENERAL|7 lives"]);
    assert_eq!(read(adt("A03", "PV1|1|I")), ["missing_field"]);
    assert_eq!(read(adt("A31", "").replace("^MR", &format!("^MR{}Y", "|".repeat(27)))), ["GENERAL|7 died"]);
}

#[test]
fn merges_go_from_mrg_1_to_pid_3() {
    for event in ["A18", "A34", "A40", "A47"] {
        for prior in
            ["6^^^GENERAL^MR", "6^^^GENERAL^MRN", "6^^^GENERAL^PI", "6", "9^^^USA^SS~5^^^CLINIC^MR~6^^^GENERAL^MR"]
        {
            assert_eq!(read(adt(event, &format!("MRG|{prior}"))), ["GENERAL|6 into GENERAL|7"], "{event} {prior}");
        }
    }
    assert_eq!(read(adt("A40", "MRG|6\rPID|2||9\rMRG|8")), ["GENERAL|6 into GENERAL|7", "8 into 9"]);
    assert_eq!(read(adt("A47", "MRG|6^^^^SS")), ["no_note"]);
    assert_eq!(read(adt("A40", "MRG|901~6").replace("||7^", "||900^^^STATE~7^")), ["GENERAL|6 into GENERAL|7"]);
    assert_eq!(read(adt("A40", "MRG|901~6")), ["invalid_field"]);
    assert_eq!(read(adt("A40", "MRG|7")), ["no_note"]);
    assert_eq!(read_with("patient_authorities = ['GENERAL']", adt("A47", "MRG|6^^^CLINIC")), ["no_note"]);
    assert_eq!(read(adt("A40", "")), ["missing_field"]);
}
