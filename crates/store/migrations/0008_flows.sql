-- Saved flows, and what their runs found.

CREATE TABLE flows (
    workspace BIGINT NOT NULL,
    id BIGINT NOT NULL,
    project BIGINT NOT NULL,
    name TEXT NOT NULL,
    base_url TEXT NOT NULL,
    -- JSON, as the user wrote it.
    definition TEXT NOT NULL,
    version BIGINT NOT NULL,
    token_hash TEXT NOT NULL,
    archived BIGINT NOT NULL,
    PRIMARY KEY (workspace, id),
    FOREIGN KEY (workspace, project) REFERENCES projects
);
CREATE UNIQUE INDEX flows_by_token ON flows (token_hash);

CREATE TABLE flow_results (
    workspace BIGINT NOT NULL,
    job BIGINT NOT NULL,
    passed BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    regressed BIGINT NOT NULL,
    -- A person said that later runs are compared with it, although it regressed.
    accepted BIGINT NOT NULL,
    -- JSON, for the report alone.
    metrics TEXT NOT NULL,
    steps TEXT NOT NULL,
    PRIMARY KEY (workspace, job),
    FOREIGN KEY (workspace, job) REFERENCES jobs
);

CREATE TABLE flow_issues (
    workspace BIGINT NOT NULL,
    job BIGINT NOT NULL,
    position BIGINT NOT NULL,
    category TEXT NOT NULL,
    severity TEXT NOT NULL,
    summary TEXT NOT NULL,
    detail TEXT NOT NULL,
    identity TEXT NOT NULL,
    is_new BIGINT NOT NULL,
    PRIMARY KEY (workspace, job, position),
    FOREIGN KEY (workspace, job) REFERENCES flow_results
);

CREATE TABLE release_flows (
    workspace BIGINT NOT NULL,
    release_id BIGINT NOT NULL,
    flow BIGINT NOT NULL,
    -- Set if an agent took it out.
    removal BIGINT,
    PRIMARY KEY (workspace, release_id, flow),
    FOREIGN KEY (workspace, release_id) REFERENCES releases,
    FOREIGN KEY (workspace, flow) REFERENCES flows
);
