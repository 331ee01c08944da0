//! Every format, through the library's intake. All messages here are made up.

mod avro;
mod bodies;
mod cda;
mod fhir;
mod files;
mod hl7;
mod json;
mod limits;
mod round_trip;
mod tables;
mod times;
pub mod wrappers;

use base64::prelude::{BASE64_STANDARD, Engine};
use notepulse::intake::{Intake, Item, Options, Outcome};
use notepulse::{News, Note};
use serde_json::json;

use crate::support::folder_with;

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

pub fn intake(settings: &str) -> Intake {
    Intake::new(&toml::from_str::<Options>(settings).unwrap()).unwrap()
}

/// All that a file gives, with the line in front of each cause.
pub fn read_file(settings: &str, name: &str, content: impl AsRef<[u8]>) -> Outcome<Item> {
    let (folder, intake) = (folder_with(&[(name, content.as_ref())]), intake(settings));
    let mut all = Outcome::default();
    for input in notepulse::intake::files::read(&folder.path().join(name), intake.options()) {
        let mut read = input.read(&intake);
        let line = input.origin.rsplit_once(':').map_or("-", |(_, line)| line);
        read.rejections.iter_mut().for_each(|rejection| rejection.detail = format!("{line}: {rejection}"));
        all.items.extend(read.items);
        all.skips.extend(read.skips);
        all.rejections.extend(read.rejections);
    }
    all
}

/// A line for each item, skip and rejection.
pub fn described(outcome: Outcome<Item>) -> Vec<String> {
    let items = outcome.items.into_iter().map(|item| match item {
        Item::Note(note) => {
            let name = format!("{} {}", note.patient_id.as_deref().unwrap_or("-"), note.note_id);
            let replaces = note.replaces.map(|id| format!(" replaces {id}")).unwrap_or_default();
            if note.retracted { format!("{name} retracted") } else { format!("{name}{replaces}: {}", note.text) }
        }
        Item::Update(update) => match update.news {
            News::Encounter(id, visit) => format!("{} {id} {}", update.patient_id, json!(visit)),
            News::MergeInto(into) => format!("{} into {into}", update.patient_id),
            News::Death { retracted } => format!("{} {}", update.patient_id, if retracted { "lives" } else { "died" }),
            _ => format!("{} erased", update.patient_id),
        },
    });
    let skips = outcome.skips.into_iter().map(|skip| skip.code().to_owned());
    items
        .chain(skips)
        .chain(outcome.rejections.into_iter().map(|rejection| rejection.reason.code().to_owned()))
        .collect()
}

/// What a record gives, which must be what a file of the same bytes gives.
#[track_caller]
pub fn read_with(settings: &str, content: impl AsRef<[u8]>) -> Vec<String> {
    let (record, file) =
        (intake(settings).read_record(None, Some(content.as_ref())), read_file(settings, "a", &content));
    assert!(record.items == file.items && record.skips == file.skips, "{:?}\n{:?}", described(record), described(file));
    assert_eq!(record.rejections.first().map(|first| first.reason), file.rejections.first().map(|first| first.reason));
    described(file)
}

#[track_caller]
pub fn read(content: impl AsRef<[u8]>) -> Vec<String> {
    read_with("", content)
}

/// The one note that a file gives.
#[track_caller]
pub fn note_with(settings: &str, content: impl AsRef<[u8]>) -> Note {
    match &read_file(settings, "a", content).into_result().unwrap()[..] {
        [Item::Note(note)] => note.clone(),
        items => panic!("{:?}", described(items.to_vec().into())),
    }
}

#[track_caller]
pub fn note(content: impl AsRef<[u8]>) -> Note {
    note_with("", content)
}

/// The one cause for which a file is rejected.
#[track_caller]
pub fn cause(settings: &str, content: impl AsRef<[u8]>) -> String {
    let mut rejections = read_file(settings, "a", content).rejections;
    assert_eq!(rejections.len(), 1, "{rejections:?}");
    rejections.remove(0).detail
}

pub fn utc(time: Option<chrono::DateTime<chrono::Utc>>) -> String {
    time.map_or("none".into(), |time| time.format("%F %T%.f").to_string())
}

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

pub fn windows_1252(text: &str) -> Vec<u8> {
    encoding_rs::WINDOWS_1252.encode(text).0.into_owned()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    std::io::Write::write_all(&mut packer, bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}
