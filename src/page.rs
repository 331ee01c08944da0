//! The frame of every HTML report. All text goes through `maud`, which escapes it.

use chrono::{DateTime, Utc};
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// A page with no script, which the browser is told may load nothing.
pub(crate) fn page(title: &str, own_style: &'static str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; style-src 'unsafe-inline'; img-src data:";
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) (PreEscaped(own_style)) }
            }
            body { main { (body) } }
        }
    };
    page.into_string() + "\n"
}

pub(crate) fn day(time: DateTime<Utc>) -> String {
    time.format("%-d %b %Y").to_string()
}

pub(crate) fn minute(time: Option<DateTime<Utc>>) -> String {
    time.map_or("no date".into(), |time| time.format("%-d %b %Y, %H:%M").to_string())
}
