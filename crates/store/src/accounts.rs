//! Workspaces, users and tokens: what must be read before a workspace is known.

use greenproof_core::Timestamp;

use crate::{
    Result, Space,
    sql::{Row, Transaction},
};

pub struct Accounts(pub(crate) Transaction);

/// A workspace's row. Users know it by its `space_id`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WorkspaceKey(pub(crate) u32);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Workspace {
    pub key: WorkspaceKey,
    pub space_id: String,
    pub name: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct User {
    pub id: u32,
    pub email: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TokenRecord {
    pub id: u32,
    pub workspace: Workspace,
    pub role: String,
    pub user: Option<User>,
}

impl Accounts {
    /// Goes on within one workspace, in the same transaction.
    pub fn enter(self, workspace: WorkspaceKey) -> Space {
        Space::new(self.0, workspace)
    }

    pub async fn finish(self) -> Result<()> {
        self.0.commit().await
    }

    pub async fn add_workspace(
        &mut self,
        space_id: &str,
        name: &str,
        repository: Option<String>,
        now: Timestamp,
    ) -> Result<Workspace> {
        let key = WorkspaceKey(self.next_id("workspaces").await?);
        let sql = "INSERT INTO workspaces VALUES ($1, $2, $3, $4, $5, NULL)";
        self.0.execute(sql, &[&key, &space_id, &name, &repository, &now]).await?;
        Ok(Workspace { key, space_id: space_id.to_owned(), name: name.to_owned() })
    }

    pub async fn workspace(&mut self, space_id: &str) -> Result<Option<Workspace>> {
        let sql = "SELECT id AS workspace, space_id, name FROM workspaces WHERE space_id = $1";
        self.0.fetch(sql, &[&space_id]).await?.first().map(workspace).transpose()
    }

    /// Makes the user, who is created if new, an owner of the workspace.
    pub async fn add_owner(&mut self, workspace: WorkspaceKey, email: &str) -> Result<User> {
        let id = self.next_id("users").await?;
        let sql = "INSERT INTO users VALUES ($1, $2)
                   ON CONFLICT (email) DO UPDATE SET email = excluded.email RETURNING id";
        let rows = self.0.fetch(sql, &[&id, &email]).await?;
        let id = rows.first().map_or(Ok(id), |row| row.get("id"))?;
        let sql = "INSERT INTO members VALUES ($1, $2, 'owner') ON CONFLICT DO NOTHING";
        self.0.execute(sql, &[&workspace, &id]).await?;
        Ok(User { id, email: email.to_owned() })
    }

    pub async fn first_owner(&mut self, workspace: WorkspaceKey) -> Result<Option<User>> {
        let sql = "SELECT user_id, email FROM members JOIN users ON users.id = user_id
                   WHERE workspace = $1 AND role = 'owner' ORDER BY user_id LIMIT 1";
        self.0.fetch(sql, &[&workspace]).await?.first().map_or(Ok(None), user)
    }

    pub async fn add_token(
        &mut self,
        workspace: WorkspaceKey,
        hash: &str,
        role: &str,
        user: Option<u32>,
        now: Timestamp,
    ) -> Result<u32> {
        let id = self.next_id("tokens").await?;
        let sql = "INSERT INTO tokens VALUES ($1, $2, $3, $4, $5, $6)";
        self.0.execute(sql, &[&id, &workspace, &hash, &role, &user, &now]).await?;
        Ok(id)
    }

    pub async fn token(&mut self, hash: &str) -> Result<Option<TokenRecord>> {
        let sql = "SELECT tokens.id, workspace, space_id, name, role, user_id, email
                   FROM tokens JOIN workspaces ON workspaces.id = workspace
                   LEFT JOIN users ON users.id = user_id WHERE hash = $1";
        let read = |row: &Row| {
            let (workspace, user) = (workspace(row)?, user(row)?);
            Ok(TokenRecord { id: row.get("id")?, workspace, role: row.get("role")?, user })
        };
        self.0.fetch(sql, &[&hash]).await?.first().map(read).transpose()
    }

    async fn next_id(&mut self, table: &str) -> Result<u32> {
        let sql = format!("SELECT COALESCE(MAX(id), 0) + 1 AS id FROM {table}");
        self.0.fetch(&sql, &[]).await?.first().map_or(Ok(1), |row| row.get("id"))
    }
}

fn workspace(row: &Row) -> Result<Workspace> {
    Ok(Workspace {
        key: row.get("workspace")?,
        space_id: row.get("space_id")?,
        name: row.get("name")?,
    })
}

fn user(row: &Row) -> Result<Option<User>> {
    let id: Option<u32> = row.get("user_id")?;
    id.map(|id| Ok(User { id, email: row.get("email")? })).transpose()
}
