//! A generation's progress and log.

use greenproof_core::browser::{Conclusion, Progress, Section};

use crate::{
    secrets::Secrets,
    text::{Slugs, clip},
};

const LONGEST_LINE: usize = 600;
const MOST_LINES: usize = 2000;
const LONGEST_REASON: usize = 2000;

/// All text enters a section through here, and loses its secrets.
pub(super) struct Sections<'a> {
    pub(super) all: Vec<Section>,
    current: usize,
    secrets: Secrets,
    on_change: &'a mut (dyn FnMut(&Section) + Send),
}

impl<'a> Sections<'a> {
    pub(super) fn new(
        titles: &[String],
        secrets: Secrets,
        on_change: &'a mut (dyn FnMut(&Section) + Send),
    ) -> Self {
        let mut slugs = Slugs::default();
        let titles = titles.iter().map(String::as_str).chain(["Run the spec"]);
        let queued = titles.map(|title| secrets.hide(title)).map(|title| Section {
            section: slugs.of(&title),
            title,
            state: Progress::Queued,
            conclusion: None,
            status_reason: None,
            log: Vec::new(),
        });
        let all: Vec<_> = queued.collect();
        all.iter().for_each(&mut *on_change);
        Self { all, current: 0, secrets, on_change }
    }

    pub(super) fn start(&mut self, index: usize) {
        self.current = index;
        self.change(|section| section.state = Progress::InProgress);
    }

    pub(super) fn log(&mut self, text: &str) {
        let text = self.secrets.hide(text);
        self.change(|section| {
            let lines = text.lines().filter(|line| !line.trim().is_empty());
            section.log.extend(lines.map(|line| clip(line, LONGEST_LINE)));
            section.log.drain(..section.log.len().saturating_sub(MOST_LINES));
        });
    }

    pub(super) fn succeed(&mut self) {
        self.complete(Conclusion::Success, None);
    }

    pub(super) fn fail(&mut self, reason: &str) {
        let reason = clip(&self.secrets.hide(reason), LONGEST_REASON);
        self.log(&reason);
        self.complete(Conclusion::Failure, Some(reason));
    }

    fn complete(&mut self, conclusion: Conclusion, reason: Option<String>) {
        self.change(|section| {
            section.state = Progress::Completed;
            (section.conclusion, section.status_reason) = (Some(conclusion), reason);
        });
    }

    fn change(&mut self, change: impl FnOnce(&mut Section)) {
        if let Some(section) = self.all.get_mut(self.current) {
            change(section);
            (self.on_change)(section);
        }
    }
}
