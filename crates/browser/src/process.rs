//! Starts programs so that nothing of them outlives their job, or this process.

use std::{
    io,
    os::unix::process::CommandExt,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use nix::{
    sys::signal::{Signal, killpg},
    unistd::Pid,
};
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    net::unix::pipe,
    process::{Child, Command},
};

/// How much of the end of a program's output is kept.
const TAIL_BYTES: usize = 256 * 1024;

/// A process group that is killed on drop.
///
/// Its leader is a shell that waits on a pipe from us, and kills the group when that closes. So
/// the group also ends when we are killed, even if Node is stuck in a loop.
pub(crate) struct Group(std::process::Child);

impl Group {
    pub(crate) fn spawn(command: &mut Command) -> io::Result<(Self, Child)> {
        let leader = std::process::Command::new("/bin/sh")
            .args(["-c", "read -r line; kill -s KILL 0"])
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let group = Self(leader);
        let child = command.process_group(group.0.id().cast_signed()).spawn()?;
        Ok((group, child))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = killpg(Pid::from_raw(self.0.id().cast_signed()), Signal::SIGKILL);
        let _ = self.0.wait();
    }
}

/// Runs a program to its end, and gives the end of what it printed.
pub(crate) async fn finish(mut command: Command) -> io::Result<(ExitStatus, String)> {
    let (reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let (group, mut child) = Group::spawn(&mut command)?;
    // It holds the pipe open.
    drop(command);
    let mut output = Vec::new();
    let reading = keep_tail(pipe::Receiver::from_owned_fd(reader.into())?, &mut output);
    let mut reading = Box::pin(reading);
    let status = tokio::select! {
        () = &mut reading => child.wait().await?,
        status = child.wait() => {
            drop(group);
            // A daemon that a spec started may hold the pipe for ever.
            let _ = tokio::time::timeout(Duration::from_secs(1), &mut reading).await;
            status?
        }
    };
    drop(reading);
    Ok((status, String::from_utf8_lossy(&output).into_owned()))
}

pub(crate) async fn keep_tail(mut source: impl AsyncRead + Unpin, tail: &mut Vec<u8>) {
    while source.read_buf(tail).await.is_ok_and(|read| read > 0) {
        if tail.len() > 2 * TAIL_BYTES {
            // At the end of a line, so that no secret is cut in two.
            let cut = tail.len() - TAIL_BYTES;
            let line = tail[cut..].iter().position(|byte| *byte == b'\n');
            tail.drain(..line.map_or(tail.len(), |end| cut + end + 1));
        }
    }
}
