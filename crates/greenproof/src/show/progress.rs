//! What `verify` is doing, on standard error.

use std::{io::IsTerminal, sync::Mutex, time::Duration};

use greenproof_checkout::verify::{Event, Stage};
use indicatif::{ProgressBar, ProgressStyle};

use crate::ui::{faint, note, wary};

#[derive(Default)]
pub struct Progress {
    spinner: Mutex<Option<ProgressBar>>,
}

impl Progress {
    pub fn show(&self, event: Event) {
        self.replace_spinner(None);
        match event {
            Event::Waiting => note!("Waiting for another `greenproof verify` of this worktree."),
            Event::Started { stage, suite } if std::io::stderr().is_terminal() => {
                let style = ProgressStyle::with_template("{spinner} {msg} {elapsed}")
                    .unwrap_or_else(|_| ProgressStyle::default_spinner());
                let spinner =
                    ProgressBar::new_spinner().with_style(style).with_message(label(stage, suite));
                spinner.enable_steady_tick(Duration::from_millis(100));
                self.replace_spinner(Some(spinner));
            }
            Event::Started { stage, suite } => note!(label(stage, suite), " …"),
            Event::Finished { stage, suite, summary, took, problem, output } => {
                note!(
                    label(stage, suite),
                    ": ",
                    summary,
                    faint(format!(" in {:.1}s", took.as_secs_f32()))
                );
                // On the base's code, new tests are expected not to build.
                if let Some(problem) = problem.filter(|_| stage != Stage::RedProof) {
                    note!("  ", wary("incomplete: "), problem);
                    output.lines().for_each(|line| note!("  ", faint(format!("| {line}"))));
                }
            }
        }
    }

    fn replace_spinner(&self, new: Option<ProgressBar>) {
        if let Ok(mut spinner) = self.spinner.lock() {
            std::mem::replace(&mut *spinner, new).iter().for_each(ProgressBar::finish_and_clear);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.replace_spinner(None);
    }
}

fn label(stage: Stage, suite: &str) -> String {
    let suite = suite.replace(char::is_control, " ");
    match stage {
        Stage::Base => format!("{suite}, on the base"),
        Stage::Current => suite,
        Stage::Rerun => format!("{suite}, the failures again"),
        Stage::RedProof => format!("{suite}, the new tests on the base"),
    }
}
