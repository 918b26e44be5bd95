//! Finds the token and the URL that it goes with.

use std::{
    collections::HashMap,
    fmt, fs, io,
    path::{Path, PathBuf},
};

use greenproof_api::{ErrorCode, Result};

use crate::{Repository, file_error};

pub const FILE: &str = ".env.greenproof";
/// The URL of the workspaces in this machine's own database.
pub const LOCAL: &str = "local";
pub(crate) const TOKEN: &str = "GREENPROOF_TOKEN";
pub(crate) const URL: &str = "GREENPROOF_URL";

/// What one source says.
#[derive(Clone, Default)]
pub struct Settings {
    pub token: Option<String>,
    pub url: Option<String>,
}

#[derive(Clone)]
pub struct Credentials {
    pub token: String,
    pub url: String,
}

impl Credentials {
    pub fn is_local(&self) -> bool {
        self.url.trim().eq_ignore_ascii_case(LOCAL)
    }
}

/// The first token wins: from `flags`, `.env.greenproof`, the environment, or `.env`.
/// A URL from a file goes only with that file's token, so a checked-out file cannot redirect yours.
pub fn resolve(flags: &Settings, folder: &Path) -> Result<Credentials> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
    let environment = Settings { token: variable(TOKEN), url: variable(URL) };

    let mut source = flags.clone();
    if source.token.is_none() {
        source = nearest(FILE, folder)?;
    }
    if source.token.is_none() {
        source = environment.clone();
    }
    if source.token.is_none() {
        source = nearest(".env", folder)?;
    }
    let Some(token) = source.token else {
        return Err(ErrorCode::Unauthorized
            .because("No Greenproof token was found.")
            .hint("Run `greenproof init` in your git repository, or set GREENPROOF_TOKEN."));
    };
    let url = flags.url.clone().or(source.url).or(environment.url);
    Ok(Credentials { token: token.trim().to_owned(), url: url.unwrap_or_else(|| LOCAL.to_owned()) })
}

/// Reads the file of that name in the folder, in a parent, or in the main worktree.
fn nearest(name: &str, folder: &Path) -> Result<Settings> {
    let beside = |folder: &Path| Some(folder.join(name)).filter(|path| path.is_file());
    let in_main_worktree = || beside(Repository::discover(folder).ok()?.main_root());
    let path: Option<PathBuf> = folder.ancestors().find_map(beside).or_else(in_main_worktree);
    path.map_or(Ok(Settings::default()), |path| read(&path))
}

/// Nothing, for a file that is missing.
pub(crate) fn read(path: &Path) -> Result<Settings> {
    let text = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Settings::default()),
        bytes => crate::decode(&bytes.map_err(file_error(path))?),
    };
    // Lines are read singly, so that one for another program cannot spoil ours. An error is not
    // shown, since it would quote its line.
    let lines = text
        .split(['\n', '\r'])
        .flat_map(|line| dotenvy::from_read_iter(line.as_bytes()).flatten());
    let mut values: HashMap<_, _> = lines.filter(|(_, value)| !value.is_empty()).collect();
    let settings = Settings { token: values.remove(TOKEN), url: values.remove(URL) };
    let holds_a_token = |line: &str| line.contains("grn_") && !line.trim_start().starts_with('#');
    if settings.token.is_none() && path.ends_with(FILE) && text.lines().any(holds_a_token) {
        let message = format!("{} has no line that reads {TOKEN}=….", path.display());
        return Err(ErrorCode::Unauthorized
            .because(message)
            .hint("Correct the line that holds the token."));
    }
    Ok(settings)
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings").finish_non_exhaustive()
    }
}
