//! RTF and HTML.

use super::{cause, note, read_file, windows_1252};
use crate::support::{events, flags, symptoms};

#[test]
fn html_becomes_lines() {
    for (html, text) in [
        (
            "<html><head><title>Worry</title><style>p>.fear{}</style><script>if(a<b){x='</p>'}</script></head>Calm</html>",
            "Calm",
        ),
        ("<div>No <i>man</i>ia</div><DIV>Sad&nbsp;&amp;\n  tense&#46;<!-- fear --></DIV>", "No mania\nSad & tense."),
        ("<h2>Talk</h2><p>one<br>two<p>three", "Talk:\n\none\ntwo\n\nthree"),
        (
            "<p>Denies:</p><ul><li><p>mania<li>fear</ul><ol><li>Rest</li><li>Walk</li></ol>",
            "Denies:\n- mania\n- fear\n1. Rest\n2. Walk",
        ),
        ("<p>Is <del>not </del><s>never </s>sad</p>", "Is sad"),
        ("<p>Sleep <usual, wants to die. Ate <50%</p>", "Sleep <usual, wants to die. Ate <50%"),
        ("<p><input type=checkbox checked>Mania<br><input type=checkbox>Fear</p>", "[x] Mania\n[ ] Fear"),
        ("<p>Fear: <select><option>No<option selected>Yes<option>Unknown</select></p>", "Fear: Yes"),
        (
            "<p>Sleep <usual PHQ=22, <?4h. Fear: <denied> <!-- sad</p>",
            "Sleep <usual PHQ=22, <?4h. Fear: <denied> <!-- sad",
        ),
        ("<p><my-tag>one</my-tag><o:p> <![CDATA[a<b]]></o:p></p>", "one a<b"),
        ("<p style='text-decoration: line-through'>Calm<p>Is <b style='display:none'>not </b>sad</p>", "Is sad"),
        (
            "<div style='white-space:pre-wrap'><div>one</div>two\nthree</div><div>four\nfive</div>",
            "one\ntwo\nthree\nfour five",
        ),
        ("<p>one<span style='display:block'>two</span>three</p>", "one\ntwo\nthree"),
        ("<p><span style='font-family:Wingdings'>&#168;</span>Fear</p>", "☐ Fear"),
        (
            "<p>She was seen on the ward this morning and denies any</p><p>fear.</p>",
            "She was seen on the ward this morning and denies any\nfear.",
        ),
        ("<div><pre>one\n\ntwo</pre></div>", "one\n\ntwo"),
        ("Calm<br>\n<b>Slept</b> well\nAte", "Calm\nSlept well\nAte"),
        ("<?xml version='1.0'?><html><head><title/></head><body>Calm</body></html>", "Calm"),
        ("<table><tr><td><p>one<p>two<td><table><tr><td>Fear<td>No</table></table>", "one\n\ntwo\nFear: No"),
    ] {
        assert_eq!(note(html).text, text, "{html}");
    }
    assert_eq!(note(windows_1252("<html><meta charset='windows-1252'><p>50 µg</p>")).text, "50 µg");
}

#[test]
fn rtf_becomes_lines() {
    for (rtf, text) in [
        (
            r"{\fonttbl{\f0 Arial;}}{\colortbl;\red0;}{\info{\title Fear}}{\*\generator Editor;}No {\b man}ia",
            "No mania",
        ),
        ("one\\par\r\ntwo\\line thr\r\nee\\par\\par four\\\nfive", "one\ntwo\nthree\n\nfour\nfive"),
        (r"caf\'e9 can\rquote t \{a\\b\}\~c\_d\-e", r"café can’t {a\b} c-de"),
        (r"\u233? \uc2\u8804<= \uc0\u-10179\u-8673 ", "é ≤ 😟"),
        (r"{\fonttbl{\f1 Wingdings;}{\f2 Symbol;}}{\listtext\f1 q\tab}one\par{\f2\'a8}two", "• one\n• two"),
        (
            r#"{\fonttbl{\f1 Wingdings 2;}}{\f1\u-3933?}one {\field{\*\fldinst SYMBOL 254 \\f "Wingdings"}}two"#,
            "☐ one ☒ two",
        ),
        (r"Fear:{\field{\*\fldinst{\*\formfield{\fftype2\ffres1{\*\ffl Yes}{\*\ffl No}}}}}", "Fear: No"),
        (r"one{\shp{\*\shpinst{\sp{\sn a}}{\shptxt two}}}three{\footnote four}", "one\ntwo\nthree\nfour"),
        (
            r"\intbl one\nestcell{\*\nesttableprops\nestrow}{\nonesttables\par}Fear\nestcell No\nestcell{\*\nesttableprops\nestrow}\cell\row",
            "one\nFear: No",
        ),
        (r"one\par\pard\outlinelevel1 Today\par\pard two\par three", "one\n\nToday:\ntwo\nthree"),
        (r"\ansicpg1251 \'e4\'e0 {\fonttbl{\f1\fcharset128 A;}}\f1\'82\'a0", "да あ"),
        (r"Is {\strike not }{\v never }{\deleted hardly }sad\v x\v0 .", "Is sad."),
        (r"{\pict\bin3 }}}ffd8}{\field{\*\fldinst LINK}{\fldrslt Calm}}", "Calm"),
        (
            r"{\fonttbl{\f1\fcharset2 Wingdings;}}{\pntext\f1\'b7\tab}one\par{\f1\'a8}Fear\par{\f1\'fe}Mania",
            "• one\n☐ Fear\n☒ Mania",
        ),
        (r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres25\ffdefres1}}}{\fldrslt}}Fear", "[x] Fear"),
        (
            r"a\par\trowd\cellx9\intbl Fear\cell No\cell\row\trowd\intbl Mania\cell Yes\cell mild\cell\row\pard b",
            "a\nFear: No\nMania: Yes; mild\nb",
        ),
    ] {
        assert_eq!(note(format!(r"{{\rtf1\ansi {rtf}}}")).text, text, "{rtf}");
    }
    assert_eq!(note(r"Added: {\rtf1 {\b Calm}}").text, "Added: \n\nCalm");
    let cut_off = read_file("", "a", r"{\rtf1 Wants to die. {\b Pl");
    assert_eq!((cut_off.items.len(), cut_off.rejections.len()), (1, 1));
}

#[test]
fn answers_in_tables_are_understood() {
    let table = "<table><tr><th>Item<th>Yes<th>No<tr><td>Insomnia<td>X<td><tr><td>Suicidal ideation<td><td>X</table>\
        <table><tr><td>Paranoia<td>No<td>asked twice<tr><td>Homicidal ideation?<td>Yes<td></table>";
    let found: Vec<_> =
        symptoms(events(&note(table).text)).iter().map(|it| format!("{} {}", it.concept, flags(it))).collect();
    assert_eq!(found, ["insomnia ", "suicidal_ideation n", "paranoia n", "homicidal_ideation "]);
}

#[test]
fn what_only_looks_like_markup_is_text() {
    for text in [
        "<S> Calm\n<O> Tidy",
        "Pulse <60 and >40",
        "<no change>  Calm",
        "{name} is calm.",
        "[x] Insomnia\n",
        "[]\nInsomnia",
        "Calm\nBHS--- seen\nMSH... too",
        "Calm\nMRN:\t7\tType:\tWard\n| MRN | Type |\n",
    ] {
        assert_eq!(note(text).text, text);
    }
}

#[test]
fn a_scan_in_markup_is_not_taken_for_an_empty_note() {
    for scan in ["<html><body><img src='page.png'></body></html>", r"{\rtf1{\pict\jpegblip ffd8}\par}"] {
        assert!(cause("", scan).contains("a scan"));
    }
}

#[test]
fn a_tick_stays_with_its_own_words() {
    for (rows, text) in [
        ("☐|Fear|☐|Mania / ☐|Guilt|☒|Anger", "☐ Fear\n☐ Mania\n☐ Guilt\n☒ Anger"),
        ("Fear|☐|Mania|☒", "Fear ☐\nMania ☒"),
        ("Fear|☐|Yes|☒|No / Mania|☒|Yes|☐|No", "Fear: ☐ Yes ☒ No\nMania: ☒ Yes ☐ No"),
        ("A|No|Yes / Fear|☒|☐ / B|Yes|No / Mania|X|", "A: No; Yes\nFear: No\nB: Yes; No\nMania: Yes"),
        ("Name|Doe|Ward 4 / Yes|No / Fear||X", "Name: Doe; Ward 4\nYes: No\nFear: No"),
        ("Suicidal ideation|Homicidal ideation / Yes|No", "Suicidal ideation: Yes\nHomicidal ideation: No"),
        ("<th>Mood<th>SI / Euthymic|Denied", "Mood: Euthymic\nSI: Denied"),
        ("<th>Suicide screen<th>Answer / Wish to die|No", "Suicide screen | Answer\nWish to die: No"),
        (
            "<th>Have you had thoughts of killing yourself lately?<th>Fear / Yes|No",
            "Have you had thoughts of killing yourself lately? Yes\nFear: No",
        ),
        ("Mood|Low / SI|Denied / Fear|No", "Mood: Low\nSI: Denied\nFear: No"),
        ("Risk|Suicide, with a plan / Fear|No", "Risk: Suicide, with a plan\nFear: No"),
        ("<th>Date<th>Fear<th>Mania / 1/2/30|No|Yes", "Date: 1/2/30\nFear: No\nMania: Yes"),
    ] {
        let html = format!("<table><tr><td>{}</table>", rows.replace(" / ", "<tr><td>").replace('|', "<td>"));
        assert_eq!(note(html.replace("<td><th>", "<th>")).text, text);
    }
}
