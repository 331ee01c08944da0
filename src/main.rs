//! The `notepulse` program.

mod cli;

fn main() -> std::process::ExitCode {
    // First of all, while there is no other thread.
    notepulse::model::disable_telemetry();
    cli::main()
}
