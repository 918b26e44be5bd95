//! One job, from its lease to its end. Dropping its task ends the browser.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use greenproof_api::{
    Client, Result,
    jobs::{Beat, Finish, Lease, Order, Work},
};
use greenproof_core::browser::Section;
use tokio::sync::watch;

use crate::{Runner, tasks};

/// A cancellation is heard of within this time.
const BEAT: Duration = Duration::from_millis(700);
/// A job that has ended its runner so often is likely to end the next one too.
const MOST_ATTEMPTS: u32 = 5;

pub(crate) async fn hold(
    runner: Runner,
    client: Arc<dyn Client>,
    order: Order,
    mut stopping: watch::Receiver<bool>,
) {
    let (lease, (tell, news)) = (order.lease, watch::channel(Vec::new()));
    let job = lease.job.0;
    tracing::info!(job, attempt = lease.attempt, "job taken");
    let work = async {
        if lease.attempt > MOST_ATTEMPTS {
            return Work::Failed(format!("Its runner was lost {MOST_ATTEMPTS} times."));
        }
        tasks::carry_out(&runner, &*client, order, &tell).await.unwrap_or_else(Work::Failed)
    };
    let whole = async { hand_in(&*client, lease, work.await).await };
    tokio::select! {
        biased;
        taken = whole => match taken {
            Ok(true) => tracing::info!(job, "job handed in"),
            Ok(false) => tracing::info!(job, "job ended elsewhere"),
            Err(error) => tracing::warn!(job, cause = error.message, "job was not handed in"),
        },
        () = keep(&runner, &*client, lease, news) => tracing::info!(job, "job is no longer this runner's"),
        _ = stopping.changed() => {}
    }
    if *stopping.borrow() {
        // Otherwise it would wait for its lease to run out.
        let back = client.beat(Beat { lease, lease_seconds: 0, sections: None });
        let _ = tokio::time::timeout(Duration::from_secs(3), back).await;
    }
}

/// Ends when the lease is lost.
async fn keep(
    runner: &Runner,
    client: &dyn Client,
    lease: Lease,
    mut news: watch::Receiver<Vec<Section>>,
) {
    let mut heard = Instant::now();
    // Past twice the lease without a server, another runner has surely been given the job.
    while heard.elapsed() < runner.lease * 2 {
        tokio::time::sleep(BEAT).await;
        let sections =
            news.has_changed().is_ok_and(|new| new).then(|| news.borrow_and_update().clone());
        match client.beat(Beat { lease, lease_seconds: runner.lease_seconds(), sections }).await {
            Ok(true) => heard = Instant::now(),
            Err(error) if error.retryable => news.mark_changed(),
            Ok(false) | Err(_) => return,
        }
    }
}

async fn hand_in(client: &dyn Client, lease: Lease, work: Work) -> Result<bool> {
    match patiently(|| client.finish_job(Finish { lease, work: work.clone() })).await {
        // Left open, the job would be done again, and refused again.
        Err(refusal) => {
            let work = Work::Failed(format!("Its results were refused: {}", refusal.message));
            client.finish_job(Finish { lease, work }).await
        }
        taken => taken,
    }
}

/// Tries until the server answers. Losing the lease is what ends this.
pub(crate) async fn patiently<T, F: Future<Output = Result<T>>>(
    attempt: impl Fn() -> F,
) -> Result<T> {
    loop {
        match attempt().await {
            Err(error) if error.retryable => {}
            answer => return answer,
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}
