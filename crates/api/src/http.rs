//! What the server and its client agree on: headers, statuses and limits.

use greenproof_core::remote::without_credentials;

use crate::{
    Context, Error, ErrorCode, Operation, Result,
    ops::{ImportCases, ImportRun},
};

const MIB: usize = 1 << 20;
/// An MCP message, and the arguments of a call.
pub const MAX_MESSAGE: usize = 4 * MIB;
pub const MAX_ARTIFACT: usize = 100 * MIB;
pub const MAX_REPORT: usize = 256 * MIB;
/// The largest report can double when its results are written as JSON.
pub const MAX_EVIDENCE: usize = 2 * MAX_REPORT;
const MAX_HEADER: usize = 500;

pub const SPACE: &str = "x-greenproof-space";
pub const REMOTE: &str = "x-greenproof-remote";
pub const BRANCH: &str = "x-greenproof-branch";
pub const COMMIT: &str = "x-greenproof-commit";
pub const TREE: &str = "x-greenproof-tree";
pub const CLONE: &str = "x-greenproof-clone";
pub const WORKTREE: &str = "x-greenproof-worktree";
pub const RUN: &str = "x-greenproof-run";
pub const AGENT: &str = "x-greenproof-agent";

/// How many bytes the arguments of an operation may take, in `greenproof call` and over HTTP.
pub fn limit_of(operation: &str) -> usize {
    match operation {
        _ if operation == ImportRun::INFO.name => MAX_REPORT,
        // A file of that size in base64, and the other arguments.
        _ if operation == ImportCases::INFO.name => MAX_REPORT / 3 * 4 + MAX_MESSAGE,
        _ => MAX_MESSAGE,
    }
}

pub fn too_large(what: &str, limit: usize) -> Error {
    ErrorCode::TooLarge.because(format!("{what} is over the limit of {} MiB.", limit / MIB))
}

impl ErrorCode {
    pub fn status(self) -> u16 {
        match self {
            Self::InvalidRequest => 400,
            Self::Unauthorized => 401,
            Self::Forbidden | Self::WrongWorkspace | Self::WrongRepository => 403,
            Self::NotFound => 404,
            Self::Conflict | Self::PolicyRefused => 409,
            Self::TooLarge => 413,
            Self::RateLimited => 429,
            Self::Internal => 500,
            Self::Unavailable => 503,
        }
    }
}

impl Context {
    /// Values are UTF-8, and hold nothing that could end a header.
    pub fn to_headers(&self) -> Vec<(&'static str, String)> {
        let single = [
            (SPACE, self.space.clone()),
            (BRANCH, self.branch.clone()),
            (COMMIT, self.commit.as_ref().map(ToString::to_string)),
            (TREE, self.tree.as_ref().map(ToString::to_string)),
            (CLONE, self.clone.clone()),
            (WORKTREE, self.worktree.clone()),
            (RUN, self.process.clone()),
            (AGENT, self.agent.clone()),
        ];
        let single = single.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let remotes = self.remotes.iter().map(|remote| (REMOTE, without_credentials(remote)));
        single.chain(remotes).map(|(name, value)| (name, one_line(&value))).collect()
    }

    /// Names are in lower case. Headers that are not Greenproof's are passed over.
    pub fn from_headers<'a>(headers: impl Iterator<Item = (&'a str, &'a [u8])>) -> Result<Self> {
        let mut context = Self::default();
        for (name, value) in headers.filter(|(name, _)| name.starts_with("x-greenproof-")) {
            let value = one_line(&String::from_utf8_lossy(value));
            let wrong = |cause| Error::invalid(format!("The header {name} is wrong: {cause}."));
            match name {
                // A token in the wrong header must not reach the activity log.
                RUN | AGENT if value.contains("grn_") => {}
                _ if value.is_empty() => {}
                SPACE => context.space = Some(value),
                BRANCH => context.branch = Some(value),
                COMMIT => context.commit = Some(value.parse().map_err(wrong)?),
                TREE => context.tree = Some(value.parse().map_err(wrong)?),
                CLONE => context.clone = Some(value),
                WORKTREE => context.worktree = Some(value),
                RUN => context.process = Some(value),
                AGENT => context.agent = Some(value),
                // A proxy may join repeated headers with commas.
                REMOTE => context.remotes.extend(value.split(',').map(without_credentials)),
                _ => {}
            }
        }
        Ok(context)
    }
}

fn one_line(text: &str) -> String {
    text.trim().chars().filter(|letter| !letter.is_control()).take(MAX_HEADER).collect()
}
