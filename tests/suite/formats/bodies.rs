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
