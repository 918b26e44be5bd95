ALTER TABLE policies ADD COLUMN review_test_edits BIGINT NOT NULL DEFAULT 0;

ALTER TABLE runs ADD COLUMN rules_version BIGINT NOT NULL DEFAULT 1;
-- Where its tests or its harness came from, if that is not `tree`.
ALTER TABLE runs ADD COLUMN tests_tree TEXT;

-- Where the test is written, from the top of the repository.
ALTER TABLE results ADD COLUMN source_file TEXT;
ALTER TABLE results ADD COLUMN source_line BIGINT;

-- JSON: what the text checks. It is worked out when a change first touches the text.
ALTER TABLE texts ADD COLUMN details TEXT;

-- The code on which it was raised.
ALTER TABLE reviews ADD COLUMN tree TEXT;
ALTER TABLE review_items ADD COLUMN failure TEXT;
ALTER TABLE review_items ADD COLUMN source_file TEXT;
ALTER TABLE review_items ADD COLUMN source_line BIGINT;

CREATE INDEX work_items_by_branch ON work_items (workspace, branch);

-- New tests that a run's source holds, and that none of its results names.
CREATE TABLE unrun_tests (
    workspace BIGINT NOT NULL,
    run BIGINT NOT NULL,
    position BIGINT NOT NULL,
    suite TEXT NOT NULL,
    file TEXT NOT NULL,
    class TEXT NOT NULL,
    name TEXT NOT NULL,
    source_file TEXT NOT NULL,
    source_line BIGINT,
    fingerprint TEXT NOT NULL,
    is_conditional BIGINT NOT NULL,
    PRIMARY KEY (workspace, run, position),
    FOREIGN KEY (workspace, run) REFERENCES runs
);

-- New tests that belong to no case, and failed during work on `subject`.
CREATE TABLE subject_locks (
    workspace BIGINT NOT NULL,
    subject TEXT NOT NULL,
    test_key TEXT NOT NULL,
    suite TEXT NOT NULL,
    file TEXT NOT NULL,
    class TEXT NOT NULL,
    name TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    run BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    PRIMARY KEY (workspace, subject, test_key),
    FOREIGN KEY (workspace, run) REFERENCES runs
);

-- Approvals of a failing test that has passed since, by their review item's `to_text`.
CREATE TABLE ended_approvals (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    state TEXT NOT NULL,
    PRIMARY KEY (workspace, state)
);

-- Edits of tests and harness files that a run showed to be harmless.
CREATE TABLE cleared_edits (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    -- A digest of the next two columns, either of which can be NULL.
    step TEXT NOT NULL,
    from_text TEXT,
    to_text TEXT,
    PRIMARY KEY (workspace, step)
);
