//! CSV and TSV.

use super::{cause, described, gzip, note, read, read_file, read_with, utc, utf16, windows_1252};

const TABLE: &str = "note_id,patient_id,text\n1,p,\"Café: \"\"calm\"\"\nSlept\"\n2,q,Tense\n";

#[test]
fn a_table_as_people_save_it() {
    let expected = ["p 1: Café: \"calm\"\nSlept", "q 2: Tense"];
    for content in [
        TABLE.into(),
        format!("\u{feff}{}", TABLE.trim_end()).into(),
        TABLE.replace("t\n1", "t\r\n1").replace("\n2", "\r\n2").into(),
        TABLE.replace("t\n1", "t\r1").replace("\n2", "\r2").into(),
        format!("sep=;\n{}", TABLE.replace(',', ";")).into(),
        TABLE.replace(',', ", ").replace(" Tense", "Tense").into(),
        TABLE.replace("note_id,patient_id,text", "\"Note ID\",PATIENT_ID , Text,,").into(),
        format!("Notes of \"Monday,,\n\n{}\n,,\nnote_id,patient_id,text\n", TABLE.replace("\n2", "\n\n,,\n2")).into(),
        utf16(&TABLE.replace(',', "\t")),
        windows_1252(TABLE),
        gzip(TABLE.replace(',', "|")),
    ] {
        assert_eq!(read(&content), expected, "{}", content.escape_ascii());
    }
}

#[test]
fn omop_and_mimic() {
    for (table, expected) in [
        (
            "note_id,person_id,note_date,note_datetime,note_title,note_text,visit_occurrence_id\n1,7,2030-01-31,NULL,Nursing,Calm,9",
            "2030-01-31 00:00:00 none",
        ),
        (
            "ROW_ID,SUBJECT_ID,HADM_ID,CHARTDATE,CHARTTIME,STORETIME,CATEGORY,ISERROR,TEXT\n1,7,9.0,2130-01-31,2130-01-31 08:00:00,,Nursing,,Calm",
            "2130-01-31 08:00:00 none",
        ),
        (
            "note_id,subject_id,hadm_id,note_type,note_seq,charttime,storetime,text\n1,7,9,Nursing,2,2130-01-31,2130-02-01 09:00:00,Calm",
            "2130-01-31 00:00:00 2130-02-01 09:00:00",
        ),
    ] {
        let note = note(table);
        assert_eq!(read(table), ["7 1: Calm"]);
        assert_eq!([note.encounter_id, note.note_type].map(Option::unwrap), ["9", "Nursing"]);
        assert_eq!([note.time, note.updated].map(utc).join(" "), expected);
    }
    assert_eq!(read("ROW_ID,SUBJECT_ID,ISERROR,TEXT\n1,7,1,Calm"), ["7 1 retracted"]);
}

#[test]
fn a_sites_own_columns_and_updates() {
    let table = "KEY;PAT;LINE;BODY\n1;7;1;Calm\n1;7;2;Slept";
    assert_eq!(
        read_with("fields = {note_id = 'key', patient_id = 'pat', text = 'body'}", table),
        ["7 1: Calm", "7 1#2: Slept"]
    );
    assert!(read_file("", "a.csv", table).rejections[0].detail.contains("`intake.fields`"));
    assert_eq!(read("type,patient_id,into\nmerge,6,7\ndeath,7,"), ["6 into 7", "7 died"]);
    let unnumbered = read("mrn,text\n7,Calm\n7,Tense\n7,Calm");
    assert!(unnumbered[0] == unnumbered[2] && unnumbered[0][..22] != unnumbered[1][..22]);
}

#[test]
fn a_bad_row_costs_only_itself_and_takes_in_no_other_patient() {
    for (row, message) in [
        ("1,p,\"never closed", "quotation mark"),
        ("1,p,one, two", "4 cells and the header 3"),
        ("1,1.23E+15,Calm", "all its digits"),
        ("1,p", "2 cells and the header 3"),
        (r#"1,p,"said \"no\", then left""#, "not doubled"),
    ] {
        for next in ["Tense", "\"Tense\""] {
            let table = format!("Title\r\nnote_id,patient_id,text\r\n{row}\r\n2,q,{next}\r\n");
            assert_eq!(described(read_file("", "a", &table))[0], "q 2: Tense");
            let cause = cause("", &table);
            assert!(cause.starts_with("3: ") && cause.contains(message), "{cause}");
        }
    }
}

#[test]
fn no_row_goes_to_another_patient() {
    let rows = |rows: &str| described(read_file("", "a", format!("note_id,patient_id,text\n{rows}")));
    assert_eq!(rows("1,p1,\"cut\n2,p2,Calm\n3,p3,\" Tense\""), ["p2 2: Calm", "p3 3:  Tense", "invalid_format"]);
    assert_eq!(
        read("note_id\tpatient_id\ttext\n1\tp1\t\"cut\n2\tp2\tIs 5'10\""),
        ["p2 2: Is 5'10\"", "invalid_format"]
    );
    assert_eq!(rows("1,p1,\"Missed\n1/5,1/12,1/19\""), ["p1 1: Missed\n1/5,1/12,1/19"]);
    assert_eq!(rows("1,p1,Calm\nN 2,p2,Tense\n1,p1,"), ["p1 1: Calm", "p2 N 2: Tense", "no_body"]);
    assert_eq!(rows("1,p1,Calm\nPlan: rest, lithium, walks"), ["p1 1: Calm", "invalid_format"]);
    assert_eq!(rows("1,p1,Calm\nPATIENT_ID;note_id;text\np2;2;Tense"), ["p1 1: Calm", "p2 2: Tense"]);
    assert_eq!(rows(&("1,p,a\",\"b\n".repeat(9) + "2,q,Calm"))[0], "q 2: Calm");
    assert_eq!(rows("1,#N/A,Calm"), ["- 1: Calm"]);
    assert_eq!(rows(".0,p1,Calm"), ["p1 .0: Calm"]);
    assert_eq!(rows(""), ["empty"]);
    assert_eq!(read("category,note_id,mrn,text\nECG,1,7,Calm\nSocial work,2,7,Tense"), ["7 1: Calm", "7 2: Tense"]);
    assert_eq!(described(read_file("", "a", "note_id,subject_id,mrn,text\n1,,7,Calm")), ["- 1: Calm"]);
}
