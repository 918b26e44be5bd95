use greenproof_core::quality::EntryKind;
use greenproof_knowledge::{Hit, advise, entries, search};

/// Each line is the entry that should be found, and what someone might ask.
const PROBLEMS: &str = "\
idempotency-key: Stripe sometimes sends the same webhook again and the customer gets billed twice
circuit-breaker: When the recommendations API is down our whole site hangs until it times out
retry: S3 uploads fail once in a while with a connection reset, and work when run again
work-queue: Signing up takes 8 seconds because we send the welcome email inside the request
cache-aside: The home page runs the same expensive query for every visitor, though it changes daily
optimistic-locking: Two admins open the same product, both hit save, and one's edits vanish
saga: Checkout calls the stock, payment and shipping services; if shipping fails we have to refund
transactional-outbox: We commit the order then publish to RabbitMQ, and sometimes the message never goes out
strangler-fig: We have a 15-year-old PHP app and want to move off it bit by bit without downtime
state: Subscriptions have is_active, is_paused and is_cancelled booleans which contradict each other
strategy: Tax is calculated differently per country and the if-else keeps growing
adapter: We want to support both Twilio and Vonage for SMS and be able to change provider
command: Add ctrl-z undo to our drawing tool
event-sourcing: Auditors ask what an account looked like last March and who changed it
rate-limit: One customer's script hammers our API with thousands of requests a second
bulkhead: Big exports take all database connections so logins fail
dependency-injection: I can't test this class because it calls datetime.now and news up an HTTP client
feature-flag: Ship the redesign to 5% of customers first and be able to switch it off
keyset-pagination: Page 5000 of the orders list takes forever
cqrs: The analytics dashboard joins nine tables and slows production
plugin: Let outside developers add their own exporters without forking
middleware: Every route handler starts with the same auth check
value-object: Someone added dollars to euros because both are floats
publish-subscribe: Billing, search and email services all need to hear about new users
page-object: Renaming a CSS class broke 40 Cypress tests
composite: Categories contain products and subcategories to any depth
builder: This constructor takes twelve arguments and most are optional
modular-monolith: Five developers, one tangled codebase: should we split into microservices?
work-queue: Transcoding uploaded videos ties up the web workers for minutes
idempotency-key: The mobile app resends the POST on bad signal and we end up with two bookings
circuit-breaker: Stop calling the fraud service while it is unhealthy and use a default
cache-aside: We look up exchange rates on every request but they only change hourly
state: A support ticket can jump from closed straight to in progress, which should be illegal
observer: The sidebar and the chart should both update when the selection changes
visitor: We keep adding new analyses over the same expression tree
pipeline: A 40 GB log file has to be filtered, parsed and aggregated
anti-corruption-layer: SAP's cryptic column names have spread all over our code
api-gateway: The iOS app calls seven microservices on launch
repository: Raw SQL strings are all over the view functions
ports-and-adapters: Our domain logic imports Django everywhere and we want to reuse it in a CLI
optimistic-locking: Concurrent updates to the stock count clobber each other
retry: The geocoder returns a 502 now and then
decorator: Measure how long each storage call takes without editing the storage classes
fake-object: The tests hit the real payment sandbox and are slow
feature-flag: Let beta testers try the new editor before everyone else
rate-limit: Stop people guessing passwords on the login form
strategy: Users pick how results are sorted, and we will have more ways soon
transactional-outbox: The database and the Kafka topic disagree after a crash";

/// Problems told as what happened. No entry or weight was tuned on these or on `RESTATED`. Keep it
/// so: they tell how well the ranking generalises.
const STORIES: &str = "\
work-queue: Generating the yearly statement makes the browser spin until nginx gives up
idempotency-key: If the consumer restarts mid-batch, some people receive their payout two times
circuit-breaker: Elasticsearch fell over last night and every request sat there for 30 seconds
cache-aside: We load the same permissions from Postgres hundreds of times a minute
state: Loans get paid out before they have been reviewed, since any code can set the status
observer: When the theme is switched, all open windows have to know
pipeline: One script downloads, unzips, dedupes and uploads, and we can't rerun just one part
adapter: Marketing may drop Mailchimp for something else next year
strangler-fig: Management wants the old Perl billing system rewritten, but we can't freeze features
optimistic-locking: My colleague's save wiped out the paragraph I had just written
retry: DNS lookups fail about one time in a thousand and the nightly job dies
feature-flag: We want to compare conversion between two versions of the pricing page
rate-limit: A competitor is crawling our catalogue as fast as it can
strategy: Each marketplace has its own commission formula
saga: The flight was booked but the hotel was full, and nobody released the seat
cqrs: The monthly revenue report locks the orders table
value-object: A function got the weight in pounds where it expected kilograms
bulkhead: A single big tenant makes the app sluggish for all the others
middleware: People forget to verify the JWT when they write a new endpoint
dependency-injection: The expiry test only passes on weekdays because the code reads the system clock";

/// The same problems in general engineering terms.
const RESTATED: &str = "\
work-queue: A long-running report is generated synchronously and the HTTP request times out
idempotency-key: Messages are redelivered after a restart, causing duplicate side effects
circuit-breaker: An unavailable dependency makes all requests block until their timeout
cache-aside: Frequent identical database reads of data that rarely changes
state: Nothing enforces the order of status changes in an approval workflow
observer: Several UI components must be notified when a shared setting changes
pipeline: A monolithic data processing script whose steps cannot be run separately
adapter: We may need to replace a third-party email provider
strangler-fig: Rewrite a legacy system while continuing to ship features
optimistic-locking: Concurrent writers overwrite each other's updates
retry: Rare transient network errors abort a batch job
feature-flag: Run an experiment that shows two variants to different users
rate-limit: An abusive client sends excessive requests
strategy: The calculation varies by partner and must be selected at runtime
saga: A multi-step booking across services is left inconsistent when one step fails
cqrs: Heavy reporting queries contend with transactional writes
value-object: Quantities in different units are all plain numbers and get confused
bulkhead: One tenant exhausts shared resources and degrades the others
middleware: Authentication has to be applied consistently to all endpoints
dependency-injection: Code that reads the system clock directly is hard to test";

const QUERIES: &str = "\
large-class: god class
swallowed-error: empty catch block
duplicate-code: copy pasted code
guard-clauses: early returns
long-parameter-list: function with too many parameters
order-dependent-tests: test passes alone but fails in the suite
sleepy-test: flaky test with sleep
cyclic-dependency: circular imports
n-plus-one-queries: N+1
ports-and-adapters: hexagonal architecture
cache-aside: memoization
cqrs: materialized views
parameterize-test: table driven tests
flag-argument: boolean parameters";

fn ids(hits: Vec<Hit>) -> Vec<&'static str> {
    hits.into_iter().map(|hit| hit.entry.id).collect()
}

/// The lines whose entry is not among what `find` returns.
fn misses(table: &str, find: impl Fn(&str) -> Vec<Hit>) -> Vec<String> {
    let rows = table.lines().filter_map(|line| line.split_once(": "));
    let found = rows.map(|(wanted, query)| (wanted, ids(find(query))));
    let missed = found.filter(|(wanted, found)| !found.contains(wanted));
    missed.map(|(wanted, found)| format!("{wanted}: {found:?}")).collect()
}

#[test]
fn a_described_problem_finds_its_pattern() {
    let not_first = misses(PROBLEMS, |problem| advise(problem, 1));
    assert_eq!(misses(PROBLEMS, |problem| advise(problem, 3)), [""; 0], "{not_first:#?}");
    assert!(not_first.len() * 5 <= PROBLEMS.lines().count(), "{not_first:#?}");
}

/// Ranking by words fails on most stories. The figures are those of docs/quality.md.
#[test]
fn problems_that_it_was_not_tuned_on_rank_no_worse_than_documented() {
    for (table, documented) in [(STORIES, [4, 7]), (RESTATED, [16, 16])] {
        let missed = [1, 3].map(|limit| misses(table, |problem| advise(problem, limit)));
        let found = missed.each_ref().map(|missed| table.lines().count() - missed.len());
        println!("first, and in the first three: {found:?}");
        assert!(found[0] >= documented[0] && found[1] >= documented[1], "{missed:#?}");
    }
}

#[test]
fn a_query_finds_its_entry_first() {
    assert_eq!(misses(QUERIES, |query| search(query, None, 1)), [""; 0]);
    for entry in entries() {
        assert_eq!(ids(search(entry.title, None, 1)), [entry.id]);
        assert_eq!(ids(search(entry.id, None, 1)), [entry.id]);
    }
}

#[test]
fn advice_is_patterns_with_the_words_that_matched() {
    let hits = advise("Duplicate code handles duplicated WEBHOOKS", 10);
    assert!(hits.iter().all(|hit| hit.entry.kind == EntryKind::Pattern));
    assert_eq!(hits[0].entry.id, "idempotency-key");
    assert_eq!(hits[0].matched, ["duplicate", "webhooks"]);
}

#[test]
fn a_pattern_is_not_advised_for_the_trouble_that_it_causes() {
    assert!(ids(search("stale", None, 5)).contains(&"cache-aside"));
    assert!(!ids(advise("stale", 5)).contains(&"cache-aside"));
}

#[test]
fn a_kind_narrows_the_search_before_the_limit() {
    let hits = search("long function", Some(EntryKind::Refactoring), 2);
    let kinds: Vec<_> = hits.iter().map(|hit| hit.entry.kind).collect();
    assert_eq!(kinds, [EntryKind::Refactoring; 2]);
}

#[test]
fn a_query_without_a_known_word_finds_nothing() {
    for query in ["", " \0 ", "what should we do?", "zebra marmalade", &"語".repeat(10_000)] {
        assert_eq!(search(query, None, 5), []);
        assert_eq!(advise(query, 5), []);
    }
}
