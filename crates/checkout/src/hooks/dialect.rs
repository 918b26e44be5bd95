//! How each client wants a hook to answer. Several run each other's hook files, so the dialect is
//! told from the payload and never from the file.

use serde_json::{Map, Value, json};

greenproof_core::keyword! {
    /// The moments at which a coding agent runs a hook, by the names of `greenproof hook`.
    Event {
        PreToolUse = "pre-tool-use",
        SessionStart = "session-start",
        SubagentStart = "subagent-start",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// Also Codex and VS Code, and Copilot CLI when it runs Claude Code's hooks.
    Claude,
    Cursor,
    Copilot,
    Gemini,
    ClineExtension,
    ClineCli,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reply {
    Pass,
    /// Lets the work through, and tells the user why it was not checked.
    Unchecked(String),
    Deny(String),
    /// Text for the agent's context.
    Context(String),
}

impl Dialect {
    pub(super) fn of(payload: &Map<String, Value>) -> Self {
        let text = |key| payload.get(key).and_then(Value::as_str);
        let lower_case = |name: &str| name.starts_with(|c: char| c.is_ascii_lowercase());
        let event = text("hook_event_name").or(text("hookEventName"));
        match (text("hookName"), event) {
            (Some(name), _) if payload.contains_key("taskId") || name.contains('_') => {
                if lower_case(name) { Self::ClineCli } else { Self::ClineExtension }
            }
            _ if payload.contains_key("cursor_version") => Self::Cursor,
            (_, Some(event)) if lower_case(event) => Self::Cursor,
            (_, Some("BeforeTool")) => Self::Gemini,
            (_, None) if payload.contains_key("sessionId") || payload.contains_key("toolName") => {
                Self::Copilot
            }
            _ => Self::Claude,
        }
    }

    /// For a payload that cannot be read. Only Cursor takes silence for a refusal.
    pub fn guess() -> Self {
        if std::env::var_os("CURSOR_VERSION").is_some() { Self::Cursor } else { Self::Claude }
    }

    /// What to print. Codex refuses keys that it does not know, so no answer serves two dialects.
    pub fn render(self, event: Event, reply: &Reply) -> Option<Value> {
        use Dialect::*;
        let name = match event {
            Event::PreToolUse => "PreToolUse",
            Event::SessionStart => "SessionStart",
            Event::SubagentStart => "SubagentStart",
        };
        Some(match (self, reply) {
            (Claude, Reply::Deny(reason)) => json!({ "hookSpecificOutput": {
                "hookEventName": name,
                "permissionDecision": "deny",
                "permissionDecisionReason": reason,
            }}),
            (Cursor, Reply::Deny(reason)) => {
                json!({ "permission": "deny", "user_message": reason, "agent_message": reason })
            }
            (Copilot, Reply::Deny(reason)) => {
                json!({ "permissionDecision": "deny", "permissionDecisionReason": reason })
            }
            (Gemini, Reply::Deny(reason)) => json!({ "decision": "deny", "reason": reason }),
            (ClineExtension | ClineCli, Reply::Deny(reason)) => {
                json!({ "cancel": true, "errorMessage": reason })
            }

            (Cursor, Reply::Unchecked(why)) if event != Event::SessionStart => {
                json!({ "permission": "allow", "user_message": why })
            }
            (Cursor, _) if event != Event::SessionStart => json!({ "permission": "allow" }),
            (Claude | Gemini, Reply::Context(text)) => {
                json!({ "hookSpecificOutput": { "hookEventName": name, "additionalContext": text }})
            }
            (Cursor, Reply::Context(text)) => json!({ "additional_context": text }),
            (Copilot, Reply::Context(text)) => json!({ "additionalContext": text }),
            (ClineExtension, Reply::Context(text)) => {
                json!({ "cancel": false, "contextModification": text })
            }
            (ClineCli, Reply::Context(text)) => json!({ "cancel": false, "context": text }),

            (Claude | Gemini, Reply::Unchecked(why)) => json!({ "systemMessage": why }),
            (ClineExtension | ClineCli, _) => json!({ "cancel": false }),
            (Cursor, _) => json!({}),
            // An explicit `allow` would skip the user's own permission prompt.
            (Claude | Gemini | Copilot, _) => return None,
        })
    }
}
