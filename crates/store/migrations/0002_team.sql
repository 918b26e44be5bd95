-- People, tokens and what a team server keeps. Every secret is stored as a hash.

-- Null for the person of a local workspace, who never signs in with one.
ALTER TABLE users ADD COLUMN password TEXT;

ALTER TABLE tokens ADD COLUMN label TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN expires_at BIGINT;
ALTER TABLE tokens ADD COLUMN last_used_at BIGINT;
ALTER TABLE tokens ADD COLUMN revoked_at BIGINT;
CREATE INDEX tokens_by_workspace ON tokens (workspace, id);
CREATE INDEX members_by_user ON members (user_id);

CREATE TABLE sessions (
    hash TEXT PRIMARY KEY,
    user_id BIGINT NOT NULL REFERENCES users,
    expires_at BIGINT NOT NULL
);
CREATE INDEX sessions_by_user ON sessions (user_id);

-- In the database, so that the limit holds across servers.
CREATE TABLE sign_in_attempts (
    email TEXT PRIMARY KEY,
    attempts BIGINT NOT NULL,
    forgotten_at BIGINT NOT NULL
);
CREATE INDEX sign_in_attempts_by_age ON sign_in_attempts (forgotten_at);

CREATE TABLE invitations (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    email TEXT NOT NULL,
    role TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (workspace, email)
);

ALTER TABLE activity ADD COLUMN branch TEXT;
ALTER TABLE activity ADD COLUMN commit_id TEXT;
ALTER TABLE activity ADD COLUMN kind TEXT NOT NULL DEFAULT 'write';
ALTER TABLE activity ADD COLUMN times BIGINT NOT NULL DEFAULT 1;
CREATE INDEX activity_writes ON activity (workspace, id) WHERE kind = 'write';
CREATE INDEX activity_by_process ON activity (workspace, process, id) WHERE process IS NOT NULL;

-- The activity of each agent process, summed.
CREATE TABLE agent_sessions (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    process TEXT NOT NULL,
    agent TEXT NOT NULL,
    actor TEXT NOT NULL,
    branch TEXT,
    started_at BIGINT NOT NULL,
    last_seen_at BIGINT NOT NULL,
    last_activity BIGINT NOT NULL,
    writes BIGINT NOT NULL,
    reads BIGINT NOT NULL,
    refusals BIGINT NOT NULL,
    PRIMARY KEY (workspace, process)
);
CREATE INDEX agent_sessions_by_recency ON agent_sessions (workspace, last_activity);

-- Tells an upload that is sent again from a new one.
CREATE TABLE run_keys (
    workspace BIGINT NOT NULL,
    upload_key TEXT NOT NULL,
    run BIGINT NOT NULL,
    PRIMARY KEY (workspace, upload_key),
    FOREIGN KEY (workspace, run) REFERENCES runs
);

-- The files that the blob store holds.
CREATE TABLE blobs (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id TEXT NOT NULL,
    size BIGINT NOT NULL,
    PRIMARY KEY (workspace, id)
);

CREATE TABLE media (
    workspace BIGINT NOT NULL,
    id BIGINT NOT NULL,
    name TEXT NOT NULL,
    content_type TEXT NOT NULL,
    blob_id TEXT NOT NULL,
    run BIGINT,
    subject TEXT,
    uploaded_by TEXT NOT NULL,
    uploaded_at BIGINT NOT NULL,
    PRIMARY KEY (workspace, id),
    FOREIGN KEY (workspace, blob_id) REFERENCES blobs,
    FOREIGN KEY (workspace, run) REFERENCES runs
);
CREATE INDEX media_by_run ON media (workspace, run, id);
CREATE INDEX media_by_blob ON media (workspace, blob_id);
CREATE INDEX media_by_subject ON media (workspace, subject, id);
