//! What is done on the database directly, before there is a token.

use greenproof_api::{Context, Error, Role, Title};
use greenproof_core::policy::Policy;
use greenproof_store::{Access, Accounts, Workspace};

use crate::{
    Service, Token,
    auth::{self, Actor},
    call::Call,
    fault::Result,
    now,
};

#[derive(Debug)]
pub struct LocalWorkspace {
    pub space_id: String,
    /// An agent's token, made for the workspace's person.
    pub token: Token,
}

impl Service {
    /// Returns its `spaceId`.
    pub async fn create_workspace(
        &self,
        name: Title,
        repository: Option<&str>,
    ) -> Result<String, Error> {
        let create = async {
            let mut accounts = self.database.accounts(Access::Write).await?;
            let workspace = add_workspace(&mut accounts, name, repository).await?;
            open_workspace(accounts, workspace).await
        };
        Ok(create.await?)
    }

    /// Makes a workspace, its one person and an agent's token, all or none.
    pub async fn create_local_workspace(
        &self,
        name: Title,
        email: &str,
    ) -> Result<LocalWorkspace, Error> {
        let create = async {
            let mut accounts = self.database.accounts(Access::Write).await?;
            let workspace = add_workspace(&mut accounts, name, None).await?;
            let person = accounts.add_owner(workspace.key, email).await?;
            let token = Token::generate()?;
            let role = Role::Agent.to_string();
            accounts.add_token(workspace.key, &token.hash(), &role, Some(person.id), now()).await?;
            Result::<_>::Ok(LocalWorkspace {
                space_id: open_workspace(accounts, workspace).await?,
                token,
            })
        };
        Ok(create.await?)
    }

    /// Gives the token's workspace a person, if it has none.
    pub async fn ensure_person(&self, token: &Token, email: &str) -> Result<(), Error> {
        let ensure = async {
            let mut accounts = self.database.accounts(Access::Write).await?;
            let workspace = auth::token_record(&mut accounts, token).await?.workspace;
            if accounts.first_owner(workspace.key).await?.is_some() {
                return Ok(());
            }
            accounts.add_owner(workspace.key, email).await?;
            finish(as_admin(accounts, workspace, "member.add"), email, "Added as owner").await
        };
        Ok(ensure.await?)
    }

    pub async fn create_token(&self, space_id: &str, role: Role) -> Result<Token, Error> {
        if role.is_person() {
            return Err(Error::invalid("No token acts as a person.")
                .hint("Choose agent, ci, runner or read."));
        }
        let create = async {
            let mut accounts = self.database.accounts(Access::Write).await?;
            let workspace = auth::workspace(&mut accounts, space_id).await?;
            let token = Token::generate()?;
            let id = accounts
                .add_token(workspace.key, &token.hash(), &role.to_string(), None, now())
                .await?;
            let call = as_admin(accounts, workspace, "token.create");
            finish(call, &format!("token-{id}"), &format!("Created with the role {role}")).await?;
            Result::<_>::Ok(token)
        };
        Ok(create.await?)
    }
}

async fn add_workspace(
    accounts: &mut Accounts,
    name: Title,
    repository: Option<&str>,
) -> Result<Workspace> {
    let space_id = format!("sp_{}", hex::encode(crate::random::<12>()?));
    let repository = repository.map(without_credentials);
    Ok(accounts.add_workspace(&space_id, &name.to_string(), repository, now()).await?)
}

/// Stores today's default policy, so that a later release's defaults do not change this workspace.
async fn open_workspace(accounts: Accounts, workspace: Workspace) -> Result<String> {
    let Workspace { space_id, name, .. } = workspace.clone();
    let mut call = as_admin(accounts, workspace, "workspace.create");
    call.space.set_policy(&Policy::default()).await?;
    finish(call, &space_id, &name).await?;
    Ok(space_id)
}

fn as_admin(accounts: Accounts, workspace: Workspace, operation: &'static str) -> Call {
    let space = accounts.enter(workspace.key);
    Call::new(space, Access::Write, Actor::admin(workspace), Context::default(), operation)
}

async fn finish(mut call: Call, subject: &str, summary: &str) -> Result<()> {
    call.log(subject, summary).await?;
    Ok(call.space.commit().await?)
}

/// A remote's URL often holds a token, as `https://user:token@host/path`.
fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let authority = rest.split('/').next().unwrap_or(rest);
    format!("{scheme}://{}", &rest[authority.rfind('@').map_or(0, |at| at + 1)..])
}
