package postgres

import (
	"context"

	"github.com/cachewright/cachewright/bench/internal/tracker"
)

func (p Origin) exec(ctx context.Context, statement string, args ...any) error {
	_, err := p.pool.Exec(ctx, statement, args...)
	return err
}

func (p Origin) CreateUser(ctx context.Context, email, name string) (int64, error) {
	var id int64
	err := p.pool.QueryRow(ctx, `INSERT INTO users (email, name) VALUES ($1, $2) RETURNING id`, email, name).Scan(&id)
	return id, err
}

func (p Origin) RenameUser(ctx context.Context, id int64, name string) error {
	return p.exec(ctx, `UPDATE users SET name = $2 WHERE id = $1`, id, name)
}

func (p Origin) Heartbeat(ctx context.Context, userID int64) error {
	return p.exec(ctx, `UPDATE users SET last_seen_at = now() WHERE id = $1`, userID)
}

func (p Origin) SetRole(ctx context.Context, of tracker.Membership, role string) error {
	return p.exec(ctx, `
		INSERT INTO members (project_id, user_id, role) VALUES ($1, $2, $3)
		ON CONFLICT (project_id, user_id) DO UPDATE SET role = excluded.role`, of.ProjectID, of.UserID, role)
}

func (p Origin) CreateIssue(ctx context.Context, projectID, authorID int64, title, body string) (int64, error) {
	var id int64
	err := p.pool.QueryRow(ctx, `
		INSERT INTO issues (project_id, author_id, title, body) VALUES ($1, $2, $3, $4) RETURNING id`,
		projectID, authorID, title, body).Scan(&id)
	return id, err
}

func (p Origin) EditIssue(ctx context.Context, id int64, title, body string) error {
	return p.exec(ctx, `UPDATE issues SET title = $2, body = $3, updated_at = now() WHERE id = $1`, id, title, body)
}

func (p Origin) SetStatus(ctx context.Context, id int64, status string) error {
	return p.exec(ctx, `UPDATE issues SET status = $2, updated_at = now() WHERE id = $1`, id, status)
}

func (p Origin) Assign(ctx context.Context, id, userID int64) error {
	return p.exec(ctx, `UPDATE issues SET assignee_id = $2, updated_at = now() WHERE id = $1`, id, userID)
}

func (p Origin) DeleteIssue(ctx context.Context, id int64) error {
	return p.exec(ctx, `DELETE FROM issues WHERE id = $1`, id)
}

func (p Origin) AddComment(ctx context.Context, issueID, authorID int64, body string) error {
	return p.exec(ctx, `INSERT INTO comments (issue_id, author_id, body) VALUES ($1, $2, $3)`, issueID, authorID, body)
}

func (p Origin) AddLabel(ctx context.Context, issueID int64, name string) error {
	return p.exec(ctx, `INSERT INTO labels (issue_id, name) VALUES ($1, $2) ON CONFLICT DO NOTHING`, issueID, name)
}

func (p Origin) EnqueueJob(ctx context.Context, kind, payload string) error {
	return p.exec(ctx, `INSERT INTO jobs (kind, payload) VALUES ($1, $2)`, kind, payload)
}

// ClaimJob returns pgx.ErrNoRows if none is queued.
func (p Origin) ClaimJob(ctx context.Context, worker string) (tracker.Job, error) {
	var job tracker.Job
	err := p.pool.QueryRow(ctx, `
		UPDATE jobs SET state = 'running', worker = $1, locked_at = now()
		WHERE id = (SELECT id FROM jobs WHERE state = 'queued' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
		RETURNING id, kind, payload`, worker).Scan(&job.ID, &job.Kind, &job.Payload)
	return job, err
}

func (p Origin) FinishJob(ctx context.Context, id int64) error {
	return p.exec(ctx, `DELETE FROM jobs WHERE id = $1`, id)
}

func (p Origin) Audit(ctx context.Context, projectID, actorID int64, action string) error {
	return p.exec(ctx, `INSERT INTO audit_log (project_id, actor_id, action) VALUES ($1, $2, $3)`,
		projectID, actorID, action)
}
