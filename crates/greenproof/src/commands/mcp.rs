use std::sync::Arc;

use async_trait::async_trait;
use greenproof_api::{Context, Result};
use greenproof_server::mcp::{Backend, Toolsets, serve_stdio};
use serde_json::Value;

use crate::{
    Exit,
    session::{Acting, Session},
    ui::note,
};

#[derive(clap::Args)]
pub struct Args {
    /// The tools that the MCP server lists, of: core, manage, all [default: core]
    #[arg(long, value_name = "LIST")]
    toolsets: Option<Toolsets>,
}

impl Args {
    pub fn or(self, other: Self) -> Self {
        Self { toolsets: self.toolsets.or(other.toolsets) }
    }
}

pub async fn run(args: Args, session: Arc<Session>) -> Result<Exit> {
    session.stays_up();
    // The id by which the activity log names this process.
    note!(session.context.process.as_deref().unwrap_or_default());
    if std::io::IsTerminal::is_terminal(&std::io::stdin()) {
        note!(
            "Waiting for an MCP client on standard input. For the commands, run `greenproof --help`."
        );
    }
    serve_stdio(Calls(session), args.toolsets.unwrap_or_default()).await?;
    Ok(Exit::Yes)
}

struct Calls(Arc<Session>);

#[async_trait]
impl Backend for Calls {
    async fn call(&self, operation: &str, input: Value, agent: Option<String>) -> Result<Value> {
        let context = Context { agent, ..self.0.context.clone() };
        self.0.call(Acting::AsToken, operation, input, &context).await
    }
}
