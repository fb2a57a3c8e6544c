-- The rows of ../postgres/seed.sql. Users and issues are given their IDs, since an INSERT ... SELECT skips some.
CREATE TABLE series (n INT PRIMARY KEY)
WITH RECURSIVE s (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < 49)
SELECT 1 + x.n + 50 * y.n AS n FROM s x, s y WHERE y.n < 40;

INSERT INTO users (id, email, name)
SELECT n, CONCAT('user', n, '@example.com'), CONCAT('User ', n) FROM series WHERE n <= 200;

INSERT INTO projects SELECT n, CONCAT('p', n), CONCAT('Project ', n), n FROM series WHERE n <= 20;

INSERT INTO members SELECT 1 + (u.n - 1 + 7 * (k.n - 1)) % 20, u.n, 'developer'
FROM series u, series k WHERE u.n <= 200 AND k.n <= 3;

INSERT INTO issues (id, project_id, author_id, assignee_id, title, body, status)
SELECT n, 1 + (n - 1) % 20, 1 + n * 13 % 200, IF(n % 7 > 1, 1 + (n - 1) % 200, NULL),
    CONCAT('Issue ', n), REPEAT('Steps to reproduce. ', 10), IF(n % 3 = 0, 'closed', 'open')
FROM series;

INSERT INTO comments (issue_id, author_id, body)
SELECT i.n, 1 + (i.n * 17 + k.n * 31) % 200, CONCAT('Comment ', k.n)
FROM series i, series k WHERE k.n < 7 AND k.n <= i.n % 7 ORDER BY i.n, k.n;

INSERT INTO labels SELECT i.n, ELT(k.n, 'bug', 'feature') FROM series i, series k WHERE k.n < 3 AND k.n <= i.n % 3;

INSERT INTO audit_log (project_id, actor_id, action)
SELECT 1 + n % 20, 1 + n % 200, 'issue.create' FROM series WHERE n <= 1000 ORDER BY n;

DROP TABLE series;
