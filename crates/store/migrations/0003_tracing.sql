-- Guidance, and what traces a commit.

CREATE TABLE guidance (
    workspace BIGINT PRIMARY KEY REFERENCES workspaces,
    body TEXT NOT NULL
);

-- What a clone saw of a commit, beyond what the rules need.
CREATE TABLE commit_details (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    commit_id TEXT NOT NULL,
    committed_at BIGINT NOT NULL,
    PRIMARY KEY (workspace, commit_id)
);

CREATE TABLE commit_files (
    workspace BIGINT NOT NULL,
    commit_id TEXT NOT NULL,
    position BIGINT NOT NULL,
    path TEXT NOT NULL,
    PRIMARY KEY (workspace, commit_id, position),
    FOREIGN KEY (workspace, commit_id) REFERENCES commit_details
);

-- Commits that were amended, rebased or squashed away. A story's trace leaves them out.
CREATE TABLE abandoned_commits (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    commit_id TEXT NOT NULL,
    PRIMARY KEY (workspace, commit_id)
);
