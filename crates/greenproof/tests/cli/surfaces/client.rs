//! An MCP client that shows what is on the wire.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Stdio},
};

use serde_json::{Value, json};

use crate::support::{PROGRAM, Project};

pub struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
    pub instructions: String,
}

impl Client {
    pub fn start(project: &Project, args: &[&str]) -> Self {
        let mut command = project.command(PROGRAM);
        let mut server =
            command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, answers, instructions: String::new() };
        let hello = json!({
            "protocolVersion": "2025-06-18", "capabilities": {},
            "clientInfo": { "name": "tester", "version": "1" },
        });
        let welcome = client.request("initialize", hello);
        client.instructions = welcome["result"]["instructions"].as_str().unwrap().to_owned();
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        self.receive()
    }

    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.result(tool, arguments, false)
    }

    /// The error of a call that must be refused.
    #[track_caller]
    pub fn refusal(&mut self, tool: &str, arguments: Value) -> Value {
        self.result(tool, arguments, true)
    }

    #[track_caller]
    fn result(&mut self, tool: &str, arguments: Value, is_error: bool) -> Value {
        let answer = self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        let result = &answer["result"];
        assert_eq!(result["isError"], is_error, "{answer}");
        // Clients read different halves of a result.
        let text = result["content"][0]["text"].as_str().unwrap();
        assert_eq!(serde_json::from_str::<Value>(text).unwrap(), result["structuredContent"]);
        assert!(text.len() < 25_000, "{tool} answered with {} bytes", text.len());
        result["structuredContent"].clone()
    }

    fn send(&mut self, message: Value) {
        self.server.stdin.as_ref().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }
}

impl Drop for Client {
    /// Waiting closes its input, which must end it.
    fn drop(&mut self) {
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking(), "{status}");
    }
}
