//! The `TESTLINK_*` settings.

use std::{
    collections::HashMap,
    env, fs,
    ops::RangeInclusive,
    path::{Path, PathBuf},
    time::Duration,
};

/// It has no `Debug`, since it holds the key.
#[derive(Clone)]
pub struct Settings {
    pub url: Option<String>,
    pub key: Option<String>,
    pub demo: bool,
    pub write_enabled: bool,
    pub timeout: Duration,
    pub max_response_bytes: u64,
    pub ledger: PathBuf,
    pub extra_certificates: Option<PathBuf>,
    /// The custom fields to read, besides those that a plan reveals.
    pub custom_fields: Vec<String>,
    /// Names each setting that was not understood.
    pub warnings: Vec<String>,
}

impl Settings {
    /// From the environment and, for what that lacks, from `.env` in the folder.
    pub fn load(folder: &Path) -> Self {
        let bytes = fs::read(folder.join(".env")).unwrap_or_default();
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        // Singly, so that a line for another program cannot spoil ours. dotenvy would fill `$NAME`
        // from the environment, by which a checked-out file could send any secret away.
        let lines = text.split(['\n', '\r']).filter(|line| !line.contains('$'));
        let file: HashMap<_, _> =
            lines.flat_map(|line| dotenvy::from_read_iter(line.as_bytes()).flatten()).collect();
        Self::from_variables(|name| env::var(name).ok().or_else(|| file.get(name).cloned()))
    }

    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let text = |name: &str| {
            variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let is_on = |name| text(name).is_some_and(|v| v == "1" || v.eq_ignore_ascii_case("true"));
        let mut warnings = Vec::new();
        let mut number = |name, range: RangeInclusive<u64>, default| {
            let Some(given) = text(name) else { return default };
            given.parse().ok().filter(|number| range.contains(number)).unwrap_or_else(|| {
                let (least, most) = range.into_inner();
                warnings.push(format!("{name} is not from {least} to {most}: {default} is used."));
                default
            })
        };
        let in_home = || {
            env::home_dir().unwrap_or_default().join(".local/state/testlink-mcp/operations.jsonl")
        };
        let fields = text("TESTLINK_CUSTOM_FIELDS").unwrap_or_default();
        let fields = fields.split(',').map(str::trim).filter(|name| !name.is_empty());
        let timeout = number("TESTLINK_REQUEST_TIMEOUT_MS", 100..=300_000, 30_000);
        Self {
            url: text("TESTLINK_URL"),
            key: text("TESTLINK_DEV_KEY"),
            demo: is_on("TESTLINK_DEMO_MODE"),
            write_enabled: is_on("TESTLINK_WRITE_ENABLED"),
            timeout: Duration::from_millis(timeout),
            max_response_bytes: number("TESTLINK_MAX_RESPONSE_BYTES", 1024..=50 << 20, 5 << 20),
            ledger: text("TESTLINK_LEDGER_PATH").map_or_else(in_home, PathBuf::from),
            extra_certificates: text("NODE_EXTRA_CA_CERTS").map(PathBuf::from),
            custom_fields: fields.map(String::from).collect(),
            warnings,
        }
    }

    pub const HINT: &str = "Set TESTLINK_URL and TESTLINK_DEV_KEY, or TESTLINK_DEMO_MODE=true.";

    pub fn is_configured(&self) -> bool {
        self.demo || (self.url.is_some() && self.key.is_some())
    }

    /// Takes the key out of every text in the value, wherever TestLink or a user has put it.
    pub(crate) fn redact(&self, value: &mut serde_json::Value) {
        match value {
            serde_json::Value::String(text) => self.redact_text(text),
            serde_json::Value::Array(items) => items.iter_mut().for_each(|item| self.redact(item)),
            serde_json::Value::Object(fields) => fields.values_mut().for_each(|v| self.redact(v)),
            _ => {}
        }
    }

    pub(crate) fn redact_text(&self, text: &mut String) {
        // A key has 32 characters. A very short one is a placeholder, and would match ordinary words.
        if let Some(key) = self.key.as_ref().filter(|key| key.len() >= 8 && text.contains(*key)) {
            *text = text.replace(key, "[REDACTED]");
        }
    }
}
