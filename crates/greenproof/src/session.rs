//! Where a command runs, and its way to the workspace.

use std::{env, io::IsTerminal, path::PathBuf};

use etcetera::BaseStrategy;
use greenproof_api::{Client, Context, Error, ErrorCode, Limit, Operation, Page, Result};
use greenproof_checkout::{
    Repository, call_from_clone,
    credentials::{self, Credentials, Settings},
};
use greenproof_service::{Connection, Credential, Location, Service, Token};
use serde_json::Value;
use tokio::sync::OnceCell;

/// Opens nothing until it is needed.
pub struct Session {
    pub flags: Settings,
    pub folder: PathBuf,
    pub context: Context,
    service: OnceCell<Service>,
}

/// As whom a command acts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Acting {
    AsToken,
    AsPerson,
}

impl Session {
    pub fn new(flags: Settings) -> Result<Self> {
        let folder = env::current_dir().map_err(|error| {
            Error::invalid(format!("The current folder cannot be read: {error}."))
        })?;
        let process = Some(format!("run_{:016x}", getrandom::u64().map_err(Error::internal)?));
        Ok(Self {
            flags,
            folder,
            context: Context { process, ..Context::default() },
            service: OnceCell::new(),
        })
    }

    pub fn repository(&self) -> Result<Repository> {
        Repository::discover(&self.folder)
    }

    /// The data folder.
    pub fn home(&self) -> Result<PathBuf> {
        match env::var_os("GREENPROOF_HOME").filter(|home| !home.is_empty()) {
            Some(home) => Ok(self.folder.join(home)),
            None => etcetera::choose_base_strategy()
                .map(|folders| folders.data_dir().join("greenproof"))
                .map_err(|_| {
                    Error::invalid("You have no home folder to keep data in.")
                        .hint("Set GREENPROOF_HOME.")
                }),
        }
    }

    /// This machine's database.
    pub async fn service(&self) -> Result<&Service> {
        let open = async || {
            let location = match env::var("GREENPROOF_DATABASE_URL")
                .ok()
                .filter(|url| !url.is_empty())
            {
                Some(url) if url.starts_with("postgres://") || url.starts_with("postgresql://") => {
                    Location::Postgres(url)
                }
                Some(_) => {
                    let error =
                        Error::invalid("GREENPROOF_DATABASE_URL does not begin with postgres://.");
                    return Err(
                        error.hint("Correct it, or unset it to use SQLite in GREENPROOF_HOME.")
                    );
                }
                None => Location::Sqlite(self.home()?.join("greenproof.db")),
            };
            Service::open(&location).await
        };
        self.service.get_or_try_init(open).await
    }

    /// The credentials are read each time, so a server that runs for days sees a new token.
    pub async fn client(&self, acting: Acting) -> Result<Connection> {
        self.connect(&credentials::resolve(&self.flags, &self.folder)?, acting).await
    }

    pub async fn connect(&self, credentials: &Credentials, acting: Acting) -> Result<Connection> {
        let token = &credentials.token;
        if !credentials.is_local() {
            let error =
                Error::invalid("This version of Greenproof works only with local workspaces.");
            return Err(error.hint("Leave out --url and GREENPROOF_URL, or set them to `local`."));
        }
        let credential = match acting {
            Acting::AsToken => Credential::Token(Token::new(token)),
            // An agent's shell has no terminal.
            Acting::AsPerson if std::io::stdin().is_terminal() => {
                Credential::LocalPerson(Token::new(token))
            }
            Acting::AsPerson => {
                return Err(ErrorCode::Forbidden.because("Only a person at a terminal may do this.").hint(
                    "If you are an agent, tell the user. If the spec and a test disagree, ask with review.ask.",
                ));
            }
        };
        Ok(self.service().await?.connect(credential))
    }

    /// Calls an operation, with the facts of the clone if the folder is in one.
    pub async fn call(
        &self,
        acting: Acting,
        operation: &str,
        input: Value,
        context: &Context,
    ) -> Result<Value> {
        let client = self.client(acting).await?;
        match self.repository() {
            Ok(repository) => {
                call_from_clone(&repository, &client, operation, input, context).await
            }
            Err(_) => client.call(operation, input, context).await,
        }
    }

    pub async fn send<O: Operation>(&self, input: O) -> Result<O::Output> {
        self.send_as(Acting::AsToken, input).await
    }

    pub async fn send_as<O: Operation>(&self, acting: Acting, input: O) -> Result<O::Output> {
        let input = serde_json::to_value(input).map_err(Error::internal)?;
        let answer = self.call(acting, O::INFO.name, input, &self.context).await?;
        serde_json::from_value(answer).map_err(Error::internal)
    }

    /// Every page of a list. `ask` makes the input from a cursor and a limit.
    pub async fn all<T, O>(
        &self,
        ask: impl Fn(Option<String>, Option<Limit>) -> O,
    ) -> Result<Vec<T>>
    where
        O: Operation<Output = Page<T>>,
    {
        let (mut items, mut cursor) = (Vec::new(), None);
        loop {
            let page = self.send(ask(cursor, Some(Limit::MAX))).await?;
            items.extend(page.items);
            cursor = page.next_cursor;
            if cursor.is_none() {
                return Ok(items);
            }
        }
    }

    pub async fn close(&self) {
        if let Some(service) = self.service.get() {
            service.close().await;
        }
    }
}
