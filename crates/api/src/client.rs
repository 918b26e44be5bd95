use async_trait::async_trait;
use greenproof_core::git::{CommitId, TreeId};
use serde_json::Value;

use crate::{Error, Operation, Result, exchange::*};

/// A way to a workspace, with a credential. Commands know no more than this of where it is.
#[async_trait]
pub trait Client: Send + Sync {
    /// Calls an operation of the catalogue.
    async fn call(&self, operation: &str, input: Value, context: &Context) -> Result<Value>;

    // The rest is the evidence route, which no MCP tool and no `greenproof call` reaches.

    async fn briefing(&self) -> Result<Briefing>;

    async fn announce(&self, facts: CloneFacts) -> Result<()>;

    async fn plan(&self, request: PlanRequest, context: &Context) -> Result<Plan>;

    async fn inspect_base(&self, question: BaseQuestion) -> Result<BaseAnswer>;

    async fn submit(&self, run: RunUpload, context: &Context) -> Result<Receipt>;

    async fn check_range(&self, range: RangeUpload) -> Result<RangeCheck>;
}

impl dyn Client + '_ {
    /// As [`Client::call`], with types.
    pub async fn send<O: Operation>(&self, input: O, context: &Context) -> Result<O::Output> {
        let input = serde_json::to_value(input).map_err(Error::internal)?;
        let answer = self.call(O::INFO.name, input, context).await?;
        serde_json::from_value(answer).map_err(Error::internal)
    }
}

/// Where a call comes from. It supplies defaults and fills the activity log, and grants nothing.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Context {
    pub branch: Option<String>,
    pub commit: Option<CommitId>,
    /// The working tree.
    pub tree: Option<TreeId>,
    /// The coding agent's name for itself.
    pub agent: Option<String>,
    /// Tells this process from others with the same token: `run_…`.
    pub process: Option<String>,
}
