//! The files that `greenproof init` writes. Each step leaves alone what is in place already.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use greenproof_api::{Client, Error, Result, exchange::CloneFacts};
use greenproof_core::run::CONFIG_FILE;
use jsonc_parser::{ParseOptions, cst::CstRootNode, json};
use serde::Serialize;

use crate::{
    Repository,
    config::Config,
    credentials::{self, Credentials, Settings},
    detect, file_error,
};

const MCP_FILE: &str = ".mcp.json";

/// What `init` did.
#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    pub written: Vec<String>,
    pub suites: Vec<String>,
    /// What the user has to do by hand.
    pub notes: Vec<String>,
}

/// The changes that a repository needs, found before anything is stored anywhere.
#[derive(Debug)]
pub struct Setup<'a> {
    repository: &'a Repository,
    credentials_file: PathBuf,
    /// What the repository's own credentials file holds.
    pub existing: Settings,
    files: Vec<(&'static str, String)>,
    outcome: Outcome,
}

impl<'a> Setup<'a> {
    pub fn prepare(repository: &'a Repository) -> Result<Self> {
        // All worktrees share the main one's, unless one has its own.
        let own = repository.root.join(credentials::FILE);
        let credentials_file =
            if own.exists() { own } else { repository.main_root().join(credentials::FILE) };
        let existing = credentials::read(&credentials_file)?;
        let mut setup = Self {
            repository,
            credentials_file,
            existing,
            files: Vec::new(),
            outcome: Outcome::default(),
        };
        setup.plan_config()?;
        setup.plan_registration()?;
        Ok(setup)
    }

    /// A name for a new workspace.
    pub fn project_name(&self) -> String {
        self.repository
            .main_root()
            .file_name()
            .map_or("project".into(), |name| name.to_string_lossy().into_owned())
    }

    pub async fn apply(
        mut self,
        credentials: &Credentials,
        client: &dyn Client,
    ) -> Result<Outcome> {
        self.ignore_credentials()?;
        self.save_credentials(credentials)?;
        for (name, text) in &self.files {
            let path = self.repository.root.join(name);
            fs::write(&path, text).map_err(file_error(&path))?;
            self.outcome.written.push((*name).to_owned());
        }
        if client.briefing().await?.policy.default_branch.is_none() {
            client
                .announce(CloneFacts {
                    default_branch: self.repository.default_branch()?,
                    ..CloneFacts::default()
                })
                .await?;
        }
        Ok(self.outcome)
    }

    fn plan_config(&mut self) -> Result<()> {
        match read_if_present(&self.repository.root.join(CONFIG_FILE))? {
            Some(bytes) => {
                self.outcome.suites =
                    Config::parse(&bytes)?.suites().map(|suite| suite.name.clone()).collect()
            }
            None => {
                let suggestion =
                    detect::suggest(&self.repository.root, &self.repository.working_files()?);
                (self.outcome.suites, self.outcome.notes) = (suggestion.suites, suggestion.notes);
                self.files.push((CONFIG_FILE, suggestion.toml));
            }
        }
        Ok(())
    }

    /// Adds the server and keeps all else, comments and layout too.
    fn plan_registration(&mut self) -> Result<()> {
        let text = crate::decode(
            &read_if_present(&self.repository.root.join(MCP_FILE))?.unwrap_or_default(),
        );
        let wrong = |cause: String| {
            Error::invalid(format!("{MCP_FILE} cannot be read: {cause}."))
                .hint("Correct it, and run `greenproof init` again.")
        };
        let root = CstRootNode::parse(&text, &ParseOptions::default())
            .map_err(|error| wrong(error.to_string()))?;
        let servers =
            root.object_value_or_create().and_then(|top| top.object_value_or_create("mcpServers"));
        let servers = servers.ok_or_else(|| wrong("`mcpServers` is not an object".into()))?;
        if servers.get("greenproof").is_none() {
            // All toolsets, since the client that made this file its own loads tools on demand.
            servers.append(
                "greenproof",
                json!({ "command": "greenproof", "args": ["mcp", "--toolsets", "all"] }),
            );
            self.files.push((MCP_FILE, format!("{}\n", root.to_string().trim_end())));
        }
        Ok(())
    }

    fn ignore_credentials(&mut self) -> Result<()> {
        let folder = self.credentials_file.parent().unwrap_or(&self.repository.root);
        let git = |args: &[&str]| {
            crate::git::Git::at(folder).args(args).args([credentials::FILE]).line_if_any()
        };
        if git(&["ls-files", "--error-unmatch"])?.is_some() {
            let message = format!(
                "{} is tracked by git, so a token in it would be committed.",
                credentials::FILE
            );
            return Err(Error::invalid(message)
                .hint(format!("Run `git rm --cached {}`.", credentials::FILE)));
        }
        if git(&["check-ignore", "--quiet"])?.is_some() {
            return Ok(());
        }
        // Another worktree's files are not ours to change, so there the rule goes where git keeps local ones.
        let path = match folder == self.repository.root {
            true => folder.join(".gitignore"),
            false => self.repository.common_dir.join("info/exclude"),
        };
        let mut rules = read_if_present(&path)?.unwrap_or_default();
        if !rules.is_empty() && !rules.ends_with(b"\n") {
            rules.push(b'\n');
        }
        rules.extend(format!("{}\n", credentials::FILE).bytes());
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, rules))
            .map_err(file_error(&path))?;
        self.outcome
            .written
            .push(path.strip_prefix(&self.repository.root).unwrap_or(&path).display().to_string());
        Ok(())
    }

    fn save_credentials(&mut self, Credentials { token, url }: &Credentials) -> Result<()> {
        let old_url = self.existing.url.as_deref().unwrap_or(credentials::LOCAL);
        if self.existing.token.as_ref() == Some(token) && old_url == url {
            return Ok(());
        }
        let path = &self.credentials_file;
        let old = crate::decode(&read_if_present(path)?.unwrap_or_default());
        let ours = |line: &&str| {
            [credentials::TOKEN, credentials::URL].iter().any(|key| line.contains(key))
        };
        let kept: String =
            old.lines().filter(|line| !ours(line)).flat_map(|line| [line, "\n"]).collect();
        let text = format!("{kept}{}={token}\n{}={url}\n", credentials::TOKEN, credentials::URL);
        // A temporary file is made with mode 600, so the token is never readable by others.
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
            file.write_all(text.as_bytes())?;
            file.persist(path)?.sync_all()
        };
        write().map_err(file_error(path))?;
        self.outcome.written.push(credentials::FILE.to_owned());
        Ok(())
    }
}

fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        bytes => bytes.map(Some).map_err(file_error(path)),
    }
}
