-- Applications under test, their Gherkin features, and the jobs that runners carry out.

CREATE TABLE projects (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id BIGINT NOT NULL,
    name TEXT NOT NULL,
    site_url TEXT,
    allowed_origins TEXT NOT NULL,
    model_provider TEXT,
    model_url TEXT,
    model_name TEXT,
    -- Like a secret's value it is in the clear, since runners need it so.
    model_key TEXT,
    PRIMARY KEY (workspace, id)
);

CREATE TABLE secrets (
    workspace BIGINT NOT NULL,
    project BIGINT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (workspace, project, name),
    FOREIGN KEY (workspace, project) REFERENCES projects
);

CREATE TABLE project_files (
    workspace BIGINT NOT NULL,
    project BIGINT NOT NULL,
    path TEXT NOT NULL,
    content TEXT NOT NULL,
    by_person BIGINT NOT NULL,
    PRIMARY KEY (workspace, project, path),
    FOREIGN KEY (workspace, project) REFERENCES projects
);

CREATE TABLE gherkin_features (
    workspace BIGINT NOT NULL,
    id BIGINT NOT NULL,
    project BIGINT NOT NULL,
    name TEXT NOT NULL,
    -- The path of its file, in lower case.
    file_key TEXT NOT NULL,
    status TEXT NOT NULL,
    story BIGINT NOT NULL,
    -- One for each scenario, in their order.
    cases TEXT NOT NULL,
    generation BIGINT,
    updated_at BIGINT NOT NULL,
    gherkin TEXT NOT NULL,
    spec TEXT,
    PRIMARY KEY (workspace, id),
    FOREIGN KEY (workspace, project) REFERENCES projects,
    FOREIGN KEY (workspace, story) REFERENCES stories
);
CREATE UNIQUE INDEX gherkin_features_by_file ON gherkin_features (workspace, project, file_key);

CREATE TABLE jobs (
    workspace BIGINT NOT NULL,
    id BIGINT NOT NULL,
    kind TEXT NOT NULL,
    project BIGINT NOT NULL,
    -- The feature or flow. A feature may since have been deleted, and a trial run has no flow.
    subject BIGINT,
    name TEXT NOT NULL,
    -- Its run's id is taken at the start. The run is stored at the end.
    run BIGINT,
    -- Random. It opens a flow's report, and signs the links to a spec's artifacts.
    slug TEXT NOT NULL,
    site_url TEXT NOT NULL,
    config TEXT NOT NULL,
    -- The workspace's revision of cases at the start, or the flow's version.
    revision BIGINT NOT NULL,
    cases TEXT NOT NULL,
    actor TEXT NOT NULL,
    recorded_by TEXT NOT NULL,
    tree TEXT,
    commit_id TEXT,
    branch TEXT,
    created_at BIGINT NOT NULL,
    state TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    -- Until then it is its runner's. Null once it has ended.
    free_at BIGINT,
    started_at BIGINT,
    finished_at BIGINT,
    problem TEXT,
    PRIMARY KEY (workspace, id),
    FOREIGN KEY (workspace, project) REFERENCES projects
);
CREATE INDEX jobs_open ON jobs (workspace, id) WHERE free_at IS NOT NULL;
CREATE INDEX jobs_by_run ON jobs (workspace, run);
CREATE INDEX jobs_by_subject ON jobs (workspace, kind, subject, id);
CREATE INDEX jobs_by_project ON jobs (workspace, kind, project, id);
CREATE UNIQUE INDEX jobs_by_slug ON jobs (slug);

-- What a job works from, as it was at the start. The text is in `texts`.
CREATE TABLE job_files (
    workspace BIGINT NOT NULL,
    job BIGINT NOT NULL,
    path TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    -- An agent wrote it, and it can change what a test means.
    is_harness BIGINT NOT NULL,
    PRIMARY KEY (workspace, job, path),
    FOREIGN KEY (workspace, job) REFERENCES jobs
);

CREATE TABLE job_sections (
    workspace BIGINT NOT NULL,
    job BIGINT NOT NULL,
    position BIGINT NOT NULL,
    slug TEXT NOT NULL,
    title TEXT NOT NULL,
    state TEXT NOT NULL,
    conclusion TEXT,
    reason TEXT,
    log TEXT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (workspace, job, position),
    FOREIGN KEY (workspace, job) REFERENCES jobs
);

CREATE TABLE failed_steps (
    workspace BIGINT NOT NULL,
    run BIGINT NOT NULL,
    test TEXT NOT NULL,
    step TEXT NOT NULL,
    PRIMARY KEY (workspace, run, test),
    FOREIGN KEY (workspace, run) REFERENCES runs
);
