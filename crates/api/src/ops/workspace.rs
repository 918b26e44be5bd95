use greenproof_core::{
    Timestamp,
    policy::{Policy, RedProofRule},
    run::RecordedBy,
};

use crate::{
    Limit, Page, Prose, Role, Title,
    operation::{answers, operation},
};

operation! {
    /// Names the workspace, the user and the role of this connection.
    #["project.whoami", Core, Reads, Nothing]
    struct WhoAmI -> Identity {}
}

operation! {
    /// Changes the workspace's rules. What is not given stays.
    #["policy.update", Owners, Changes, Nothing]
    struct UpdatePolicy -> Policy {
        /// Every commit of a release must be traced.
        pub spec_enforcement: Option<bool>,
        /// Work on a story starts only when it has a case.
        pub require_acceptance_criteria: Option<bool>,
        /// A person reviews each story and case that an agent writes.
        pub require_review: Option<bool>,
        /// What must have been seen failing.
        pub require_red_proof: Option<RedProofRule>,
        /// Hold a linked test to the text with which it first passed or failed.
        pub lock_tests: Option<bool>,
        /// The weakest recorder whose results count.
        pub minimum_evidence: Option<RecordedBy>,
        /// Globs of files whose changes make no result stale and need no trace.
        pub exempt_paths: Option<Vec<String>>,
        /// A story of kind `chore` needs no cases.
        pub allow_chores: Option<bool>,
        /// The branch that work is merged into.
        pub default_branch: Option<Title>,
    }
}

operation! {
    /// Sets the standing instructions that every agent gets when its session starts.
    #["guidance.update", Owners, Changes, Nothing]
    struct UpdateGuidance -> Guidance {
        /// At most 8,000 characters. An empty text removes the guidance.
        #[serde(alias = "guidance")]
        pub text: Prose,
    }
}

operation! {
    /// Lists who changed what, newest first.
    #["activity.list", Manage, Reads, Nothing]
    struct ListActivity -> Page<Activity> {
        /// Only what was done to this, as in US-0001.
        pub subject: Option<String>,
        /// The `nextCursor` of the previous page.
        pub cursor: Option<String>,
        pub limit: Option<Limit>,
    }
}

answers! {
    pub struct Identity {
        pub space_id: String,
        pub workspace: String,
        pub user_id: String,
        pub user: String,
        pub role: Role,
    }

    pub struct Guidance {
        pub text: String,
    }

    pub struct Activity {
        pub id: u32,
        pub at: Timestamp,
        pub user: String,
        pub role: Role,
        pub agent: Option<String>,
        /// The agent process.
        pub process: Option<String>,
        pub operation: String,
        pub subject: String,
        pub summary: String,
    }
}
