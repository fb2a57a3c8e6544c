package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/cachewright/cachewright/bench/internal/tracker"
)

func list[T any](ctx context.Context, pool *pgxpool.Pool, query string, args ...any) ([]T, error) {
	rows, err := pool.Query(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, pgx.RowToStructByPos[T])
}

func (p Origin) User(ctx context.Context, id int64) (tracker.User, error) {
	var u tracker.User
	err := p.pool.QueryRow(ctx, `SELECT id, email, name, last_seen_at FROM users WHERE id = $1`, id).
		Scan(&u.ID, &u.Email, &u.Name, &u.LastSeenAt)
	return u, err
}

func (p Origin) UserByEmail(ctx context.Context, email string) (tracker.User, error) {
	var u tracker.User
	err := p.pool.QueryRow(ctx, `SELECT id, email, name, last_seen_at FROM users WHERE email = $1`, email).
		Scan(&u.ID, &u.Email, &u.Name, &u.LastSeenAt)
	return u, err
}

func (p Origin) UsersByIDs(ctx context.Context, ids []int64) ([]tracker.Person, error) {
	return list[tracker.Person](ctx, p.pool, `SELECT id, name FROM users WHERE id = ANY($1) ORDER BY id`, ids)
}

func (p Origin) Project(ctx context.Context, id int64) (tracker.Project, error) {
	var project tracker.Project
	err := p.pool.QueryRow(ctx, `SELECT id, slug, name, owner_id FROM projects WHERE id = $1`, id).
		Scan(&project.ID, &project.Slug, &project.Name, &project.OwnerID)
	return project, err
}

func (p Origin) ProjectsOfUser(ctx context.Context, userID int64) ([]tracker.Project, error) {
	return list[tracker.Project](ctx, p.pool, `
		SELECT p.id, p.slug, p.name, p.owner_id
		FROM projects p JOIN members m ON m.project_id = p.id
		WHERE m.user_id = $1 ORDER BY p.slug`, userID)
}

func (p Origin) Role(ctx context.Context, of tracker.Membership) (string, error) {
	var role string
	err := p.pool.QueryRow(ctx, `SELECT role FROM members WHERE project_id = $1 AND user_id = $2`,
		of.ProjectID, of.UserID).Scan(&role)
	return role, err
}

func (p Origin) Members(ctx context.Context, projectID int64) ([]tracker.Member, error) {
	return list[tracker.Member](ctx, p.pool, `
		SELECT u.id, u.name, m.role
		FROM members m JOIN users u ON u.id = m.user_id
		WHERE m.project_id = $1 ORDER BY u.name, u.id`, projectID)
}

func (p Origin) Issue(ctx context.Context, id int64) (tracker.Issue, error) {
	var i tracker.Issue
	err := p.pool.QueryRow(ctx, `
		SELECT i.id, i.project_id, p.name, i.title, i.body, i.status, author.name, assignee.name,
			i.created_at, i.updated_at
		FROM issues i
		JOIN projects p ON p.id = i.project_id
		JOIN users author ON author.id = i.author_id
		LEFT JOIN users assignee ON assignee.id = i.assignee_id
		WHERE i.id = $1`, id).
		Scan(&i.ID, &i.ProjectID, &i.Project, &i.Title, &i.Body, &i.Status, &i.Author, &i.Assignee,
			&i.CreatedAt, &i.UpdatedAt)
	return i, err
}

func (p Origin) OpenIssues(ctx context.Context, projectID int64) ([]tracker.Summary, error) {
	return list[tracker.Summary](ctx, p.pool, `
		SELECT id, title, assignee_id, updated_at FROM issues
		WHERE project_id = $1 AND status = 'open' ORDER BY id DESC LIMIT 25`, projectID)
}

func (p Origin) AssignedIssues(ctx context.Context, userID int64) ([]tracker.Assignment, error) {
	return list[tracker.Assignment](ctx, p.pool, `
		SELECT i.id, p.name, i.title
		FROM issues i JOIN projects p ON p.id = i.project_id
		WHERE i.assignee_id = $1 AND i.status = 'open' ORDER BY i.id DESC`, userID)
}

func (p Origin) CountOpenIssues(ctx context.Context, projectID int64) (int64, error) {
	var n int64
	err := p.pool.QueryRow(ctx, `SELECT count(*) FROM issues WHERE project_id = $1 AND status = 'open'`, projectID).
		Scan(&n)
	return n, err
}

func (p Origin) Comments(ctx context.Context, issueID int64) ([]tracker.Comment, error) {
	return list[tracker.Comment](ctx, p.pool, `
		SELECT c.id, c.author_id, u.name, c.body, c.created_at
		FROM comments c JOIN users u ON u.id = c.author_id
		WHERE c.issue_id = $1 ORDER BY c.id`, issueID)
}

func (p Origin) LabelsOfIssues(ctx context.Context, issueIDs []int64) ([]tracker.Label, error) {
	return list[tracker.Label](ctx, p.pool, `
		SELECT issue_id, name FROM labels WHERE issue_id = ANY($1) ORDER BY issue_id, name`, issueIDs)
}

func (p Origin) Activity(ctx context.Context, projectID int64) ([]tracker.Event, error) {
	return list[tracker.Event](ctx, p.pool, `
		SELECT id, actor_id, action, created_at FROM audit_log
		WHERE project_id = $1 ORDER BY id DESC LIMIT 20`, projectID)
}

func (p Origin) CountQueuedJobs(ctx context.Context, kind string) (int64, error) {
	var n int64
	err := p.pool.QueryRow(ctx, `SELECT count(*) FROM jobs WHERE kind = $1 AND state = 'queued'`, kind).Scan(&n)
	return n, err
}
