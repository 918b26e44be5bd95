//! The one way in: authenticate, check the role, parse, open a transaction, handle, commit.

use async_trait::async_trait;
use greenproof_api::{
    Client, Context, Effect, Error, ErrorCode, Info, Needs, Operation, Role, Toolset, catalogue,
    exchange::*, ops::*, parse_input, with_operations,
};
use greenproof_store::Access;
use serde_json::Value;

use crate::{
    Credential, Service,
    auth::{Actor, authenticate},
    call::{Call, Handle},
    evidence::Brief,
    fault::{Fault, Result, refuse},
};

/// The client that reaches the handlers within this process.
#[derive(Debug, Clone)]
pub struct Connection {
    service: Service,
    credential: Credential,
}

#[async_trait]
impl Client for Connection {
    async fn call(&self, operation: &str, input: Value, context: &Context) -> Result<Value, Error> {
        let name = catalogue::find(operation)?.info.name;
        macro_rules! dispatch {
            ($($operation:ty),+) => {$(
                if name == <$operation>::INFO.name {
                    return Box::pin(self.operate::<$operation>(input, context)).await;
                }
            )+};
        }
        with_operations!(dispatch);
        Err(Error::internal(format_args!("{name} has no handler")))
    }

    async fn briefing(&self) -> Result<Briefing, Error> {
        self.exchange("evidence.briefing", Effect::Reads, Brief, &Context::default()).await
    }

    async fn announce(&self, facts: CloneFacts) -> Result<(), Error> {
        self.exchange("evidence.announce", Effect::Adds, facts, &Context::default()).await
    }

    async fn plan(&self, request: PlanRequest, context: &Context) -> Result<Plan, Error> {
        // It stores nothing, but whoever may not submit should hear so before the tests run.
        self.exchange("verify", Effect::Adds, request, context).await
    }

    async fn inspect_base(&self, question: BaseQuestion) -> Result<BaseAnswer, Error> {
        self.exchange("evidence.inspect", Effect::Reads, question, &Context::default()).await
    }

    async fn submit(&self, run: RunUpload, context: &Context) -> Result<Receipt, Error> {
        self.exchange("evidence.submit", Effect::Adds, run, context).await
    }

    async fn check_range(&self, range: RangeUpload) -> Result<RangeCheck, Error> {
        self.exchange("spec.check_range", Effect::Reads, range, &Context::default()).await
    }
}

impl Connection {
    pub(crate) fn new(service: Service, credential: Credential) -> Self {
        Self { service, credential }
    }

    async fn operate<O>(&self, input: Value, context: &Context) -> Result<Value, Error>
    where
        O: Operation + Handle<Answer = <O as Operation>::Output>,
    {
        let actor = self.admit(&O::INFO).await?;
        let input: O = parse_input(input)?;
        let mut again = (O::INFO.effect == Effect::Reads).then(|| input.clone());
        let mut answer = self.transact(&actor, &O::INFO, input, context).await;
        if let Some(input) = again.take_if(|_| matches!(answer, Err(Fault::MustWrite))) {
            let info = Info { effect: Effect::Adds, ..O::INFO };
            answer = self.transact(&actor, &info, input, context).await;
        }
        serde_json::to_value(answer?).map_err(Error::internal)
    }

    async fn exchange<R: Handle + Send>(
        &self,
        name: &'static str,
        effect: Effect,
        request: R,
        context: &Context,
    ) -> Result<R::Answer, Error> {
        let info = Info { name, toolset: Toolset::Core, effect, needs: Needs::Nothing };
        let actor = self.admit(&info).await?;
        Ok(self.transact(&actor, &info, request, context).await?)
    }

    async fn admit(&self, info: &Info) -> Result<Actor> {
        let mut accounts = self.service.database.accounts(Access::Read).await?;
        let actor = authenticate(&mut accounts, &self.credential).await;
        accounts.finish().await?;
        let (actor, name) = (actor?, info.name);
        match actor.role {
            role if role.may_call(info) => Ok(actor),
            Role::Agent | Role::Ci => refuse(
                ErrorCode::Forbidden,
                format!("Only a person may call {name}."),
                "Tell the user, who can do it at a terminal. If the spec and a test disagree, ask \
                 with review.ask.",
            ),
            role => refuse(
                ErrorCode::Forbidden,
                format!("A `{role}` token may not call {name}."),
                "Use an `agent` or `ci` token.",
            ),
        }
    }

    async fn transact<R: Handle + Send>(
        &self,
        actor: &Actor,
        info: &Info,
        request: R,
        context: &Context,
    ) -> Result<R::Answer> {
        let access = if info.effect == Effect::Reads { Access::Read } else { Access::Write };
        let space = self.service.database.space(actor.workspace.key, access).await?;
        let mut call = Call::new(space, access, actor.clone(), context.clone(), info.name);
        let answer = request.handle(&mut call).await;
        match answer {
            Ok(_) => call.space.commit().await?,
            Err(_) => call.space.rollback().await?,
        }
        answer
    }
}
