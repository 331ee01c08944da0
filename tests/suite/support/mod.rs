pub mod broker;
pub mod registry;
pub mod service;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use notepulse::event::{Summary, Symptom};
use notepulse::intake::{Content, Intake, Item, Rejection};
use notepulse::labels::{Experiencer, Status, Temporality};
use notepulse::model::{Device, Package};
use notepulse::rules::Rules;
use notepulse::text::Splitter;
use notepulse::{Event, Extractor, Note, Options};
use serde_json::{Value, json};

pub static RUNTIME: LazyLock<PathBuf> = LazyLock::new(|| Package::Cpu.install().unwrap());
pub static SPLITTER: LazyLock<Splitter> = LazyLock::new(|| Splitter::new(&Rules::load(None).unwrap()));

/// What the default settings make of a record that need not name its patient.
pub fn read_json(json: impl AsRef<[u8]>) -> Result<Item, Rejection> {
    static INTAKE: LazyLock<Intake> = LazyLock::new(|| Intake::new(&Default::default()).unwrap());
    INTAKE.read(&Content::Json(json.as_ref().to_vec()), "").into_result().map(|mut items| items.remove(0))
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn extractor(rules: Option<&Path>) -> notepulse::Result<Extractor> {
    LazyLock::force(&RUNTIME);
    let mut options = Options::default();
    (options.device, options.rules) = (Device::Cpu, rules.map(Path::to_owned));
    Extractor::new(&options)
}

pub fn events_of(note: &Note) -> Vec<Event> {
    static EXTRACTOR: LazyLock<Mutex<Extractor>> = LazyLock::new(|| Mutex::new(extractor(None).unwrap()));
    EXTRACTOR.lock().unwrap().extract(note).unwrap()
}

pub fn events(text: &str) -> Vec<Event> {
    events_of(&Note::new("n", "p", text))
}

pub fn symptoms(events: Vec<Event>) -> Vec<Symptom> {
    events
        .into_iter()
        .filter_map(|event| if let Event::Symptom(symptom) = event { Some(symptom) } else { None })
        .collect()
}

/// A mention's attributes as the flags of the corpus markup.
pub fn flags(symptom: &Symptom) -> String {
    let flags = [
        ('n', symptom.status == Status::Absent),
        ('u', symptom.status == Status::Possible),
        ('c', symptom.status == Status::Hypothetical),
        ('h', symptom.temporality == Temporality::Past),
        ('o', symptom.experiencer == Experiencer::Other),
    ];
    flags.into_iter().filter_map(|(flag, is_set)| is_set.then_some(flag)).collect()
}

pub fn summary(events: &[Event]) -> &Summary {
    let Some(Event::Summary(summary)) = events.last() else { panic!("the last event is no summary") };
    summary
}

/// The binary, with none of the developer's settings.
pub fn notepulse(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_notepulse"));
    command.args(arguments).env_clear().env("ORT_DYLIB_PATH", &*RUNTIME);
    command
}

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn json(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn assert_fails(&self, status: i32, message: &str) {
        assert!(self.status == status && self.stderr.contains(message), "status {}: {}", self.status, self.stderr);
    }
}

pub fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
    std::thread::spawn(move || stdin.write_all(&input));
    let output = child.wait_with_output().unwrap();
    let (stdout, stderr) = (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    Ran { status: output.status.code().unwrap_or_else(|| panic!("killed by a signal: {stderr}")), stdout, stderr }
}

pub fn folder_with(files: &[(&str, &[u8])]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    folder
}

/// `count` different notes of 37 patients, as JSON Lines. The text is cut from the training corpus, which
/// does for tests of delivery, not for tests of accuracy.
pub fn sample_notes(count: usize) -> String {
    let corpus = std::fs::read_to_string(project("onnx/train/corpus/typed.notes")).unwrap();
    let plain = regex::Regex::new(r"\{|\|[^{}]*\}| ## .*|=== .*").unwrap().replace_all(&corpus, "");
    let lines: Vec<&str> = plain.lines().collect();
    let note = |index: usize| {
        let text = lines[index * 3 % (lines.len() - 30)..][..4 + index % 20].join("\n");
        let (id, patient) = (format!("n{index}"), format!("p{}", index % 37));
        format!("{}\n", json!({"note_id": id, "patient_id": patient, "time": "2030-01-01T00:00:00Z", "text": text}))
    };
    (0..count).map(note).collect()
}

/// Waits for a condition. The limit only keeps a failing test from hanging.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(240), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn signal(name: &str, process: impl ToString) {
    let status = Command::new("sh").args(["-c", r#"kill -s "$0" -- "$1""#, name, &process.to_string()]).status();
    assert!(status.unwrap().success());
}
