CREATE TABLE users (
    id           BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    email        VARCHAR(255) NOT NULL UNIQUE,
    name         VARCHAR(255) NOT NULL,
    last_seen_at DATETIME(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6)
);

CREATE TABLE projects (
    id       BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    slug     VARCHAR(64) NOT NULL UNIQUE,
    name     VARCHAR(255) NOT NULL,
    owner_id BIGINT NOT NULL,
    FOREIGN KEY (owner_id) REFERENCES users (id)
);

CREATE TABLE members (
    project_id BIGINT NOT NULL,
    user_id    BIGINT NOT NULL,
    role       VARCHAR(32) NOT NULL,
    PRIMARY KEY (project_id, user_id),
    FOREIGN KEY (project_id) REFERENCES projects (id) ON DELETE CASCADE,
    FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE
);

CREATE TABLE issues (
    id          BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    project_id  BIGINT NOT NULL,
    author_id   BIGINT NOT NULL,
    assignee_id BIGINT,
    title       VARCHAR(255) NOT NULL,
    body        TEXT NOT NULL,
    status      ENUM('open', 'closed') NOT NULL DEFAULT 'open',
    created_at  DATETIME(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6),
    updated_at  DATETIME(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6) ON UPDATE CURRENT_TIMESTAMP(6),
    KEY (project_id, status, id),
    FOREIGN KEY (project_id) REFERENCES projects (id) ON DELETE CASCADE,
    FOREIGN KEY (author_id) REFERENCES users (id),
    FOREIGN KEY (assignee_id) REFERENCES users (id) ON DELETE SET NULL
);

CREATE TABLE comments (
    id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    issue_id   BIGINT NOT NULL,
    author_id  BIGINT NOT NULL,
    body       TEXT NOT NULL,
    created_at DATETIME(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6),
    FOREIGN KEY (issue_id) REFERENCES issues (id) ON DELETE CASCADE,
    FOREIGN KEY (author_id) REFERENCES users (id)
);

CREATE TABLE labels (
    issue_id BIGINT NOT NULL,
    name     VARCHAR(64) NOT NULL,
    PRIMARY KEY (issue_id, name),
    FOREIGN KEY (issue_id) REFERENCES issues (id) ON DELETE CASCADE
);

CREATE TABLE jobs (
    id        BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    kind      VARCHAR(32) NOT NULL,
    payload   TEXT NOT NULL,
    state     ENUM('queued', 'running') NOT NULL DEFAULT 'queued',
    worker    VARCHAR(64),
    locked_at DATETIME(6),
    KEY (state, id)
);

CREATE TABLE audit_log (
    id         BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
    project_id BIGINT NOT NULL,
    actor_id   BIGINT NOT NULL,
    action     VARCHAR(64) NOT NULL,
    created_at DATETIME(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6),
    KEY (project_id, id),
    FOREIGN KEY (project_id) REFERENCES projects (id) ON DELETE CASCADE,
    FOREIGN KEY (actor_id) REFERENCES users (id)
);
