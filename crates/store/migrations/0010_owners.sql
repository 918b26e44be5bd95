-- Whom ids and work belong to, and what a person has purged.

-- The clone that the work was started in or, with HEAD detached, the worktree. It is empty for work
-- that was started outside a clone or by an older version, and that then holds in every clone.
ALTER TABLE work_items ADD COLUMN workplace TEXT NOT NULL DEFAULT '';
DROP INDEX active_work;
CREATE UNIQUE INDEX active_work ON work_items (workspace, actor, branch, workplace)
    WHERE finished_at IS NULL;

-- How many of a counter's numbers were passed over, since the repository used them already.
ALTER TABLE counters ADD COLUMN skipped BIGINT NOT NULL DEFAULT 0;

-- When a case got its id, and the commit that its author's clone was at. A case that had its id
-- before, in the file that it was imported from, has no row. Nor has one of an older version.
CREATE TABLE case_creations (
    workspace BIGINT NOT NULL,
    case_id BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    commit_id TEXT,
    PRIMARY KEY (workspace, case_id),
    FOREIGN KEY (workspace, case_id) REFERENCES cases
);

-- The names in which tests carried a case's id before the case existed.
CREATE TABLE older_mentions (
    workspace BIGINT NOT NULL,
    case_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (workspace, case_id, name),
    FOREIGN KEY (workspace, case_id) REFERENCES cases
);

-- Only its hashes were sent, since its file was not committed.
ALTER TABLE texts ADD COLUMN withheld BIGINT NOT NULL DEFAULT 0;
-- A person removed its source, and it is not stored again.
ALTER TABLE texts ADD COLUMN purged BIGINT NOT NULL DEFAULT 0;
CREATE INDEX purged_texts ON texts (workspace, fingerprint) WHERE purged = 1;

-- What is needed to find a purged secret in later runs, without keeping the secret.
CREATE TABLE purged_secrets (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id BIGINT NOT NULL,
    length BIGINT NOT NULL,
    checksum BIGINT NOT NULL,
    hash TEXT NOT NULL,
    PRIMARY KEY (workspace, id)
);
