//! Prints what is read from each report given: `cargo run --example show -- unit.xml`.

use std::{env, fs, io, process::ExitCode};

use greenproof_formats::report;

fn main() -> io::Result<ExitCode> {
    let mut code = ExitCode::SUCCESS;
    for path in env::args().skip(1) {
        match report::read(&fs::read(&path)?) {
            Ok(report) => println!("{}", serde_json::to_string_pretty(&report)?),
            Err(error) => {
                eprintln!("{path}: {error}. {}", error.hint());
                code = ExitCode::FAILURE;
            }
        }
    }
    Ok(code)
}
