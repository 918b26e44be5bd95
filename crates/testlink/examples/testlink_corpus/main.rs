//! Checks the codec, the client and the stand-in against exchanges with a real TestLink:
//! `cargo run --example testlink_corpus -- <folder>`.

mod answers;
mod client;
mod prepare;
mod stand_in;

use std::{env, error::Error, fmt::Debug, fs, path::Path, process::ExitCode};

/// One row of the folder's README, with its two files.
#[derive(Clone)]
struct Exchange {
    number: u32,
    name: String,
    server: String,
    /// The README's words for the response.
    answer: String,
    request: String,
    response: Vec<u8>,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<ExitCode, Box<dyn Error>> {
    let folder = env::args().nth(1).ok_or("give the folder of exchanges as the argument")?;
    let (folder, mut exchanges) = (Path::new(&folder), Vec::new());
    for line in fs::read_to_string(folder.join("README.md"))?.lines() {
        let cells = Vec::from_iter(line.split('|').map(str::trim));
        let ["", name, server, _, _, _, answer, ..] = cells[..] else { continue };
        let Some(number) = name.get(..3).and_then(|digits| digits.parse().ok()) else { continue };
        exchanges.push(Exchange {
            number,
            name: name.into(),
            server: server.into(),
            answer: answer.into(),
            request: fs::read_to_string(folder.join(format!("{name}.request.xml")))?,
            response: fs::read(folder.join(format!("{name}.response.xml")))?,
        });
    }
    let files = fs::read_dir(folder)?.count();
    let mut tally = Tally::default();
    tally.compare("the files besides the README", exchanges.len() * 2, files - 1);
    answers::check(folder, &exchanges, &mut tally)?;
    tally.tell("responses");
    client::check(&exchanges, &mut tally).await;
    tally.tell("the client");
    stand_in::check(&exchanges, &mut tally);
    tally.tell("the stand-in");
    Ok(if tally.has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

#[derive(Default)]
struct Tally {
    passed: usize,
    has_failed: bool,
}

impl Tally {
    fn compare<T: PartialEq + Debug>(&mut self, what: &str, wanted: T, got: T) {
        if wanted == got {
            self.passed += 1;
        } else {
            println!("{what}: wanted {wanted:?}, got {got:?}");
            self.has_failed = true;
        }
    }

    fn tell(&mut self, part: &str) {
        println!("{part}: {} passed", std::mem::take(&mut self.passed));
    }
}
