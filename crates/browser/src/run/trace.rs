//! Reads a page's errors out of a trace, so that a spec needs no code to gather them.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::Path,
};

use serde::Deserialize;

use crate::Problem;

const MOST_PROBLEMS: usize = 500;
const LARGEST_PART: u64 = 256 << 20;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
enum Event {
    Console {
        message_type: String,
        text: String,
        location: Location,
    },
    #[serde(rename = "event")]
    Page {
        method: String,
        params: Thrown<Thrown<Exception>>,
    },
    ResourceSnapshot {
        snapshot: Exchange,
    },
}

#[derive(Deserialize)]
struct Location {
    url: String,
}

#[derive(Deserialize)]
struct Thrown<T> {
    error: T,
}

#[derive(Deserialize)]
struct Exception {
    message: String,
    #[serde(default)]
    stack: String,
}

#[derive(Deserialize)]
struct Exchange {
    request: Request,
    response: Response,
}

#[derive(Deserialize)]
struct Request {
    method: String,
    url: String,
}

#[derive(Deserialize)]
struct Response {
    /// -1 without an answer.
    status: i32,
    #[serde(rename = "_failureText")]
    failure: Option<String>,
}

/// None of a trace that cannot be read: the test's own error still stands.
pub(super) fn problems(trace: &Path) -> Vec<Problem> {
    let archive = File::open(trace).ok().and_then(|file| zip::ZipArchive::new(file).ok());
    let Some(mut archive) = archive else { return Vec::new() };
    let mut problems = Vec::new();
    for index in 0..archive.len() {
        let Ok(part) = archive.by_index(index) else { continue };
        let name = part.enclosed_name().unwrap_or_default();
        if name.extension().is_some_and(|end| end == "trace" || end == "network") {
            let lines = BufReader::new(part.take(LARGEST_PART)).lines().map_while(Result::ok);
            let found = lines.filter_map(|line| problem(serde_json::from_str(&line).ok()?));
            problems.extend(found.take(MOST_PROBLEMS));
        }
    }
    problems
}

fn problem(event: Event) -> Option<Problem> {
    match event {
        Event::Console { message_type, text, location: Location { url } } => {
            let is_own = message_type == "error" && !text.starts_with("Failed to load resource");
            is_own.then_some(Problem::ConsoleError { text, url })
        }
        Event::Page { method, params } => {
            let Exception { message, stack } = params.error.error;
            (method == "pageError").then_some(Problem::Exception { message, stack })
        }
        Event::ResourceSnapshot {
            snapshot: Exchange { request: Request { method, url }, response },
        } => {
            let status = u16::try_from(response.status).ok().filter(|status| *status >= 400);
            let cause = response.failure.filter(|cause| cause != "net::ERR_ABORTED");
            (status.is_some() || cause.is_some()).then(|| Problem::FailedRequest {
                method,
                url,
                status,
                cause: cause.unwrap_or_default(),
            })
        }
    }
}
