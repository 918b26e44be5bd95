//! TestLink's methods, with types, and without its many ways of saying "nothing".

mod cases;
mod lists;
mod write;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock},
    time::Instant,
};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

pub use self::{
    cases::Locator,
    lists::PlanNames,
    write::{Report, Target, Write},
};
use crate::{
    Code, Error, Id, Result, Settings,
    case::View,
    demo::Site,
    wire::{self, Http, Transport},
};

/// TestLink is one PHP process a request, often on a small machine.
pub const SIDE_BY_SIDE: usize = 4;

const NO_SUCH_METHOD: i64 = -32601;
const NOT_IN_PLAN: i64 = 3030;

/// Opens nothing until the first call.
pub struct TestLink {
    pub settings: Settings,
    transport: OnceLock<Result<Arc<dyn Transport>>>,
    turns: Semaphore,
    redacts: bool,
    revealed: Mutex<HashMap<Id, Revealed>>,
}

/// When a project's custom fields were looked for, and their names.
type Revealed = (Instant, Option<Vec<String>>);

impl TestLink {
    pub fn new(settings: Settings) -> Self {
        let turns = Semaphore::new(SIDE_BY_SIDE);
        Self {
            settings,
            transport: OnceLock::new(),
            turns,
            redacts: false,
            revealed: Mutex::default(),
        }
    }

    pub fn over(transport: Arc<dyn Transport>, settings: Settings) -> Self {
        Self { transport: OnceLock::from(Ok(transport)), ..Self::new(settings) }
    }

    /// Tells this server from others, and holds no secret.
    pub fn address(&self) -> String {
        match wire::endpoint(&self.settings) {
            _ if self.settings.demo => "demo".into(),
            Ok(url) => format!("{}{}", url.origin().ascii_serialization(), url.path()),
            Err(_) => String::new(),
        }
    }

    pub fn view(&self) -> View {
        View { words: self.settings.demo, html: false }
    }

    /// The same server, with the key taken out of all that is read. It is for what is stored or
    /// shown, and not for edits, which would write the gap back.
    pub(crate) fn redacting(&self) -> Self {
        let transport = OnceLock::from(self.transport());
        Self { transport, redacts: true, ..Self::new(self.settings.clone()) }
    }

    fn transport(&self) -> Result<Arc<dyn Transport>> {
        let transport = self.transport.get_or_init(|| match self.settings.demo {
            true => Ok(Arc::new(Mutex::new(Site::demo()))),
            false => Ok(Arc::new(Http::new(&self.settings)?)),
        });
        transport.clone().map_err(Error::without_effect)
    }

    /// Sends one request, once.
    async fn call(&self, method: &str, mut parameters: Value) -> Result<Value> {
        let transport = self.transport()?;
        parameters["devKey"] = json!(self.settings.key.as_deref().unwrap_or_default());
        let _turn = self.turns.acquire().await;
        let body = transport.post(wire::write_call(&format!("tl.{method}"), &parameters)).await;
        let mut answer = body.and_then(|body| wire::read_answer(&body)).map_err(|mut error| {
            self.settings.redact_text(&mut error.message);
            shorten(&mut error.message);
            error
        })?;
        if self.redacts {
            self.settings.redact(&mut answer);
        }
        Ok(answer)
    }

    async fn read(&self, method: &str, parameters: Value) -> Result<Value> {
        match self.call(method, parameters.clone()).await {
            // PHP prints such notices while it compiles a file, and then keeps the file compiled.
            Err(error) if error.reason() == Some("php_notice") => {
                self.call(method, parameters).await
            }
            answer => answer,
        }
    }

    async fn list<T: DeserializeOwned>(&self, method: &str, parameters: Value) -> Result<Vec<T>> {
        listed(self.read(method, parameters).await?)
    }
}

/// Takes out the middle of a long message, since its end says what to do.
fn shorten(message: &mut String) {
    if message.len() > 600 {
        let [from, to] = [450, message.len() - 100].map(|at| message.floor_char_boundary(at));
        message.replace_range(from..to, " … ");
    }
}

/// The rows of an array, of a struct keyed by id or name, of a bare row, or of `""`.
pub(crate) fn listed<T: DeserializeOwned>(answer: Value) -> Result<Vec<T>> {
    match answer {
        Value::Array(rows) => rows.into_iter().map(typed).collect(),
        Value::Object(row) if row.get("id").is_some_and(|id| !id.is_object()) => {
            Ok(vec![typed(row.into())?])
        }
        Value::Object(rows) => rows.into_values().map(typed).collect(),
        nothing if nothing == "" || nothing.is_null() => Ok(Vec::new()),
        _ => Err(unexpected("it is not a list")),
    }
}

fn typed<T: DeserializeOwned>(row: Value) -> Result<T> {
    // serde's own message would quote the value.
    serde_path_to_error::deserialize(row).map_err(|error| match error.path().to_string().as_str() {
        "." => unexpected("a row lacks a field"),
        field => unexpected(&format!("`{field}` is of another type")),
    })
}

fn unexpected(cause: &str) -> Error {
    Code::UnsupportedResponse.because(format!("The answer is not TestLink 1.9.20's: {cause}."))
}

/// For the refusals that only mean "there is none".
fn or_none<T: Default>(answer: Result<T>, number: i64) -> Result<T> {
    match answer {
        Err(error) if error.fault_code() == Some(number) => Ok(T::default()),
        answer => answer,
    }
}
