//! The commands, a file each, and what they share.

mod annotate;
mod convert;
mod demo;
mod evaluate;
mod export;
mod fit;
mod flags;
mod http;
mod inputs;
mod logging;
mod risk;
mod run;
mod schema;
mod send;
mod service;
mod setup;
mod split;

use std::io;
use std::process::ExitCode;

use clap::Parser;

/// Finds psychiatric symptoms in clinical notes, scores readmission risk, and raises alerts.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit status: 0; 1 if any input was rejected; 2 for a wrong call, configuration or \
    installation; 3 if Kafka, the device or the output failed."
)]
enum Command {
    /// Streams a fictional ward through an in-process broker, shows its alerts, and writes its report
    Demo(demo::Demo),
    /// Runs the service: notes from Kafka in; events, risks and alerts out
    Run(run::Run),
    /// Writes the events of files, folders or standard input as JSON Lines
    Annotate(annotate::Annotate),
    /// Writes the risks and alerts that follow from the events of `annotate`
    Risk(risk::Risk),
    /// Puts the notes of files on the notes topic
    Send(send::Send),
    /// Measures accuracy on labelled notes
    Evaluate(evaluate::Evaluate),
    /// Writes events in another form
    Export(export::Export),
    /// Fits a model to your own data
    #[command(subcommand)]
    Fit(fit::Fit),
    /// Writes labelled notes of any format as JSON Lines
    Convert(convert::Convert),
    /// Installs ONNX Runtime
    Setup(setup::Setup),
    /// Writes the sections and sentences of notes, to try rules on them
    Split(split::Split),
    /// Prints the JSON Schema of the events
    Schema,
}

/// How many inputs a command had to reject.
type Rejected = usize;

pub fn main() -> ExitCode {
    let command = Command::parse();
    logging::start(if matches!(command, Command::Demo(_)) { "warn" } else { "info" });
    let result = match command {
        Command::Demo(demo) => demo.execute().map(|()| 0),
        Command::Run(run) => run.execute().map(|()| 0),
        Command::Annotate(annotate) => annotate.execute(),
        Command::Risk(risk) => risk.execute(),
        Command::Send(send) => send.execute(),
        Command::Evaluate(evaluate) => evaluate.execute(),
        Command::Export(export) => export.execute(),
        Command::Fit(fit) => fit.execute(),
        Command::Convert(convert) => convert.execute(),
        Command::Setup(setup) => setup.execute().map(|()| 0),
        Command::Split(split) => split.execute(),
        Command::Schema => schema::execute().map(|()| 0),
    };
    match result {
        Ok(rejected) => ExitCode::from(u8::from(rejected > 0)),
        // The reader has all that it wants, as with `| head`.
        Err(error) if error.downcast_ref::<io::Error>().is_some_and(|e| e.kind() == io::ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            let is_set_up_wrong =
                matches!(error.downcast_ref(), Some(notepulse::Error::Config(_) | notepulse::Error::Runtime(_)));
            ExitCode::from(if is_set_up_wrong { 2 } else { 3 })
        }
    }
}
