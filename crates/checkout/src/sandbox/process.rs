//! Runs a shell command so that nothing of it outlives the run.

use std::{
    fs::{self, File},
    io,
    path::Path,
    process::{ExitStatus, Stdio},
    time::{Duration, Instant},
};

use nix::{
    sys::signal::{Signal, kill, killpg},
    unistd::Pid,
};
use tokio::process::{Child, Command};

/// Marks every descendant, also one that leaves the process group as a daemon does.
const MARKER: &str = "GREENPROOF_PROCESS";
/// How long processes get to clean up after being asked to end.
const GRACE: Duration = Duration::from_secs(2);

/// Runs `command` with its output and errors in `log`. None if it ran out of time.
/// Dropping the future ends the processes too.
pub(super) async fn run(
    mut command: Command,
    log: &Path,
    limit: Duration,
) -> io::Result<Option<ExitStatus>> {
    let id = format!("{:016x}", getrandom::u64().map_err(io::Error::other)?);
    // A file and not a pipe, which a leftover process would hold open.
    let output = File::create(log)?;
    command
        .env(MARKER, &id)
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(output.try_clone()?)
        .stderr(output);

    let child = command.spawn()?;
    let group = child.id().map(|id| Pid::from_raw(id.cast_signed()));
    let mut family = Family { child, group, marker: format!("{MARKER}={id}"), watchdog: None };
    family.watchdog = group.map(watchdog).transpose()?;
    tokio::time::timeout(limit, family.child.wait()).await.ok().transpose()
}

/// A shell that kills the group when its pipe from us closes, which is when we are killed.
fn watchdog(group: Pid) -> io::Result<Child> {
    Command::new("/bin/sh")
        .args(["-c", &format!("read -r line; kill -s KILL -- -{group}")])
        .env_clear()
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

struct Family {
    child: Child,
    group: Option<Pid>,
    marker: String,
    watchdog: Option<Child>,
}

impl Family {
    /// Returns whether any process was there to get the signal.
    fn signal(&mut self, signal: Option<Signal>) -> bool {
        // Until it is reaped, the shell counts as a member of its group.
        let _ = self.child.try_wait();
        let in_group = self.group.is_some_and(|group| killpg(group, signal).is_ok());
        let marked = self.marked().filter(|pid| kill(*pid, signal).is_ok()).count();
        // Where there is a /proc it knows best: a group also counts its dead that nobody has reaped.
        marked > 0 || (in_group && !Path::new("/proc/self").exists())
    }

    fn marked(&self) -> impl Iterator<Item = Pid> {
        fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(|entry| {
            let pid = entry.file_name().to_str()?.parse().ok()?;
            let environment = fs::read(entry.path().join("environ")).ok()?;
            crate::git::fields(&environment)
                .any(|variable| variable == self.marker.as_bytes())
                .then(|| Pid::from_raw(pid))
        })
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        let mut alive = self.signal(Some(Signal::SIGTERM));
        let asked = Instant::now();
        while alive && asked.elapsed() < GRACE * 2 {
            std::thread::sleep(Duration::from_millis(10));
            alive = self.signal((asked.elapsed() >= GRACE).then_some(Signal::SIGKILL));
        }
        // For a process that cleared its environment.
        let _ = self.group.map(|group| killpg(group, Signal::SIGKILL));
        let _ = self.watchdog.as_mut().map(Child::start_kill);
    }
}
