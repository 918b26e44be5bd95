//! Requests that are refused before they are read.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
};

use serde_json::json;

use crate::support::{Project, Server};

#[test]
fn a_foreign_host_or_origin_is_refused() {
    let args = [
        "--listen",
        "127.0.0.1:0",
        "--public-url",
        "https://proof.example.com",
        "--allow-host",
        "inside",
    ];
    let server = Server::start_at(&Project::without_git(), &args);
    let agent = server.bearer(&server.token(&server.workspace("Shop"), "agent"));
    for (header, value, admitted) in [
        ("host", "proof.example.com", true),
        ("host", "inside:4747", true),
        ("host", "localhost:1", true),
        ("host", "other.example.com", false),
        ("host", "proof.example.com.example.org", false),
        ("origin", "https://proof.example.com", true),
        ("origin", &server.url, true),
        ("origin", "https://other.example.com", false),
        ("origin", "http://127.0.0.1:1", false),
        ("origin", "null", false),
    ] {
        let caller = agent.with(header, value);
        let outcome = caller.outcome("project.whoami", json!({}));
        assert_eq!(outcome, if admitted { "ok" } else { "forbidden" }, "{header}: {value}");
        assert!(admitted || caller.post("/api/v1/mcp", &json!({})).0 == 403, "{header}: {value}");
    }
}

#[test]
fn a_body_past_its_limit_is_refused_though_none_of_it_was_sent() {
    let server = Server::start();
    let token = server.token(&server.workspace("Shop"), "agent");
    let status_of = |route: &str, token: &str, length: usize| {
        let mut stream = TcpStream::connect(server.address()).unwrap();
        let head = format!(
            "POST /api/v1/{route} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\
             Content-Type: application/json\r\nContent-Length: {length}\r\n\r\n"
        );
        stream.write_all(head.as_bytes()).unwrap();
        BufReader::new(stream).lines().next().unwrap().unwrap()[9..12].to_owned()
    };
    for (route, mib) in [
        ("mcp", 4),
        ("call/case.get", 4),
        ("call/run.import", 256),
        ("blobs", 100),
        ("evidence", 512),
    ] {
        assert_eq!(status_of(route, &token, (mib << 20) + 1), "413", "{route}");
        assert_eq!(status_of(route, "grn_unknown", mib << 20), "401", "{route}");
    }

    let agent = server.bearer(&token);
    let cases = vec![json!({ "title": "A case" }); 1001];
    assert_eq!(agent.outcome("case.create_batch", json!({ "cases": cases })), "too_large");
    let nested = (0..129).fold(json!(1), |inner, _| json!([inner]));
    assert_eq!(agent.outcome("case.get", json!({ "id": nested })), "too_large");
}

#[test]
fn a_client_that_sends_all_before_it_listens_hears_the_answer() {
    let server = Server::start();
    let token = server.token(&server.workspace("Shop"), "agent");
    let status_in_chunks = |route: &str, token: &str, mib: usize| {
        let mut stream = TcpStream::connect(server.address()).unwrap();
        let head = format!(
            "POST /api/v1/{route} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n\
             Content-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n"
        );
        let chunk = format!("100000\r\n{}\r\n", " ".repeat(1 << 20));
        stream
            .write_all([head, chunk.repeat(mib), "0\r\n\r\n".into()].concat().as_bytes())
            .unwrap();
        BufReader::new(stream).lines().next().unwrap().unwrap()[9..12].to_owned()
    };
    assert_eq!(status_in_chunks("call/case.get", &token, 20), "413");
    assert_eq!(status_in_chunks("blobs", "grn_unknown", 20), "401");
    assert_eq!(status_in_chunks("blobs", &token, 20), "200");
}
