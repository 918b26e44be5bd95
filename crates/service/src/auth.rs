//! Who is calling.

use std::fmt;

use greenproof_api::{ErrorCode, Role};
use greenproof_store::{Accounts, TokenRecord, User, Workspace};
use sha2::{Digest, Sha256};

use crate::fault::{Result, refuse};

/// A secret. It prints only through [`Token::reveal`].
#[derive(Clone, PartialEq, Eq)]
pub struct Token(String);

impl Token {
    pub fn new(secret: impl Into<String>) -> Self {
        Self(secret.into())
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    pub(crate) fn generate() -> Result<Self> {
        Ok(Self(format!("grn_{}", hex::encode(crate::random::<24>()?))))
    }

    /// A fast hash is enough, since a token is 192 random bits and not a word that someone chose.
    pub(crate) fn hash(&self) -> String {
        hex::encode(Sha256::digest(&self.0))
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(…)")
    }
}

/// Only the first can come from outside this process.
#[derive(Debug, Clone)]
pub enum Credential {
    Token(Token),
    /// The owner of the token's workspace, at a terminal of the machine that holds the database.
    LocalPerson(Token),
    /// Whoever can open the database, in the workspace with this `spaceId`.
    Admin(String),
}

#[derive(Debug, Clone)]
pub(crate) struct Actor {
    pub workspace: Workspace,
    pub role: Role,
    /// Equal for a person and for the tokens that were made for that person.
    pub id: String,
    pub name: String,
}

impl Actor {
    pub fn is_person(&self) -> bool {
        self.role.is_person()
    }

    pub fn admin(workspace: Workspace) -> Self {
        Self { workspace, role: Role::Owner, id: "admin".into(), name: "admin".into() }
    }

    fn user(workspace: Workspace, role: Role, user: User) -> Self {
        Self { workspace, role, id: format!("user-{}", user.id), name: user.email }
    }
}

pub(crate) async fn authenticate(
    accounts: &mut Accounts,
    credential: &Credential,
) -> Result<Actor> {
    match credential {
        Credential::Token(token) => {
            let TokenRecord { id, workspace, role, user } = token_record(accounts, token).await?;
            let role: Role = role.parse()?;
            Ok(match user {
                Some(user) => Actor::user(workspace, role, user),
                None => Actor {
                    workspace,
                    role,
                    id: format!("token-{id}"),
                    name: format!("{role} token {id}"),
                },
            })
        }
        Credential::LocalPerson(token) => {
            let workspace = token_record(accounts, token).await?.workspace;
            match accounts.first_owner(workspace.key).await? {
                Some(owner) => Ok(Actor::user(workspace, Role::Owner, owner)),
                None => refuse(
                    ErrorCode::Forbidden,
                    "This workspace has no person to act as.",
                    "Run `greenproof init`, which makes one from git's user.email.",
                ),
            }
        }
        Credential::Admin(space_id) => Ok(Actor::admin(workspace(accounts, space_id).await?)),
    }
}

pub(crate) async fn workspace(accounts: &mut Accounts, space_id: &str) -> Result<Workspace> {
    match accounts.workspace(&space_id.trim().to_lowercase()).await? {
        Some(workspace) => Ok(workspace),
        None => refuse(
            ErrorCode::NotFound,
            format!("There is no workspace `{space_id}` in this database."),
            "`greenproof whoami` shows the id of a repository's workspace.",
        ),
    }
}

pub(crate) async fn token_record(accounts: &mut Accounts, token: &Token) -> Result<TokenRecord> {
    match accounts.token(&token.hash()).await? {
        Some(record) => Ok(record),
        None => refuse(
            ErrorCode::Unauthorized,
            "The token is not known to this database.",
            "Check GREENPROOF_HOME and GREENPROOF_DATABASE_URL. To start afresh, delete \
             .env.greenproof and run `greenproof init`.",
        ),
    }
}
