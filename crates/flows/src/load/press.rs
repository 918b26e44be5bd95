//! Makes the load.

use std::{cell::RefCell, rc::Rc, time::Duration};

use greenproof_core::flow::ErrorKind;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep_until, timeout_at},
};

use super::{
    Plan,
    tally::{Example, Tally},
};
use crate::http::{PATIENCE, Step, User};

/// Of an answer whose JSON is read, and of any other. Every user may hold one.
const KEEP_JSON_BYTES: usize = 512 << 10;
const KEEP_BYTES: usize = 4 << 10;
/// After a request without an answer. Without it, a target that is down would be called in a tight loop.
const PAUSE: Duration = Duration::from_millis(50);
/// How long after the end a request that is overdue is still sent.
const GRACE: Duration = Duration::from_secs(1);
/// How late the timer wakes by design, which is not the target's doing.
const TIMER_SLACK: Duration = Duration::from_millis(2);

struct Shared {
    plan: Plan,
    start: Instant,
    end: Instant,
    deadline: Instant,
    tally: RefCell<Tally>,
}

/// A user on its way through the steps.
struct Walker {
    user: User,
    next: usize,
    free_since: Instant,
}

pub async fn press(plan: Plan) -> Tally {
    let (start, load) = (Instant::now(), plan.load);
    let end = start + Duration::from_secs(load.duration_seconds.into());
    let deadline = (end + PATIENCE).min(start + plan.time_limit);
    let tally = RefCell::new(Tally::new(load.duration_seconds));
    let shared = Rc::new(Shared { plan, start, end, deadline, tally });
    let walker = || Walker { user: shared.plan.user.another(), next: 0, free_since: start };
    let walkers = (0..load.connections).map(|_| walker()).collect();
    match load.rate_per_second {
        Some(rate) => at_rate(&shared, walkers, rate).await,
        None => flat_out(&shared, walkers).await,
    }
    shared.tally.replace(Tally::new(1))
}

async fn flat_out(shared: &Rc<Shared>, walkers: Vec<Walker>) {
    let mut busy = JoinSet::new();
    for mut walker in walkers {
        let shared = shared.clone();
        busy.spawn_local(async move {
            loop {
                let unanswered = walker.step(&shared, Instant::now()).await;
                if unanswered {
                    sleep_until(shared.end.min(Instant::now() + PAUSE)).await;
                }
                if Instant::now() >= shared.end {
                    break;
                }
            }
        });
    }
    busy.join_all().await;
}

/// A request's time counts from when it was due. Counted from when it left, a server that stalls
/// would hold back the very requests that show the stall.
async fn at_rate(shared: &Rc<Shared>, mut idle: Vec<Walker>, rate: u32) {
    let total = rate * shared.plan.load.duration_seconds;
    let due_of = |number: u32| shared.start + Duration::from_secs(number.into()) / rate;
    let last_call = shared.deadline.min(shared.end + GRACE);
    let (mut busy, mut sent) = (JoinSet::new(), 0);
    while sent < total && Instant::now() < last_call {
        let due = due_of(sent);
        if due > Instant::now() {
            sleep_until(due).await;
        }
        // The user who was last busy goes next. In turn, many users would never pass their first step.
        idle.extend(std::iter::from_fn(|| busy.try_join_next()).flatten());
        let mut walker = match idle.pop() {
            Some(walker) => walker,
            None => match timeout_at(last_call, busy.join_next()).await {
                Ok(Some(Ok(walker))) => walker,
                _ => break,
            },
        };
        let slack = if walker.free_since <= due { TIMER_SLACK } else { Duration::ZERO };
        let shared = shared.clone();
        busy.spawn_local(async move {
            walker.step(&shared, Instant::now().min(due + slack)).await;
            walker.free_since = Instant::now();
            walker
        });
        sent += 1;
    }
    let given_up = Instant::now();
    busy.join_all().await;
    let mut tally = shared.tally.borrow_mut();
    for number in sent..total {
        tally.record(
            given_up - shared.start,
            Some(given_up - due_of(number)),
            Some(ErrorKind::NotSent),
        );
    }
}

impl Walker {
    /// Gives whether the request failed without an answer.
    async fn step(&mut self, shared: &Shared, since: Instant) -> bool {
        let steps = &shared.plan.steps;
        let step = &steps[self.next];
        let keep = if step.reads_json() { KEEP_JSON_BYTES } else { KEEP_BYTES };
        let attempt = self.user.attempt(step, keep, since, shared.deadline).await;
        let (error, unanswered) =
            (attempt.faults.first().map(|fault| fault.kind), !attempt.was_answered());

        let mut tally = shared.tally.borrow_mut();
        let ended = since + attempt.took - shared.start;
        // A request that fails at once says nothing of how fast answers are.
        let timed = !unanswered || error == Some(ErrorKind::Timeout);
        tally.record(ended, timed.then_some(attempt.took), error);
        if let Some(kind) = error {
            tally.examples.entry(kind).or_insert_with(|| Example {
                step: step.title.clone(),
                attempt,
                credentials: self.user.credentials(steps),
            });
        }

        self.next += 1;
        let can_go_on = |next: &Step| next.needs.iter().all(|name| self.user.has_captured(name));
        if !steps.get(self.next).is_some_and(can_go_on) {
            self.next = 0;
            self.user.start_over();
        }
        unanswered
    }
}
