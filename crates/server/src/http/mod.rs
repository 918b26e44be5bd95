//! The team server. It keeps nothing between requests, so any number can share a database.

mod answer;
mod api;
mod body;
mod browser;
mod caller;
mod flows;
mod mcp;
mod observe;
mod openapi;
pub mod session;
mod site;

use std::{sync::Arc, time::Duration};

pub use axum::Router;
use axum::{
    middleware,
    routing::{get, post},
    serve::ListenerExt,
};
use greenproof_api::{Error, Result};
use greenproof_service::{Service, attestation::PublishedKey};
use tokio::{
    net::TcpListener,
    sync::{Notify, OnceCell},
};

pub use self::site::Site;

/// How long requests that are under way may take once the server is told to stop.
const GRACE: Duration = Duration::from_secs(25);

#[derive(Clone)]
struct App {
    service: Service,
    site: Arc<Site>,
    metrics: Arc<observe::Metrics>,
    /// Once made, it never changes.
    key: Arc<OnceCell<PublishedKey>>,
}

/// Serves the API, and `pages` beside it, until `stop` ends and the open requests are answered.
pub async fn serve(
    listener: TcpListener,
    service: Service,
    site: Site,
    pages: Router,
    stop: impl Future<Output = ()> + Send + 'static,
) -> Result<()> {
    service.keep_journal();
    let app = App { service, site: Arc::new(site), metrics: Arc::default(), key: Arc::default() };
    let router = routes()
        .with_state(app.clone())
        .merge(pages)
        .layer(middleware::from_fn_with_state(app, observe::guard_and_record));

    let stopping = Arc::new(Notify::new());
    let told = stopping.clone();
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let serving =
        axum::serve(listener, router.into_make_service()).with_graceful_shutdown(async move {
            stop.await;
            tracing::info!("stopping");
            told.notify_one();
        });
    let overdue = async {
        stopping.notified().await;
        tokio::time::sleep(GRACE).await;
        tracing::warn!("some requests did not finish in time");
    };
    tokio::select! {
        served = serving => served.map_err(Error::internal),
        () = overdue => Ok(()),
    }
}

fn routes() -> Router<App> {
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(api::ready))
        .route("/metrics", get(observe::metrics))
        .route("/api/v1/openapi.json", get(openapi::document))
        .route("/api/v1/keys", get(api::keys))
        .route("/api/v1/session", post(session::begin).delete(session::end))
        .route("/api/v1/call/{operation}", post(api::call))
        .route("/api/v1/mcp", post(mcp::message))
        .route("/api/v1/mcp/tokens/exchange", post(api::whoami))
        .route("/api/v1/evidence", post(api::evidence))
        .route("/api/v1/jobs", post(api::evidence))
        .route("/api/v1/blobs", post(api::put_blob))
        .route("/api/v1/blobs/{id}", get(api::get_blob))
        .merge(browser::routes())
        .merge(flows::routes())
        .route("/api/{*rest}", axum::routing::any(answer::no_such_route))
        .method_not_allowed_fallback(answer::no_such_method)
}
