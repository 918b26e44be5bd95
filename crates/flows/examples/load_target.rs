//! A loopback server for measuring the load test. It prints its URL. `/` answers at once, and
//! `/slow` after 100 ms, but every fifth time after 200 ms and every fiftieth after 400 ms.

use std::{
    convert::Infallible,
    io,
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use bytes::Bytes;
use http_body_util::Full;
use hyper::{Request, Response, body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use tokio::net::TcpListener;

#[tokio::main(flavor = "current_thread")]
async fn main() -> io::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}", listener.local_addr()?);
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        tokio::spawn(
            http1::Builder::new().serve_connection(TokioIo::new(stream), service_fn(answer)),
        );
    }
}

async fn answer(request: Request<Incoming>) -> Result<Response<Full<Bytes>>, Infallible> {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    if request.uri().path() == "/slow" {
        let delay = match COUNT.fetch_add(1, Ordering::Relaxed) {
            count if count.is_multiple_of(50) => 400,
            count if count.is_multiple_of(5) => 200,
            _ => 100,
        };
        tokio::time::sleep(Duration::from_millis(delay)).await;
    }
    Ok(Response::new(Full::new(Bytes::from_static(br#"{"ok":true}"#))))
}
