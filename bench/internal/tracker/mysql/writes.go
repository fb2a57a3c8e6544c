package mysql

import (
	"context"

	"github.com/cachewright/cachewright/bench/internal/tracker"
)

func (o Origin) exec(ctx context.Context, statement string, args ...any) error {
	_, err := o.db.ExecContext(ctx, statement, args...)
	return err
}

func (o Origin) insert(ctx context.Context, statement string, args ...any) (int64, error) {
	result, err := o.db.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	return result.LastInsertId()
}

func (o Origin) CreateUser(ctx context.Context, email, name string) (int64, error) {
	return o.insert(ctx, `INSERT INTO users (email, name) VALUES (?, ?)`, email, name)
}

func (o Origin) RenameUser(ctx context.Context, id int64, name string) error {
	return o.exec(ctx, `UPDATE users SET name = ? WHERE id = ?`, name, id)
}

func (o Origin) Heartbeat(ctx context.Context, userID int64) error {
	return o.exec(ctx, `UPDATE users SET last_seen_at = NOW(6) WHERE id = ?`, userID)
}

func (o Origin) SetRole(ctx context.Context, of tracker.Membership, role string) error {
	return o.exec(ctx, `
		INSERT INTO members (project_id, user_id, role) VALUES (?, ?, ?)
		ON DUPLICATE KEY UPDATE role = VALUES(role)`, of.ProjectID, of.UserID, role)
}

func (o Origin) CreateIssue(ctx context.Context, projectID, authorID int64, title, body string) (int64, error) {
	return o.insert(ctx, `INSERT INTO issues (project_id, author_id, title, body) VALUES (?, ?, ?, ?)`,
		projectID, authorID, title, body)
}

func (o Origin) EditIssue(ctx context.Context, id int64, title, body string) error {
	return o.exec(ctx, `UPDATE issues SET title = ?, body = ? WHERE id = ?`, title, body, id)
}

func (o Origin) SetStatus(ctx context.Context, id int64, status string) error {
	return o.exec(ctx, `UPDATE issues SET status = ? WHERE id = ?`, status, id)
}

func (o Origin) Assign(ctx context.Context, id, userID int64) error {
	return o.exec(ctx, `UPDATE issues SET assignee_id = ? WHERE id = ?`, userID, id)
}

func (o Origin) DeleteIssue(ctx context.Context, id int64) error {
	return o.exec(ctx, `DELETE FROM issues WHERE id = ?`, id)
}

func (o Origin) AddComment(ctx context.Context, issueID, authorID int64, body string) error {
	return o.exec(ctx, `INSERT INTO comments (issue_id, author_id, body) VALUES (?, ?, ?)`, issueID, authorID, body)
}

func (o Origin) AddLabel(ctx context.Context, issueID int64, name string) error {
	return o.exec(ctx, `INSERT IGNORE INTO labels (issue_id, name) VALUES (?, ?)`, issueID, name)
}

func (o Origin) EnqueueJob(ctx context.Context, kind, payload string) error {
	return o.exec(ctx, `INSERT INTO jobs (kind, payload) VALUES (?, ?)`, kind, payload)
}

// ClaimJob returns sql.ErrNoRows if none is queued.
func (o Origin) ClaimJob(ctx context.Context, worker string) (tracker.Job, error) {
	tx, err := o.db.BeginTx(ctx, nil)
	if err != nil {
		return tracker.Job{}, err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after a commit
	var job tracker.Job
	if err := tx.QueryRowContext(ctx, `
		SELECT id, kind, payload FROM jobs WHERE state = 'queued' ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED`).
		Scan(&job.ID, &job.Kind, &job.Payload); err != nil {
		return tracker.Job{}, err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE jobs SET state = 'running', worker = ?, locked_at = NOW(6) WHERE id = ?`,
		worker, job.ID); err != nil {
		return tracker.Job{}, err
	}
	return job, tx.Commit()
}

func (o Origin) FinishJob(ctx context.Context, id int64) error {
	return o.exec(ctx, `DELETE FROM jobs WHERE id = ?`, id)
}

func (o Origin) Audit(ctx context.Context, projectID, actorID int64, action string) error {
	return o.exec(ctx, `INSERT INTO audit_log (project_id, actor_id, action) VALUES (?, ?, ?)`,
		projectID, actorID, action)
}
