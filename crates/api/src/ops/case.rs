use greenproof_core::{
    id::{CaseId, StoryId},
    spec::{Case, Execution, Level, Step},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Limit, Page, Prose, Title,
    operation::{answers, operation},
};

operation! {
    /// Adds acceptance cases to a story, all or none. A test proves a case when its name holds the
    /// case's id, as in test_tc_0001_total or "TC-0001 totals the cart". Adding needs no review.
    #["case.create_batch", Core, Adds, Nothing]
    struct CreateCases -> CreatedCases {
        /// As in US-0001.
        pub story: Option<StoryId>,
        /// At most 1000.
        pub cases: Vec<NewCase>,
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewCase {
    /// One behaviour that can be checked.
    pub title: Title,
    /// What to do and what to expect, in order.
    pub steps: Option<Vec<Step>>,
    /// What must be true beforehand.
    pub preconditions: Option<Prose>,
    /// `automated` unless given.
    pub execution: Option<Execution>,
    /// `medium` unless given.
    pub priority: Option<Level>,
    /// Words to find it by.
    pub tags: Option<Vec<Title>>,
    /// Globs for tests that prove it without naming it, as in tests/test_cart.py::test_total*.
    pub test_ids: Option<Vec<Title>>,
}

operation! {
    /// Gets the current version of a case.
    #["case.get", Core, Reads, Nothing]
    struct GetCase -> Case {
        /// As in TC-0001.
        pub id: CaseId,
    }
}

operation! {
    /// Finds cases that are not archived.
    #["case.search", Core, Reads, Nothing]
    struct SearchCases -> Page<Case> {
        /// Words that must all occur in its id, title, preconditions, steps or tags.
        pub query: Option<Title>,
        /// Only this story's, as in US-0001.
        pub story: Option<StoryId>,
        /// Only those with this tag.
        pub tag: Option<Title>,
        /// The `nextCursor` of the previous page.
        pub cursor: Option<String>,
        pub limit: Option<Limit>,
    }
}

operation! {
    /// Makes a new version of a case, for which earlier results do not count. Once its story has
    /// been run, an agent's change to more than priority and tags needs a person's review.
    #["case.update", Core, Changes, Nothing]
    struct UpdateCase -> Case {
        /// As in TC-0001.
        pub id: CaseId,
        /// The version that you read.
        pub version: u32,
        /// The new title.
        pub title: Option<Title>,
        /// Replaces all steps.
        pub steps: Option<Vec<Step>>,
        /// The new preconditions.
        pub preconditions: Option<Prose>,
        /// How it is checked.
        pub execution: Option<Execution>,
        /// The new priority.
        pub priority: Option<Level>,
        /// Replaces all tags.
        pub tags: Option<Vec<Title>>,
        /// Replaces all globs for tests.
        pub test_ids: Option<Vec<Title>>,
        /// The story to move it to.
        pub story: Option<StoryId>,
        /// False restores an archived case.
        pub archived: Option<bool>,
    }
}

operation! {
    /// Takes a case out of its story, keeping its history. Once the story has been run, an agent's
    /// doing so needs a person's review.
    #["case.archive", Manage, Changes, Nothing]
    struct ArchiveCase -> Case {
        /// As in TC-0001.
        pub id: CaseId,
    }
}

answers! {
    pub struct CreatedCases {
        pub cases: Vec<Case>,
    }
}
