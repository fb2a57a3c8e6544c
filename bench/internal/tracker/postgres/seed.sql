-- ../operations.go knows these sizes, and which projects a user and an issue belong to.
INSERT INTO users (email, name) SELECT 'user' || n || '@example.com', 'User ' || n FROM generate_series(1, 200) n;

INSERT INTO projects (slug, name, owner_id) SELECT 'p' || n, 'Project ' || n, n FROM generate_series(1, 20) n;

INSERT INTO members SELECT 1 + (u - 1 + 7 * k) % 20, u, 'developer'
FROM generate_series(1, 200) u, generate_series(0, 2) k;

INSERT INTO issues (project_id, author_id, assignee_id, title, body, status)
SELECT 1 + (n - 1) % 20, 1 + n * 13 % 200, CASE WHEN n % 7 > 1 THEN 1 + (n - 1) % 200 END,
    'Issue ' || n, repeat('Steps to reproduce. ', 10), CASE WHEN n % 3 = 0 THEN 'closed' ELSE 'open' END
FROM generate_series(1, 2000) n;

INSERT INTO comments (issue_id, author_id, body)
SELECT n, 1 + (n * 17 + k * 31) % 200, 'Comment ' || k FROM generate_series(1, 2000) n, generate_series(1, n % 7) k;

INSERT INTO labels SELECT n, (ARRAY['bug', 'feature', 'docs'])[k]
FROM generate_series(1, 2000) n, generate_series(1, n % 3) k;

INSERT INTO audit_log (project_id, actor_id, action)
SELECT 1 + n % 20, 1 + n % 200, 'issue.create' FROM generate_series(1, 1000) n;

ANALYZE;
