use crate::formats::wrappers::{hl7_escaped, mdm, obx, rtf};
use crate::formats::{base64, cause, note, read, read_file, utf16, windows_1252};

fn text(observations: &str) -> String {
    note(mdm("T02", "d1", observations)).text
}

#[test]
fn escapes_are_undone_and_look_alikes_are_kept() {
    for (sent, read) in [
        (r"a\F\b\S\c\T\d\R\e\E\f\P\", r"a|b^c&d~e\f#"),
        (r"one\.br\two\.sp 2\three\.BR\\.in+4\\.ti-2\four\.sk3\\H\five\N\\.nf\\.fi\", "one\ntwo\n\nthree\nfour five"),
        (r"caf\XC3A9\ \XC3\\XA9\ x\X0D0A\y\C2842\", "café é x\r\ny"),
        (r"\E\.br\E\", r"\.br\"),
        // A bare sign costs no text, wherever it stands and whatever follows it.
        (r"Pain 4\10 and poor sleep", r"Pain 4\10 and poor sleep"),
        (r"4\10 then 6\10\.br\and\or\", "4\\10 then 6\\10\nand\\or\\"),
        (r"Prozac\Zoloft\Xanax\ A&O x3, 10^3", r"Prozac\Zoloft\Xanax\ A&O x3, 10^3"),
        ("anxious | wants to die", "anxious | wants to die"),
        ("anxious || wants to die|soon", "anxious || wants to die|soon"),
        ("Screening\nPHQ|22|severe\nBHS---\nlast line", "Screening\nPHQ|22|severe\nBHS---\nlast line"),
        ("first line\nMSE\n\nlast line", "first line\nMSE\n\nlast line"),
    ] {
        assert_eq!(text(&obx("FT", sent)), read);
    }
}

#[test]
fn segments_and_repetitions_are_lines() {
    let segments = [obx("TX", "one~two"), obx("TX", ""), obx("NM", "5"), obx("ST", "three"), "NTE|1||four\r".into()];
    assert_eq!(text(&segments.concat()), "one\ntwo\n\nthree\nfour");
    assert_eq!(text("OBX|1|TX|||a | b || c d\rNTE|1||e | f g|RE^A remark"), "a | b || c d\ne | f g");
    assert_eq!(text(&(obx("CF", "one") + &obx("TX", r"{\rtf1 two\par three}"))), "one\n\ntwo\nthree");
    assert_eq!(text(&obx("CE", "Wants to kill himself")), "Wants to kill himself");
    assert_eq!(text("OBX|1|TX|||wants to\rADD| die||||||F"), "wants to die");
    assert_eq!(text(&(obx("TX", "kept") + "OBX|2|TX|||wrong patient||||||W")), "kept");
    assert_eq!(
        text(&[r"Denies:\.br\", r"- fear\.br\", "- guilt"].map(|line| obx("FT", line)).concat()),
        "Denies:\n- fear\n- guilt"
    );
    assert_eq!(text(&obx("FT", r"{\rtf1 A\T\O}")), "A&O");
    let named = "OBX|1|TX|f^Family history||Suicide~Mania\rOBX|2|TX|s^Insomnia||No";
    assert_eq!(text(named), "Family history:\nSuicide\nMania\n\nInsomnia: No");
}

#[test]
fn data_in_any_encoding_and_in_pieces() {
    let whole = base64("Reports insomnia.");
    for observations in [
        obx("ED", &format!("^text^plain^Base64^{whole}")),
        obx("ED", &format!("^TEXT^Base64^{whole}")),
        obx("ED", &format!("^text^plain^Base64^{}\\.br\\{}", &whole[..5], &whole[5..])),
        obx("ED", &format!("^text^plain^Base64^{}", &whole[..5])) + &obx("ED", &format!("^^^^{}", &whole[5..])),
        obx("ED", &format!("^text^plain^Base64^{}~^text^plain^Base64^{}", base64("Reports "), base64("insomnia."))),
        obx("ED", &format!("^text^plain^Hex^{}", hex::encode("Reports insomnia."))),
        obx("TX", &format!("^text^plain^Base64^{whole}")),
        obx("ED", "^text^plain^A^Reports insomnia."),
        obx("ED", &format!("^application^msword^Base64^{}", base64(rtf("Reports insomnia.")))),
    ] {
        assert_eq!(text(&observations), "Reports insomnia.", "{observations}");
    }
}

#[test]
fn rtf_escaped_or_not_and_cut_anywhere() {
    let source = rtf("Denies SI.\nSleeps 4\\7 nights.").replace("\r\n", " ");
    for cut in 6..source.len() {
        let pieces = [&source[..cut], &source[cut..]];
        for observations in [pieces.map(|piece| obx("TX", piece)), pieces.map(|piece| obx("TX", &hl7_escaped(piece)))] {
            assert_eq!(text(&observations.concat()), "Denies SI.\nSleeps 4\\7 nights.", "{pieces:?}");
        }
    }
    assert_eq!(text(&[r"{\rtf1 one\par", r"two}"].map(|line| obx("TX", line)).concat()), "one\ntwo");
}

#[test]
fn any_framing_line_end_and_delimiters() {
    let [first, second] = ["d1", "d2"].map(|id| mdm("T02", id, &obx("TX", "Calm~Café")));
    let both = format!("{first}{second}");
    for content in [
        both.clone().into_bytes(),
        both.replace('\r', "\n").into(),
        format!("\u{feff}\r\n{first}\r\u{feff}{second}\r\x1a").replace('\r', "\r\n").into(),
        format!("\x0b{first}\x1c\r\x0b{}\x1c\r", second.trim_end()).into(),
        format!("FHS|^~\\&|EHR\rBHS|^~\\&\r{first}BTS|1\rBHS|^~\\&\r{second}BTS|1\rFTS|2").into(),
        both.replace('|', "#").replace('^', "$").replace('~', "*").replace('\\', "!").into(),
        both.replace("^~\\&", "^~\\&#").into(),
        format!("{}{second}", first.trim_end()).into(),
        format!("\x02{first}\x03\x02{second}\x03").into(),
        both.replace("|F\r", "|F \r  \r").into(),
        both.replace("|F\r", "|Final|||||Dr Rao\r").into(),
        utf16(&both),
        windows_1252(&both),
    ] {
        assert_eq!(read(&content), ["p1 d1: Calm\nCafé", "p1 d2: Calm\nCafé"], "{}", content.escape_ascii());
    }
}

#[test]
fn the_character_set_is_that_of_msh_18_unless_the_bytes_are_utf_8() {
    let message = mdm("T02", "d1", &obx("TX", r"Łódź \XB1\")).replace("|2.5", "|2.5||||||8859/2");
    assert_eq!(note(encoding_rs::ISO_8859_2.encode(&message).0).text, "Łódź ą");
    assert_eq!(note(&message).text, "Łódź ą");
}

#[test]
fn a_bad_message_is_named_by_its_line_and_costs_only_itself() {
    let good = mdm("T02", "d1", &obx("TX", "Calm"));
    let file = [&*good, &good.replace("20300131090000", "20301331"), &good].concat().replace('\r', "\r\n");
    assert!(cause("", &file).starts_with("5: `TXA-4` must be a time"));
    assert_eq!(read_file("", "a", &file).items.len(), 2);
    assert_eq!(read(format!("Export of Monday\r{good}")), ["p1 d1: Calm", "invalid_format"]);
}

#[test]
fn data_that_is_cut_anywhere_is_joined_and_two_documents_are_not() {
    let data =
        |pieces: &[&str]| pieces.iter().map(|piece| obx("ED", &format!("^^^Base64^{piece}"))).collect::<String>();
    let whole = base64("Denies pain. Wants to die.\nSlept.");
    for cut in 1..whole.len() {
        assert_eq!(text(&data(&[&whole[..cut], &whole[cut..]])), "Denies pain. Wants to die.\nSlept.", "{cut}");
    }
    for first in ["Denies pain", "Denies pains"] {
        assert_eq!(
            text(&(data(&[&base64(first), &base64("Suicidal")]) + "NTE|1||Seen")),
            format!("{first}\nSuicidal\n\nSeen")
        );
    }
    let long = "Denies pain.Sleeps well.Eats well.Walks.".repeat(9);
    for size in [7, 40, 100] {
        let pieces: Vec<_> = long.to_lowercase().as_bytes().chunks(size).map(base64).collect();
        assert_eq!(text(&data(&pieces.iter().map(String::as_str).collect::<Vec<_>>())), long.to_lowercase());
    }
    let [calm, pdf] = ["Calm", "%PDF-1.7"].map(base64);
    for pieces in [[&*calm, &pdf], [&*pdf, &calm]] {
        assert_eq!(read(mdm("T02", "d1", &data(&pieces))), ["p1 d1: Calm", "unsupported_format"]);
    }
}
