//! ONNX Runtime, devices and bundles, through the binary.

use std::fs;

use crate::support::{folder_with, notepulse, project, run};

#[test]
fn cuda_fails_loudly_and_auto_says_why_it_took_the_cpu() {
    let cuda = run(&mut notepulse(&["annotate", "--device", "cuda"]), "Calm.");
    cuda.assert_fails(2, "CUDA can't be used");
    assert_eq!(cuda.stdout, "");
    run(&mut notepulse(&["annotate"]), "Calm.").assert_fails(0, "running on cpu: CUDA can't be used");
}

#[test]
fn a_missing_or_broken_runtime_is_an_error_and_run_downloads_nothing() {
    let home = folder_with(&[("broken.so", b"not a library")]);
    for library in ["gone.so", "broken.so"] {
        let ran = run(notepulse(&["annotate"]).env("ORT_DYLIB_PATH", home.path().join(library)), "Calm.");
        ran.assert_fails(2, "cannot load ONNX Runtime from");
    }
    let mut service = notepulse(&["run", "--brokers", "127.0.0.1:1", "--listen", "127.0.0.1:0"]);
    run(service.env_remove("ORT_DYLIB_PATH").env("HOME", home.path()), "").assert_fails(2, "run `notepulse setup`");
    assert_eq!(home.path().read_dir().unwrap().count(), 1);
}

#[test]
fn setup_without_python_says_what_it_needs() {
    let home = tempfile::tempdir().unwrap();
    run(notepulse(&["setup"]).env("HOME", home.path()).env("PATH", home.path()), "")
        .assert_fails(2, "python3 with pip");
}

#[test]
fn telemetry_is_off_before_the_runtime_is_loaded() {
    let source = br#"#include <stdio.h>
        #include <stdlib.h>
        __attribute__((constructor)) void report(void) { fprintf(stderr, "switch=%s\n", getenv("ORT_DISABLE_TELEMETRY")); }"#;
    let folder = folder_with(&[("spy.c", source)]);
    let mut compile = std::process::Command::new("cc");
    assert_eq!(
        run(compile.args(["-shared", "-fPIC", "-o", "spy.so", "spy.c"]).current_dir(folder.path()), "").status,
        0
    );
    let mut annotate = notepulse(&["annotate"]);
    annotate.current_dir(folder.path()).env("ORT_DYLIB_PATH", "spy.so").env("ORT_DISABLE_TELEMETRY", "0");
    run(&mut annotate, "Calm.").assert_fails(2, "switch=1");
}

#[test]
fn a_bundle_in_a_folder_works_until_it_is_damaged() {
    let folder = tempfile::tempdir().unwrap();
    for entry in project("onnx/bundle").read_dir().unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
    }
    let annotate = || run(notepulse(&["annotate", "--model"]).arg(folder.path()), "Reports insomnia.");
    assert_eq!(annotate().stdout, run(&mut notepulse(&["annotate"]), "Reports insomnia.").stdout);

    let manifest = fs::read_to_string(folder.path().join("manifest.json")).unwrap();
    for (old, new, message) in [
        ("\"format\": 1", "\"format\": 2", "its format is 2"),
        ("\"anhedonia\",", "", "do not fit the labels"),
        ("\"cpu.onnx\": \"", "\"cpu.onnx\": \"0", "cpu.onnx does not match its checksum"),
    ] {
        fs::write(folder.path().join("manifest.json"), manifest.replace(old, new)).unwrap();
        annotate().assert_fails(2, message);
    }
}
