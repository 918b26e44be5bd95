//! A temporary repository and data folder, sealed from the user's own.

use std::{
    env, fs,
    path::PathBuf,
    process::{Command, Output, Stdio},
};

use greenproof_api::{Error, Result};
use greenproof_core::verdict::Verdict;
use serde_json::Value;
use tempfile::TempDir;

use crate::ui::{faint, say, strong};

pub struct Stage {
    folder: TempDir,
    shop: PathBuf,
    /// Whether to show what happens.
    aloud: bool,
    /// The verdicts that were checked, in order.
    pub verdicts: Vec<String>,
}

impl Stage {
    pub fn new(aloud: bool) -> Result<Self> {
        let folder = tempfile::tempdir().map_err(Error::internal)?;
        let stage = Self { shop: folder.path().join("shop"), folder, aloud, verdicts: Vec::new() };
        fs::create_dir_all(stage.shop.join("tests")).map_err(Error::internal)?;
        stage.git(&["init", "--initial-branch=main"])?;
        stage.git(&["config", "user.name", "Demo"])?;
        stage.git(&["config", "user.email", "demo@example.com"])?;
        Ok(stage)
    }

    pub fn scene(&self, title: &str) {
        if self.aloud {
            say!("\n", strong(format!("── {title}")));
        }
    }

    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        fs::write(self.shop.join(path), text).map_err(Error::internal)
    }

    pub fn commit(&self, message: &str) -> Result<()> {
        self.git(&["add", "--all"])?;
        self.git(&["commit", "--message", message])
    }

    pub fn run(&self, args: &[&str]) -> Result<()> {
        self.play(args, 0, self.aloud)
    }

    /// Runs a command whose answer must be no.
    pub fn refused(&self, args: &[&str]) -> Result<()> {
        self.play(args, 1, self.aloud)
    }

    pub fn call(&self, operation: &str, input: &Value) -> Result<()> {
        self.play(&["call", operation, &input.to_string()], 0, false)
    }

    /// Checks the story's verdict, and that it has exactly these reasons.
    pub fn expect(&mut self, grade: &str, codes: &[&str]) -> Result<()> {
        let output =
            finish(self.greenproof(&["call", "pdlc.verify", r#"{"story": "US-0001"}"#])?, 0)?;
        let verdict: Verdict = serde_json::from_slice(&output.stdout).map_err(Error::internal)?;
        let found: Vec<_> = verdict.reasons.iter().map(|reason| reason.code.to_string()).collect();
        if verdict.verdict.to_string() != grade || found != codes {
            return Err(Error::internal(format_args!(
                "the demo expected {grade} {codes:?}, and got {} {found:?}",
                verdict.verdict
            )));
        }
        self.verdicts.push(grade.to_owned());
        Ok(())
    }

    fn play(&self, args: &[&str], code: i32, show_output: bool) -> Result<()> {
        if self.aloud {
            let quoted = |word: &&str| {
                if word.contains('{') { format!("'{word}'") } else { (*word).to_owned() }
            };
            say!(faint(format!(
                "$ greenproof {}",
                args.iter().map(quoted).collect::<Vec<_>>().join(" ")
            )));
        }
        let mut command = self.greenproof(args)?;
        if show_output {
            command.stdout(Stdio::inherit()).stderr(Stdio::inherit());
        }
        finish(command, code).map(drop)
    }

    fn git(&self, args: &[&str]) -> Result<()> {
        finish(self.sealed(Command::new("git"), args), 0).map(drop)
    }

    fn greenproof(&self, args: &[&str]) -> Result<Command> {
        Ok(self.sealed(Command::new(env::current_exe().map_err(Error::internal)?), args))
    }

    fn sealed(&self, mut command: Command, args: &[&str]) -> Command {
        for (name, _) in env::vars_os() {
            if ["GREENPROOF_", "GIT_"]
                .iter()
                .any(|prefix| name.to_string_lossy().starts_with(prefix))
            {
                command.env_remove(name);
            }
        }
        command.env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        command
            .env("GREENPROOF_HOME", self.folder.path().join("home"))
            .current_dir(&self.shop)
            .args(args);
        command
    }
}

fn finish(mut command: Command, code: i32) -> Result<Output> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command
        .output()
        .map_err(|error| Error::invalid(format!("{program} cannot be started: {error}.")))?;
    if output.status.code() == Some(code) {
        return Ok(output);
    }
    let (args, said): (Vec<_>, _) =
        (command.get_args().collect(), String::from_utf8_lossy(&output.stderr));
    Err(Error::internal(format_args!(
        "the demo expected exit code {code} from {args:?}, and got {}. {}",
        output.status,
        said.trim()
    )))
}
