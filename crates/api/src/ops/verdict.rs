use greenproof_core::{
    git::TreeId,
    id::{CaseId, SpecRef, StoryId},
    verdict::{CaseStatus, Code, Grade, Verdict},
};

use crate::{
    Limit, Page,
    operation::{answers, operation},
};

operation! {
    /// Grades a story from recorded evidence, by fixed rules. It runs no tests: run
    /// `greenproof verify` in the shell first. Only the verdict `pass` means done; each reason
    /// says what to do next.
    #["pdlc.verify", Core, Reads, Tree]
    struct VerifyStory -> Verdict {
        /// As in US-0001. A case or a defect is graded as a story of its own cases.
        pub story: SpecRef,
        /// A git tree id. In a clone, the working tree unless given; else the latest evidence's.
        pub tree: Option<TreeId>,
    }
}

operation! {
    /// Lists the stories that have not shipped and do not pass, with the cases that lack proof.
    #["coverage.gaps", Core, Reads, Tree]
    struct CoverageGaps -> Page<CoverageGap> {
        /// Only this story, as in US-0001.
        pub story: Option<StoryId>,
        /// A git tree id. In a clone, the working tree unless given; else the latest evidence's.
        pub tree: Option<TreeId>,
        /// The `nextCursor` of the previous page.
        pub cursor: Option<String>,
        pub limit: Option<Limit>,
    }
}

answers! {
    pub struct CoverageGap {
        pub story: StoryId,
        pub title: String,
        pub verdict: Grade,
        pub reasons: Vec<Code>,
        pub cases: Vec<UnprovenCase>,
    }

    pub struct UnprovenCase {
        pub id: CaseId,
        pub title: String,
        pub status: CaseStatus,
    }
}
