//! The file in which git hands a commit message to `commit-msg`.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use greenproof_api::Result;

use crate::{Repository, file_error, git::Git};

const SCISSORS: &[u8] = b" ------------------------ >8 ------------------------";

#[derive(Debug, Clone)]
pub struct Message {
    repository: Repository,
    file: PathBuf,
    /// As git will store it, without comments and the diff of `--verbose`.
    pub(super) text: Vec<u8>,
}

impl Message {
    pub fn read(repository: &Repository, file: &Path) -> Result<Self> {
        let whole = fs::read(file).map_err(file_error(file))?;
        let lines = whole.split_inclusive(|&byte| byte == b'\n');
        let above = lines.take_while(|line| !line.trim_ascii_end().ends_with(SCISSORS));
        let strip = git(repository).args(["stripspace", "--strip-comments"]);
        let text = strip.input(above.collect::<Vec<_>>().concat()).run()?;
        let file = std::path::absolute(file).map_err(file_error(file))?;
        Ok(Self { repository: repository.clone(), file, text })
    }

    /// Whether it has words, and no `Spec-Ref:` line. An empty one has to stay empty: that is how
    /// a commit is called off.
    pub fn wants_trailer(&self) -> bool {
        !self.text.is_empty() && self.refs().is_empty()
    }

    pub(super) fn refs(&self) -> Vec<greenproof_core::id::SpecRef> {
        greenproof_core::git::spec_refs(&String::from_utf8_lossy(&self.text))
    }

    pub fn add_trailer(&self, line: &str) -> Result<()> {
        let mut whole = fs::read(&self.file).map_err(file_error(&self.file))?;
        if !whole.ends_with(b"\n") {
            whole.push(b'\n');
        }
        let add = ["interpret-trailers", "--no-divider", "--if-missing=add", "--if-exists=add"];
        let added = git(&self.repository).args(add).args(["--trailer", line]).input(whole).run()?;
        fs::write(&self.file, added).map_err(file_error(&self.file))
    }
}

/// Where no editor was opened, git keeps the lines that look like comments, as in `#12 Fix it`.
fn git(repository: &Repository) -> Git {
    match env::var("GIT_EDITOR").as_deref() {
        Ok(":") => repository.git(["-c", "core.commentChar=\u{1}"]),
        _ => repository.git([]),
    }
}
