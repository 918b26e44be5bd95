-- Folders, search, runs by hand, and what keeps a page's cost from growing with the workspace.

ALTER TABLE features ADD COLUMN archived BIGINT NOT NULL DEFAULT 0;
CREATE INDEX features_by_parent ON features (workspace, parent, id);
CREATE INDEX stories_by_feature ON stories (workspace, feature, id);
CREATE INDEX stories_by_stage ON stories (workspace, retired, shipped, id);
CREATE INDEX defects_by_status ON defects (workspace, status, id);
CREATE INDEX defects_by_story ON defects (workspace, story, id);
CREATE INDEX defect_cases_by_case ON defect_cases (workspace, case_id, defect);

-- Where a case is kept is no part of a version, so that tidying up makes no result stale.
ALTER TABLE cases ADD COLUMN folder TEXT NOT NULL DEFAULT '';

-- A folder exists while there are cases in or below it that are not archived. The top is ''.
CREATE TABLE folders (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    path TEXT NOT NULL,
    parent TEXT,
    cases BIGINT NOT NULL,
    PRIMARY KEY (workspace, path)
);
CREATE INDEX folders_by_parent ON folders (workspace, parent, path);

-- The search index, which src/search.rs explains.
CREATE TABLE case_terms (
    workspace BIGINT NOT NULL,
    term BIGINT NOT NULL,
    case_id BIGINT NOT NULL,
    PRIMARY KEY (workspace, term, case_id)
);

CREATE TABLE word_endings (
    workspace BIGINT NOT NULL,
    ending BIGINT NOT NULL,
    term BIGINT NOT NULL,
    PRIMARY KEY (workspace, ending, term)
);

CREATE INDEX failed_results ON results (workspace, run, position)
    WHERE outcome IN ('failed', 'errored');

-- Results that passed only on a retry, or that contradict the previous run of the same code.
CREATE TABLE flakes (
    workspace BIGINT NOT NULL,
    run BIGINT NOT NULL,
    position BIGINT NOT NULL,
    PRIMARY KEY (workspace, run, position),
    FOREIGN KEY (workspace, run) REFERENCES runs
);

CREATE TABLE run_tallies (
    workspace BIGINT NOT NULL,
    run BIGINT NOT NULL,
    passed BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    errored BIGINT NOT NULL,
    skipped BIGINT NOT NULL,
    flaky BIGINT NOT NULL,
    PRIMARY KEY (workspace, run),
    FOREIGN KEY (workspace, run) REFERENCES runs
);

-- The end of what a suite printed.
CREATE TABLE run_outputs (
    workspace BIGINT NOT NULL,
    run BIGINT NOT NULL,
    position BIGINT NOT NULL,
    suite TEXT NOT NULL,
    output TEXT NOT NULL,
    PRIMARY KEY (workspace, run, position),
    FOREIGN KEY (workspace, run) REFERENCES runs
);

-- The cases that a run was opened for, to be checked one by one.
CREATE TABLE checklists (
    workspace BIGINT NOT NULL,
    run BIGINT NOT NULL,
    title TEXT NOT NULL,
    cases TEXT NOT NULL,
    finished_at BIGINT,
    PRIMARY KEY (workspace, run),
    FOREIGN KEY (workspace, run) REFERENCES runs
);
