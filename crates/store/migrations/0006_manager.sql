-- Plans, imports, baselines, the product, its metrics, and explorations.

ALTER TABLE defects ADD COLUMN assignee TEXT;
-- The position of a result in the run.
ALTER TABLE media ADD COLUMN result BIGINT;

CREATE TABLE plans (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id BIGINT NOT NULL,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    archived BIGINT NOT NULL,
    PRIMARY KEY (workspace, id)
);

CREATE TABLE plan_cases (
    workspace BIGINT NOT NULL,
    plan BIGINT NOT NULL,
    case_id BIGINT NOT NULL,
    assignee TEXT,
    PRIMARY KEY (workspace, plan, case_id),
    FOREIGN KEY (workspace, plan) REFERENCES plans,
    FOREIGN KEY (workspace, case_id) REFERENCES cases
);

CREATE TABLE release_plans (
    workspace BIGINT NOT NULL,
    release_id BIGINT NOT NULL,
    plan BIGINT NOT NULL,
    -- 0 for the plan itself. Any other row is a case that an agent removed from the plan.
    case_id BIGINT NOT NULL,
    -- As in release_stories.
    removal BIGINT,
    PRIMARY KEY (workspace, release_id, plan, case_id),
    FOREIGN KEY (workspace, release_id) REFERENCES releases,
    FOREIGN KEY (workspace, plan) REFERENCES plans
);
CREATE INDEX release_plans_by_plan ON release_plans (workspace, plan, release_id);

-- Which case an imported file's case became.
CREATE TABLE case_origins (
    workspace BIGINT NOT NULL,
    origin TEXT NOT NULL,
    case_id BIGINT NOT NULL,
    PRIMARY KEY (workspace, origin),
    FOREIGN KEY (workspace, case_id) REFERENCES cases
);

CREATE TABLE baselines (
    workspace BIGINT NOT NULL,
    folded TEXT NOT NULL,
    name TEXT NOT NULL,
    run BIGINT NOT NULL,
    set_by TEXT NOT NULL,
    set_at BIGINT NOT NULL,
    PRIMARY KEY (workspace, folded),
    FOREIGN KEY (workspace, run) REFERENCES runs
);

CREATE TABLE prompt_guidance (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    prompt TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (workspace, prompt)
);

CREATE TABLE products (
    workspace BIGINT PRIMARY KEY REFERENCES workspaces,
    name TEXT,
    description TEXT NOT NULL,
    audience TEXT NOT NULL,
    problem TEXT NOT NULL,
    vision TEXT NOT NULL,
    goals TEXT NOT NULL
);

CREATE TABLE assessments (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id BIGINT NOT NULL,
    assessed_at BIGINT NOT NULL,
    assessed_by TEXT NOT NULL,
    commit_id TEXT,
    summary TEXT NOT NULL,
    dir TEXT NOT NULL,
    PRIMARY KEY (workspace, id)
);

CREATE TABLE assessed_documents (
    workspace BIGINT NOT NULL,
    assessment BIGINT NOT NULL,
    position BIGINT NOT NULL,
    path TEXT NOT NULL,
    md5 TEXT NOT NULL,
    PRIMARY KEY (workspace, assessment, position),
    FOREIGN KEY (workspace, assessment) REFERENCES assessments
);

CREATE TABLE assessed_areas (
    workspace BIGINT NOT NULL,
    assessment BIGINT NOT NULL,
    position BIGINT NOT NULL,
    area TEXT NOT NULL,
    rating TEXT NOT NULL,
    finding TEXT NOT NULL,
    -- The positions of documents.
    cites TEXT NOT NULL,
    PRIMARY KEY (workspace, assessment, position),
    FOREIGN KEY (workspace, assessment) REFERENCES assessments
);

-- An amount is its shortest decimal text, which gives the same number back.
CREATE TABLE metrics (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id BIGINT NOT NULL,
    folded TEXT NOT NULL,
    name TEXT NOT NULL,
    description TEXT NOT NULL,
    unit TEXT NOT NULL,
    target TEXT,
    direction TEXT NOT NULL,
    kpi BIGINT NOT NULL,
    PRIMARY KEY (workspace, id)
);
CREATE UNIQUE INDEX metrics_by_name ON metrics (workspace, folded);

CREATE TABLE metric_values (
    workspace BIGINT NOT NULL,
    metric BIGINT NOT NULL,
    measured_at BIGINT NOT NULL,
    amount TEXT NOT NULL,
    note TEXT NOT NULL,
    PRIMARY KEY (workspace, metric, measured_at),
    FOREIGN KEY (workspace, metric) REFERENCES metrics
);

CREATE INDEX commit_details_by_time ON commit_details (workspace, committed_at);
CREATE INDEX work_items_by_time ON work_items (workspace, started_at);

CREATE TABLE explorations (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id BIGINT NOT NULL,
    charter TEXT NOT NULL,
    story BIGINT,
    url TEXT,
    started_by TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    finished_at BIGINT,
    summary TEXT NOT NULL,
    PRIMARY KEY (workspace, id),
    FOREIGN KEY (workspace, story) REFERENCES stories
);

CREATE TABLE observations (
    workspace BIGINT NOT NULL,
    exploration BIGINT NOT NULL,
    number BIGINT NOT NULL,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    -- One a line.
    steps TEXT NOT NULL,
    expected TEXT NOT NULL,
    actual TEXT NOT NULL,
    severity TEXT,
    url TEXT,
    screenshot BIGINT,
    case_id BIGINT,
    defect BIGINT,
    PRIMARY KEY (workspace, exploration, number),
    FOREIGN KEY (workspace, exploration) REFERENCES explorations
);

CREATE INDEX questions_by_subject ON questions (workspace, subject);
CREATE INDEX reviews_by_owner ON reviews (workspace, owner, status, id);
CREATE INDEX defects_that_block ON defects (workspace, id) WHERE severity IN ('critical', 'high');
CREATE INDEX runs_by_hand ON runs (workspace, id) WHERE kind = 'stated';
