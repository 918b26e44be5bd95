//! One request by a person in a workspace. It is all that a page gets, so a page can do nothing that
//! an operation does not let that person do.

use std::{
    fmt::Display,
    str::FromStr,
    sync::atomic::{AtomicBool, Ordering},
};

use axum::{
    extract::{FromRequestParts, Path},
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use axum_extra::extract::{
    CookieJar,
    cookie::{Cookie, SameSite},
};
use greenproof_api::{
    Client, Context, Error, Operation, Result,
    ops::{CountReviews, Identity, WhoAmI},
};
use maud::{Markup, html};

use crate::{
    App, Audience,
    door::turn_away,
    failure::{Answer, no_such_page},
    form::{Form, whole_uri},
    place::Place,
    ui::layout::{Frame, Page},
};

/// Carries a sentence from a form's handler to the page that it leads to.
const NOTICE: &str = "greenproof_notice";

/// What a form's handler returns. On an error, the form's page is drawn again.
pub(crate) type Done = Result<Response>;

/// The route of a form: `$act` handles it, and `$page` is the page that holds it.
macro_rules! posted {
    ($act:path, $page:path) => {
        axum::routing::get($page).post(async |visit: Visit, mut form: Form| {
            let outcome = match form.refusal.take() {
                Some(unread) => Err(unread),
                None => $act(&visit, &mut form).await,
            };
            match outcome {
                Ok(response) => Ok(response),
                Err(error) => $page(visit.refuse(form, error)).await,
            }
        })
    };
}
pub(crate) use posted;

pub(crate) struct Visit {
    pub client: Box<dyn Client>,
    pub identity: Identity,
    pub audience: Audience,
    /// What to begin a link with that is used elsewhere.
    pub server: String,
    /// The address: its `action` is the path.
    pub query: Form,
    params: Vec<(String, String)>,
    notice: Option<String>,
    refused: Option<Form>,
    refusal_drawn: AtomicBool,
}

impl FromRequestParts<App> for Visit {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Response> {
        let uri = whole_uri(&parts.extensions, &parts.uri).clone();
        let begun = Self::begin(parts, Form::of(&uri), app).await;
        begun.map_err(|error| turn_away(error, &parts.method, &uri))
    }
}

impl Visit {
    async fn begin(parts: &mut Parts, query: Form, app: &App) -> Result<Self> {
        let params = Path::<Vec<(String, String)>>::from_request_parts(parts, app).await;
        let Path(params) = params.map_err(|_| no_such_page())?;
        let (_, space_id) = params.first().ok_or_else(no_such_page)?;
        let client = app.connect(&parts.headers, space_id)?;
        let cookies = CookieJar::from_headers(&parts.headers);
        Ok(Self {
            identity: client.send(WhoAmI {}, &Context::default()).await?,
            client,
            audience: app.audience,
            server: app.site.address(&parts.headers),
            query,
            params,
            notice: cookies.get(NOTICE).map(|cookie| cookie.value().to_owned()),
            refused: None,
            refusal_drawn: AtomicBool::new(false),
        })
    }

    pub async fn send<O: Operation>(&self, input: O) -> Result<O::Output> {
        self.client.send(input, &Context::default()).await
    }

    /// Whether to offer it. The service checks again.
    pub fn may<O: Operation>(&self) -> bool {
        self.identity.role.may_call(&O::INFO)
    }

    /// A `{name}` of the route.
    pub fn param<T: FromStr>(&self, name: &str) -> Result<T> {
        let found = self.params.iter().find(|(other, _)| other == name);
        found.and_then(|(_, value)| value.parse().ok()).ok_or_else(no_such_page)
    }

    /// The `{id}` of the route.
    pub fn id<T: FromStr>(&self) -> Result<T> {
        self.param("id")
    }

    pub fn cursor(&self) -> Option<String> {
        self.query.values("cursor").next().map(String::from)
    }

    pub fn to(&self, place: impl Place) -> String {
        format!("/w/{}{}", self.identity.space_id, place.path())
    }

    /// An address to add a query to.
    pub fn at(&self, place: impl Place) -> Form {
        Form::to(self.to(place))
    }

    /// This list with one filter changed, from its first page.
    pub fn varied(&self, name: &str, value: impl Display) -> String {
        self.query.clone().with("cursor", "").with(name, value).url()
    }

    /// An id that leads to its page.
    pub fn link(&self, id: impl Place + Display + Copy) -> Markup {
        html! { a.id href=(self.to(id)) { (id.to_string()) } }
    }

    /// The form to draw: `blank`, or what was typed into it if it has just been refused.
    pub fn form(&self, blank: Form) -> Form {
        match self.refused.as_ref().filter(|refused| refused.action == blank.action) {
            Some(refused) => {
                self.refusal_drawn.store(true, Ordering::Relaxed);
                refused.clone()
            }
            None => blank,
        }
    }

    /// The same visit, for drawing the form's page again.
    pub fn refuse(self, form: Form, error: Error) -> Self {
        Self { refused: Some(form.refused(error)), ..self }
    }

    /// Ends a form's handler: leads on to a page, which shows `notice` once.
    pub fn done(&self, place: impl Place, notice: impl Into<String>) -> Done {
        self.done_at(&self.at(place), notice)
    }

    /// As [`Self::done`], to an address with a query.
    pub fn done_at(&self, address: &Form, notice: impl Into<String>) -> Done {
        let cookie = Cookie::build((NOTICE, notice.into())).path(self.to("")).http_only(true);
        let cookies = CookieJar::new().add(cookie.same_site(SameSite::Strict));
        Ok((cookies, Redirect::to(&address.url())).into_response())
    }

    pub async fn show(&self, page: Page, content: Markup) -> Answer {
        let frame = Frame {
            waiting: self.send(CountReviews {}).await?.pending,
            notice: self.notice.as_deref(),
            orphan: self.refused.as_ref().filter(|_| !self.refusal_drawn.load(Ordering::Relaxed)),
        };
        let mut cookies = CookieJar::new();
        if self.notice.is_some() {
            cookies = cookies.add(Cookie::build(NOTICE).path(self.to("")).removal());
        }
        let status = self.refused.as_ref().map_or(StatusCode::OK, Form::status);
        Ok((status, cookies, page.draw(self, frame, content)).into_response())
    }
}
