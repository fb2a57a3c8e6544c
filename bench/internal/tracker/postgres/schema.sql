CREATE TABLE users (
    id           bigserial PRIMARY KEY,
    email        text NOT NULL UNIQUE,
    name         text NOT NULL,
    last_seen_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE projects (
    id       bigserial PRIMARY KEY,
    slug     text NOT NULL UNIQUE,
    name     text NOT NULL,
    owner_id bigint NOT NULL REFERENCES users
);

CREATE TABLE members (
    project_id bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    user_id    bigint NOT NULL REFERENCES users ON DELETE CASCADE,
    role       text NOT NULL,
    PRIMARY KEY (project_id, user_id)
);
CREATE INDEX ON members (user_id);

CREATE TABLE issues (
    id          bigserial PRIMARY KEY,
    project_id  bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    author_id   bigint NOT NULL REFERENCES users,
    assignee_id bigint REFERENCES users ON DELETE SET NULL,
    title       text NOT NULL,
    body        text NOT NULL,
    status      text NOT NULL DEFAULT 'open' CHECK (status IN ('open', 'closed')),
    created_at  timestamptz NOT NULL DEFAULT now(),
    updated_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON issues (project_id, status, id);
CREATE INDEX ON issues (assignee_id);

CREATE TABLE comments (
    id         bigserial PRIMARY KEY,
    issue_id   bigint NOT NULL REFERENCES issues ON DELETE CASCADE,
    author_id  bigint NOT NULL REFERENCES users,
    body       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON comments (issue_id);

CREATE TABLE labels (
    issue_id bigint NOT NULL REFERENCES issues ON DELETE CASCADE,
    name     text NOT NULL,
    PRIMARY KEY (issue_id, name)
);

CREATE TABLE jobs (
    id        bigserial PRIMARY KEY,
    kind      text NOT NULL,
    payload   text NOT NULL,
    state     text NOT NULL DEFAULT 'queued',
    worker    text,
    locked_at timestamptz
);
CREATE INDEX ON jobs (id) WHERE state = 'queued';

CREATE TABLE audit_log (
    id         bigserial PRIMARY KEY,
    project_id bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    actor_id   bigint NOT NULL REFERENCES users,
    action     text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON audit_log (project_id, id);
