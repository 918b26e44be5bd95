//! What a person does before they are in a workspace: sign in, change their password, join.

use std::time::Duration;

use greenproof_api::{Context, Email, Error, ErrorCode, MemberRole};
use greenproof_store::{Access, Accounts, InvitationRecord, User, Workspace};
use serde::Serialize;

use crate::{
    Service, Token,
    auth::{self, Actor},
    call::Call,
    fault::{Result, refuse},
    now, password,
};

pub const SESSION_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);
const MOST_ATTEMPTS: u32 = 10;
const ATTEMPTS_ARE_KEPT: Duration = Duration::from_secs(5 * 60);

#[derive(Debug, Clone, Serialize)]
pub struct Person {
    pub email: String,
    /// Oldest first.
    pub workspaces: Vec<Membership>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Membership {
    pub space_id: String,
    pub name: String,
    pub role: MemberRole,
}

#[derive(Debug, Clone)]
pub struct PendingInvitation {
    pub space_id: String,
    pub workspace: String,
    pub email: String,
    pub role: MemberRole,
    /// If so they join with their password, and if not they choose one.
    pub has_account: bool,
}

impl Service {
    /// Gives the secret of a new session.
    pub async fn sign_in(&self, email: &str, password: &str) -> Result<Token, Error> {
        let sign_in = async {
            let user = self.check_password(email.parse::<Email>()?.as_str(), password).await?;
            let mut accounts = self.database.accounts(Access::Write).await?;
            let secret = begin_session(&mut accounts, &user).await?;
            accounts.finish().await?;
            Result::<_>::Ok(secret)
        };
        Ok(sign_in.await?)
    }

    /// A session for the person of a local workspace. The caller has seen that they are at a terminal.
    pub async fn sign_in_locally(&self, token: Token) -> Result<Token, Error> {
        let sign_in = async {
            let mut accounts = self.database.accounts(Access::Write).await?;
            let credential = auth::Credential::LocalPerson(token);
            let user = auth::authenticate(&mut accounts, &credential).await?.user;
            let user = user.ok_or_else(|| Error::internal("a person has no user"))?;
            let secret = begin_session(&mut accounts, &user).await?;
            accounts.finish().await?;
            Result::<_>::Ok(secret)
        };
        Ok(sign_in.await?)
    }

    pub async fn sign_out(&self, session: &Token) -> Result<(), Error> {
        let sign_out = async {
            let mut accounts = self.database.accounts(Access::Write).await?;
            accounts.end_session(&session.hash()).await?;
            Result::<_>::Ok(accounts.finish().await?)
        };
        Ok(sign_out.await?)
    }

    pub async fn person(&self, session: &Token) -> Result<Person, Error> {
        let look_up = async {
            let mut accounts = self.database.accounts(Access::Read).await?;
            let user = signed_in(&mut accounts, session).await?;
            let mut workspaces = Vec::new();
            for (Workspace { space_id, name, .. }, role) in accounts.memberships(user.id).await? {
                workspaces.push(Membership { space_id, name, role: role.parse()? });
            }
            accounts.finish().await?;
            Result::<_>::Ok(Person { email: user.email, workspaces })
        };
        Ok(look_up.await?)
    }

    /// Ends the person's other sessions.
    pub async fn change_password(
        &self,
        session: &Token,
        old: &str,
        new: &str,
    ) -> Result<(), Error> {
        let email = self.person(session).await?.email;
        let change = async {
            let user = self.check_password(&email, old).await?;
            let hash = password::hash(new).await?;
            let mut accounts = self.database.accounts(Access::Write).await?;
            accounts.set_password(user.id, &hash).await?;
            accounts.end_sessions(user.id, &session.hash()).await?;
            accounts.forget_attempts(&email).await?;
            Result::<_>::Ok(accounts.finish().await?)
        };
        Ok(change.await?)
    }

    pub async fn invitation(&self, secret: &Token) -> Result<PendingInvitation, Error> {
        let look_up = async {
            let mut accounts = self.database.accounts(Access::Read).await?;
            let (workspace, InvitationRecord { email, role, .. }) =
                invited(&mut accounts, secret).await?;
            let has_account = accounts.user(&email).await?.is_some();
            accounts.finish().await?;
            let Workspace { space_id, name: workspace, .. } = workspace;
            let role = role.parse()?;
            Result::<_>::Ok(PendingInvitation { space_id, workspace, email, role, has_account })
        };
        Ok(look_up.await?)
    }

    /// Joins the workspace, and gives the secret of a new session.
    ///
    /// Any owner can make a link for any address, so a link never sets an existing user's password.
    pub async fn accept_invitation(&self, secret: &Token, password: &str) -> Result<Token, Error> {
        let PendingInvitation { email, role, has_account, .. } = self.invitation(secret).await?;
        let accept = async {
            let new_hash = match has_account {
                true => self.check_password(&email, password).await.map(|_| None)?,
                false => Some(password::hash(password).await?),
            };
            let mut accounts = self.database.accounts(Access::Write).await?;
            let (workspace, _) = invited(&mut accounts, secret).await?;
            if accounts.user(&email).await?.is_some() != has_account {
                let message = format!("{email} has just got an account.");
                return refuse(ErrorCode::Conflict, message, "Open the link again.");
            }
            let user = accounts.ensure_user(&email).await?;
            if let Some(hash) = new_hash {
                accounts.set_password(user.id, &hash).await?;
            }
            let session = begin_session(&mut accounts, &user).await?;

            let mut space = accounts.enter_to_write(workspace.key).await?;
            if space.take_invitation(&email).await?.is_none() {
                return gone();
            }
            space.put_member(user.id, &role.to_string()).await?;
            let actor = Actor::user(workspace, role.into(), user);
            let call =
                Call::new(self, space, Access::Write, actor, Context::default(), "member.join");
            call.finish(&email, format!("Joined as {role}")).await?;
            Ok(session)
        };
        Ok(accept.await?)
    }

    /// The attempt is counted before the password is looked at, so that a burst gains nothing.
    async fn check_password(&self, email: &str, password: &str) -> Result<User> {
        let mut accounts = self.database.accounts(Access::Write).await?;
        let attempts = accounts.count_attempt(email, now(), now().plus(ATTEMPTS_ARE_KEPT)).await?;
        let (user, hash) = accounts.user(email).await?.unzip();
        accounts.finish().await?;
        if attempts > MOST_ATTEMPTS {
            return refuse(
                ErrorCode::RateLimited,
                format!(
                    "There have been more than {MOST_ATTEMPTS} attempts to sign in as {email}."
                ),
                "Wait five minutes.",
            );
        }
        match (password::matches(password, hash.flatten()).await?, user) {
            (true, Some(user)) => Ok(user),
            _ => refuse(
                ErrorCode::Unauthorized,
                "The email or the password is wrong.",
                "Whoever runs the server can set a new password with `greenproof admin user add`.",
            ),
        }
    }
}

async fn begin_session(accounts: &mut Accounts, user: &User) -> Result<Token> {
    let secret = Token::generate("")?;
    accounts.add_session(&secret.hash(), user.id, now(), now().plus(SESSION_LIFE)).await?;
    accounts.forget_attempts(&user.email).await?;
    Ok(secret)
}

pub(crate) async fn signed_in(accounts: &mut Accounts, session: &Token) -> Result<User> {
    match accounts.session(&session.hash(), now()).await? {
        Some(user) => Ok(user),
        None => refuse(ErrorCode::Unauthorized, "The session has ended.", "Sign in again."),
    }
}

async fn invited(accounts: &mut Accounts, secret: &Token) -> Result<(Workspace, InvitationRecord)> {
    accounts.invitation(&secret.hash(), now()).await?.map_or_else(gone, Ok)
}

fn gone<T>() -> Result<T> {
    refuse(
        ErrorCode::NotFound,
        "This invitation has been used, withdrawn or replaced, or it has expired.",
        "Ask an owner for a new link.",
    )
}
