-- A workspace's webhook, and the messages for it.

CREATE TABLE webhooks (
    workspace BIGINT PRIMARY KEY REFERENCES workspaces,
    url TEXT NOT NULL,
    -- Signing needs it in the clear.
    secret TEXT NOT NULL,
    last_attempt_at BIGINT,
    last_problem TEXT
);

-- Written in the transaction of what they tell. One that is sent stays, so that it is told once.
CREATE TABLE webhook_messages (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id TEXT NOT NULL,
    event TEXT NOT NULL,
    summary TEXT NOT NULL,
    page TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    attempts BIGINT NOT NULL,
    due_at BIGINT,
    PRIMARY KEY (workspace, id)
);
CREATE INDEX webhook_messages_due ON webhook_messages (due_at) WHERE due_at IS NOT NULL;
