-- One text for SQLite and PostgreSQL, so only BIGINT and TEXT: a switch is 0 or 1, and a time is
-- milliseconds since 1970. Lists that are never searched are joined by spaces.

CREATE TABLE workspaces (
    id BIGINT PRIMARY KEY,
    space_id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    repository TEXT,
    created_at BIGINT NOT NULL,
    trusted_config TEXT
);

CREATE TABLE policies (
    workspace BIGINT PRIMARY KEY REFERENCES workspaces,
    spec_enforcement BIGINT NOT NULL,
    require_acceptance_criteria BIGINT NOT NULL,
    require_review BIGINT NOT NULL,
    require_red_proof TEXT NOT NULL,
    lock_tests BIGINT NOT NULL,
    minimum_evidence TEXT NOT NULL,
    allow_chores BIGINT NOT NULL,
    default_branch TEXT,
    retention_days BIGINT NOT NULL
);

CREATE TABLE exempt_paths (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    position BIGINT NOT NULL,
    pattern TEXT NOT NULL,
    PRIMARY KEY (workspace, position)
);

CREATE TABLE counters (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    name TEXT NOT NULL,
    value BIGINT NOT NULL,
    PRIMARY KEY (workspace, name)
);

CREATE TABLE users (
    id BIGINT PRIMARY KEY,
    email TEXT NOT NULL UNIQUE
);

CREATE TABLE members (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    user_id BIGINT NOT NULL REFERENCES users,
    role TEXT NOT NULL,
    PRIMARY KEY (workspace, user_id)
);

CREATE TABLE tokens (
    id BIGINT PRIMARY KEY,
    workspace BIGINT NOT NULL REFERENCES workspaces,
    hash TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,
    user_id BIGINT REFERENCES users,
    created_at BIGINT NOT NULL
);

CREATE TABLE signing_keys (
    id BIGINT PRIMARY KEY,
    secret TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE activity (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id BIGINT NOT NULL,
    at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    role TEXT NOT NULL,
    agent TEXT,
    process TEXT,
    operation TEXT NOT NULL,
    subject TEXT NOT NULL,
    summary TEXT NOT NULL,
    PRIMARY KEY (workspace, id)
);
CREATE INDEX activity_by_subject ON activity (workspace, subject, id);

-- The spec

CREATE TABLE features (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id BIGINT NOT NULL,
    parent BIGINT,
    title TEXT NOT NULL,
    description TEXT NOT NULL,
    PRIMARY KEY (workspace, id),
    FOREIGN KEY (workspace, parent) REFERENCES features
);

CREATE TABLE stories (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id BIGINT NOT NULL,
    feature BIGINT,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    description TEXT NOT NULL,
    by_person BIGINT NOT NULL,
    protected BIGINT NOT NULL,
    shipped BIGINT NOT NULL,
    retired BIGINT NOT NULL,
    PRIMARY KEY (workspace, id),
    FOREIGN KEY (workspace, feature) REFERENCES features
);

-- Points to the current version, and repeats what lists filter by.
CREATE TABLE cases (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id BIGINT NOT NULL,
    version BIGINT NOT NULL,
    story BIGINT,
    archived BIGINT NOT NULL,
    protected BIGINT NOT NULL,
    search_text TEXT NOT NULL,
    PRIMARY KEY (workspace, id),
    FOREIGN KEY (workspace, story) REFERENCES stories
);
CREATE INDEX cases_by_story ON cases (workspace, story, id);

CREATE TABLE case_versions (
    workspace BIGINT NOT NULL,
    case_id BIGINT NOT NULL,
    version BIGINT NOT NULL,
    -- Rises with every change to any case, so that one number stands for all versions of a moment.
    revision BIGINT NOT NULL,
    story BIGINT,
    title TEXT NOT NULL,
    preconditions TEXT NOT NULL,
    execution TEXT NOT NULL,
    priority TEXT NOT NULL,
    archived BIGINT NOT NULL,
    by_person BIGINT NOT NULL,
    PRIMARY KEY (workspace, case_id, version),
    FOREIGN KEY (workspace, case_id) REFERENCES cases
);

CREATE TABLE case_steps (
    workspace BIGINT NOT NULL,
    case_id BIGINT NOT NULL,
    version BIGINT NOT NULL,
    position BIGINT NOT NULL,
    action TEXT NOT NULL,
    expected TEXT NOT NULL,
    PRIMARY KEY (workspace, case_id, version, position),
    FOREIGN KEY (workspace, case_id, version) REFERENCES case_versions
);

CREATE TABLE case_tags (
    workspace BIGINT NOT NULL,
    case_id BIGINT NOT NULL,
    version BIGINT NOT NULL,
    position BIGINT NOT NULL,
    tag TEXT NOT NULL,
    folded TEXT NOT NULL,
    PRIMARY KEY (workspace, case_id, version, position),
    FOREIGN KEY (workspace, case_id, version) REFERENCES case_versions
);

CREATE TABLE case_test_ids (
    workspace BIGINT NOT NULL,
    case_id BIGINT NOT NULL,
    version BIGINT NOT NULL,
    position BIGINT NOT NULL,
    pattern TEXT NOT NULL,
    PRIMARY KEY (workspace, case_id, version, position),
    FOREIGN KEY (workspace, case_id, version) REFERENCES case_versions
);

-- What a protected story or case said before an agent changed it. `owner` is the story that it
-- belonged to then or, for a case without one, the case.
CREATE TABLE protected_wordings (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    owner TEXT NOT NULL,
    subject TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (workspace, owner, subject)
);
CREATE INDEX protected_wordings_by_subject ON protected_wordings (workspace, subject);

CREATE TABLE work_items (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id BIGINT NOT NULL,
    actor TEXT NOT NULL,
    branch TEXT NOT NULL,
    subject TEXT NOT NULL,
    summary TEXT NOT NULL,
    -- Started in a clone, so that no start_commit means that there was none.
    in_clone BIGINT NOT NULL,
    start_commit TEXT,
    started_at BIGINT NOT NULL,
    finished_at BIGINT,
    PRIMARY KEY (workspace, id)
);
CREATE INDEX work_items_by_subject ON work_items (workspace, subject);
CREATE UNIQUE INDEX active_work ON work_items (workspace, actor, branch) WHERE finished_at IS NULL;

CREATE TABLE defects (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id BIGINT NOT NULL,
    title TEXT NOT NULL,
    description TEXT NOT NULL,
    status TEXT NOT NULL,
    severity TEXT NOT NULL,
    story BIGINT,
    -- The newest run when it was last opened. Older reds do not close it.
    watched_since BIGINT NOT NULL,
    PRIMARY KEY (workspace, id),
    FOREIGN KEY (workspace, story) REFERENCES stories
);

CREATE TABLE defect_cases (
    workspace BIGINT NOT NULL,
    defect BIGINT NOT NULL,
    case_id BIGINT NOT NULL,
    PRIMARY KEY (workspace, defect, case_id),
    FOREIGN KEY (workspace, defect) REFERENCES defects,
    FOREIGN KEY (workspace, case_id) REFERENCES cases
);

-- Evidence

CREATE TABLE trees (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    tree TEXT NOT NULL,
    exemption TEXT NOT NULL,
    code TEXT NOT NULL,
    PRIMARY KEY (workspace, tree, exemption)
);
CREATE INDEX trees_by_code ON trees (workspace, code);

CREATE TABLE commits (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id TEXT NOT NULL,
    tree TEXT NOT NULL,
    parents TEXT NOT NULL,
    subject TEXT NOT NULL,
    refs TEXT NOT NULL,
    exempt_under TEXT,
    clean_merge BIGINT NOT NULL,
    reverts TEXT,
    traced_to TEXT,
    -- Rises in the order of arrival, and is above those of its parents. So all that lies between
    -- two commits has a place between theirs.
    place BIGINT NOT NULL,
    PRIMARY KEY (workspace, id)
);
CREATE INDEX commits_by_place ON commits (workspace, place);
CREATE INDEX commits_by_tree ON commits (workspace, tree, id);
CREATE INDEX commits_by_revert ON commits (workspace, reverts) WHERE reverts IS NOT NULL;

-- Parents that have not been sent.
CREATE TABLE awaited_commits (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id TEXT NOT NULL,
    PRIMARY KEY (workspace, id)
);

-- What a commit names, or was ever traced to.
CREATE TABLE commit_refs (
    workspace BIGINT NOT NULL,
    subject TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    PRIMARY KEY (workspace, subject, commit_id),
    FOREIGN KEY (workspace, commit_id) REFERENCES commits
);

CREATE TABLE texts (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    fingerprint TEXT NOT NULL,
    source TEXT NOT NULL,
    earlier TEXT NOT NULL,
    checks_nothing BIGINT NOT NULL,
    PRIMARY KEY (workspace, fingerprint)
);

CREATE TABLE text_parts (
    workspace BIGINT NOT NULL,
    whole TEXT NOT NULL,
    position BIGINT NOT NULL,
    name TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    reach TEXT NOT NULL,
    PRIMARY KEY (workspace, whole, position),
    FOREIGN KEY (workspace, whole) REFERENCES texts
);

CREATE TABLE runs (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id BIGINT NOT NULL,
    kind TEXT NOT NULL,
    recorded_by TEXT NOT NULL,
    actor TEXT NOT NULL,
    tree TEXT,
    commit_id TEXT,
    branch TEXT,
    variant TEXT NOT NULL,
    shard TEXT NOT NULL,
    base_tree TEXT,
    base_commit TEXT,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (workspace, id)
);
CREATE INDEX runs_by_tree ON runs (workspace, tree);

CREATE TABLE run_suites (
    workspace BIGINT NOT NULL,
    run BIGINT NOT NULL,
    position BIGINT NOT NULL,
    name TEXT NOT NULL,
    ran BIGINT NOT NULL,
    problem TEXT,
    PRIMARY KEY (workspace, run, position),
    FOREIGN KEY (workspace, run) REFERENCES runs
);

-- What a run was for, and the base that it gave each.
CREATE TABLE run_subjects (
    workspace BIGINT NOT NULL,
    subject TEXT NOT NULL,
    run BIGINT NOT NULL,
    base_tree TEXT,
    base_commit TEXT,
    PRIMARY KEY (workspace, subject, run),
    FOREIGN KEY (workspace, run) REFERENCES runs
);

CREATE TABLE run_harness (
    workspace BIGINT NOT NULL,
    run BIGINT NOT NULL,
    path TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    PRIMARY KEY (workspace, run, path),
    FOREIGN KEY (workspace, run) REFERENCES runs
);

-- The two largest tables have no foreign keys: checking them would be most of an import's time.
CREATE TABLE results (
    workspace BIGINT NOT NULL,
    run BIGINT NOT NULL,
    position BIGINT NOT NULL,
    suite TEXT NOT NULL,
    file TEXT NOT NULL,
    class TEXT NOT NULL,
    name TEXT NOT NULL,
    outcome TEXT NOT NULL,
    flaky BIGINT NOT NULL,
    load_failure BIGINT NOT NULL,
    duration_ms BIGINT,
    message TEXT,
    reproduce TEXT,
    fingerprint TEXT,
    PRIMARY KEY (workspace, run, position)
);

CREATE TABLE links (
    workspace BIGINT NOT NULL,
    run BIGINT NOT NULL,
    position BIGINT NOT NULL,
    case_id BIGINT NOT NULL,
    case_version BIGINT NOT NULL,
    PRIMARY KEY (workspace, run, position, case_id)
);
CREATE INDEX links_by_case ON links (workspace, case_id, run);

CREATE TABLE red_proofs (
    workspace BIGINT NOT NULL,
    fingerprint TEXT NOT NULL,
    run BIGINT NOT NULL,
    kind TEXT NOT NULL,
    PRIMARY KEY (workspace, fingerprint, run, kind),
    FOREIGN KEY (workspace, run) REFERENCES runs
);

CREATE TABLE locks (
    workspace BIGINT NOT NULL,
    case_id BIGINT NOT NULL,
    -- A digest of the next four columns, which can be too long for an index.
    test_key TEXT NOT NULL,
    suite TEXT NOT NULL,
    file TEXT NOT NULL,
    class TEXT NOT NULL,
    name TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    run BIGINT NOT NULL,
    failed BIGINT NOT NULL,
    PRIMARY KEY (workspace, case_id, test_key),
    FOREIGN KEY (workspace, case_id) REFERENCES cases,
    FOREIGN KEY (workspace, run) REFERENCES runs
);

CREATE TABLE quarantines (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    pattern TEXT NOT NULL,
    ends_at BIGINT NOT NULL,
    PRIMARY KEY (workspace, pattern)
);

-- Decisions

CREATE TABLE reviews (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id BIGINT NOT NULL,
    owner TEXT NOT NULL,
    status TEXT NOT NULL,
    raised_at BIGINT NOT NULL,
    decided_at BIGINT,
    decided_by TEXT,
    note TEXT,
    PRIMARY KEY (workspace, id)
);
CREATE INDEX reviews_by_status ON reviews (workspace, status, id);

CREATE TABLE review_items (
    workspace BIGINT NOT NULL,
    review BIGINT NOT NULL,
    position BIGINT NOT NULL,
    code TEXT NOT NULL,
    subject TEXT NOT NULL,
    from_text TEXT,
    to_text TEXT,
    message TEXT NOT NULL,
    PRIMARY KEY (workspace, review, position),
    FOREIGN KEY (workspace, review) REFERENCES reviews
);

CREATE TABLE questions (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id BIGINT NOT NULL,
    subject TEXT NOT NULL,
    question TEXT NOT NULL,
    answered BIGINT NOT NULL,
    PRIMARY KEY (workspace, id)
);

-- What a defect becomes if the review is approved.
CREATE TABLE defect_changes (
    workspace BIGINT NOT NULL,
    review BIGINT NOT NULL,
    status TEXT NOT NULL,
    severity TEXT NOT NULL,
    story BIGINT,
    cases TEXT NOT NULL,
    PRIMARY KEY (workspace, review),
    FOREIGN KEY (workspace, review) REFERENCES reviews
);

CREATE TABLE releases (
    workspace BIGINT NOT NULL REFERENCES workspaces,
    id BIGINT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (workspace, id)
);

CREATE TABLE release_stories (
    workspace BIGINT NOT NULL,
    release_id BIGINT NOT NULL,
    story BIGINT NOT NULL,
    -- Set when an agent removed it: a number that tells this removal from others.
    removal BIGINT,
    PRIMARY KEY (workspace, release_id, story),
    FOREIGN KEY (workspace, release_id) REFERENCES releases,
    FOREIGN KEY (workspace, story) REFERENCES stories
);

CREATE TABLE shipments (
    workspace BIGINT NOT NULL,
    release_id BIGINT NOT NULL,
    -- Counts shipments, since releases need not ship in the order of their ids.
    number BIGINT NOT NULL,
    shipped_at BIGINT NOT NULL,
    shipped_by TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    tree TEXT NOT NULL,
    override_reason TEXT,
    -- The signed bytes, which are the frozen evidence.
    statement TEXT NOT NULL,
    signature TEXT NOT NULL,
    public_key TEXT NOT NULL,
    PRIMARY KEY (workspace, release_id),
    FOREIGN KEY (workspace, release_id) REFERENCES releases
);
