package mysql

import (
	"context"
	"database/sql"
	"strings"

	"github.com/cachewright/cachewright/bench/internal/tracker"
)

func list[T any](
	ctx context.Context, db *sql.DB, scan func(*sql.Rows, *T) error, query string, args ...any,
) ([]T, error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var items []T
	for rows.Next() {
		var item T
		if err := scan(rows, &item); err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

// in returns a placeholder and an argument for each ID. There must be at least one.
func in(ids []int64) (string, []any) {
	args := make([]any, len(ids))
	for i, id := range ids {
		args[i] = id
	}
	return "?" + strings.Repeat(", ?", len(ids)-1), args
}

func (o Origin) User(ctx context.Context, id int64) (tracker.User, error) {
	var u tracker.User
	err := o.db.QueryRowContext(ctx, `SELECT id, email, name, last_seen_at FROM users WHERE id = ?`, id).
		Scan(&u.ID, &u.Email, &u.Name, &u.LastSeenAt)
	return u, err
}

func (o Origin) UserByEmail(ctx context.Context, email string) (tracker.User, error) {
	var u tracker.User
	err := o.db.QueryRowContext(ctx, `SELECT id, email, name, last_seen_at FROM users WHERE email = ?`, email).
		Scan(&u.ID, &u.Email, &u.Name, &u.LastSeenAt)
	return u, err
}

func (o Origin) UsersByIDs(ctx context.Context, ids []int64) ([]tracker.Person, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	marks, args := in(ids)
	scan := func(rows *sql.Rows, p *tracker.Person) error { return rows.Scan(&p.ID, &p.Name) }
	return list(ctx, o.db, scan, `SELECT id, name FROM users WHERE id IN (`+marks+`) ORDER BY id`, args...)
}

func (o Origin) Project(ctx context.Context, id int64) (tracker.Project, error) {
	var p tracker.Project
	err := o.db.QueryRowContext(ctx, `SELECT id, slug, name, owner_id FROM projects WHERE id = ?`, id).
		Scan(&p.ID, &p.Slug, &p.Name, &p.OwnerID)
	return p, err
}

func (o Origin) ProjectsOfUser(ctx context.Context, userID int64) ([]tracker.Project, error) {
	scan := func(rows *sql.Rows, p *tracker.Project) error { return rows.Scan(&p.ID, &p.Slug, &p.Name, &p.OwnerID) }
	return list(ctx, o.db, scan, `
		SELECT p.id, p.slug, p.name, p.owner_id
		FROM projects p JOIN members m ON m.project_id = p.id
		WHERE m.user_id = ? ORDER BY p.slug`, userID)
}

func (o Origin) Role(ctx context.Context, of tracker.Membership) (string, error) {
	var role string
	err := o.db.QueryRowContext(ctx, `SELECT role FROM members WHERE project_id = ? AND user_id = ?`,
		of.ProjectID, of.UserID).Scan(&role)
	return role, err
}

func (o Origin) Members(ctx context.Context, projectID int64) ([]tracker.Member, error) {
	scan := func(rows *sql.Rows, m *tracker.Member) error { return rows.Scan(&m.UserID, &m.Name, &m.Role) }
	return list(ctx, o.db, scan, `
		SELECT u.id, u.name, m.role
		FROM members m JOIN users u ON u.id = m.user_id
		WHERE m.project_id = ? ORDER BY u.name, u.id`, projectID)
}

func (o Origin) Issue(ctx context.Context, id int64) (tracker.Issue, error) {
	var i tracker.Issue
	err := o.db.QueryRowContext(ctx, `
		SELECT i.id, i.project_id, p.name, i.title, i.body, i.status, author.name, assignee.name,
			i.created_at, i.updated_at
		FROM issues i
		JOIN projects p ON p.id = i.project_id
		JOIN users author ON author.id = i.author_id
		LEFT JOIN users assignee ON assignee.id = i.assignee_id
		WHERE i.id = ?`, id).
		Scan(&i.ID, &i.ProjectID, &i.Project, &i.Title, &i.Body, &i.Status, &i.Author, &i.Assignee,
			&i.CreatedAt, &i.UpdatedAt)
	return i, err
}

func (o Origin) OpenIssues(ctx context.Context, projectID int64) ([]tracker.Summary, error) {
	scan := func(rows *sql.Rows, s *tracker.Summary) error {
		return rows.Scan(&s.ID, &s.Title, &s.AssigneeID, &s.UpdatedAt)
	}
	return list(ctx, o.db, scan, `
		SELECT id, title, assignee_id, updated_at FROM issues
		WHERE project_id = ? AND status = 'open' ORDER BY id DESC LIMIT 25`, projectID)
}

func (o Origin) AssignedIssues(ctx context.Context, userID int64) ([]tracker.Assignment, error) {
	scan := func(rows *sql.Rows, a *tracker.Assignment) error { return rows.Scan(&a.ID, &a.Project, &a.Title) }
	return list(ctx, o.db, scan, `
		SELECT i.id, p.name, i.title
		FROM issues i JOIN projects p ON p.id = i.project_id
		WHERE i.assignee_id = ? AND i.status = 'open' ORDER BY i.id DESC`, userID)
}

func (o Origin) CountOpenIssues(ctx context.Context, projectID int64) (int64, error) {
	var n int64
	err := o.db.QueryRowContext(ctx, `SELECT COUNT(*) FROM issues WHERE project_id = ? AND status = 'open'`, projectID).
		Scan(&n)
	return n, err
}

func (o Origin) Comments(ctx context.Context, issueID int64) ([]tracker.Comment, error) {
	scan := func(rows *sql.Rows, c *tracker.Comment) error {
		return rows.Scan(&c.ID, &c.AuthorID, &c.Author, &c.Body, &c.CreatedAt)
	}
	return list(ctx, o.db, scan, `
		SELECT c.id, c.author_id, u.name, c.body, c.created_at
		FROM comments c JOIN users u ON u.id = c.author_id
		WHERE c.issue_id = ? ORDER BY c.id`, issueID)
}

func (o Origin) LabelsOfIssues(ctx context.Context, issueIDs []int64) ([]tracker.Label, error) {
	if len(issueIDs) == 0 {
		return nil, nil
	}
	marks, args := in(issueIDs)
	scan := func(rows *sql.Rows, l *tracker.Label) error { return rows.Scan(&l.IssueID, &l.Name) }
	return list(ctx, o.db, scan,
		`SELECT issue_id, name FROM labels WHERE issue_id IN (`+marks+`) ORDER BY issue_id, name`, args...)
}

func (o Origin) Activity(ctx context.Context, projectID int64) ([]tracker.Event, error) {
	scan := func(rows *sql.Rows, e *tracker.Event) error {
		return rows.Scan(&e.ID, &e.ActorID, &e.Action, &e.CreatedAt)
	}
	return list(ctx, o.db, scan, `
		SELECT id, actor_id, action, created_at FROM audit_log
		WHERE project_id = ? ORDER BY id DESC LIMIT 20`, projectID)
}

func (o Origin) CountQueuedJobs(ctx context.Context, kind string) (int64, error) {
	var n int64
	err := o.db.QueryRowContext(ctx, `SELECT COUNT(*) FROM jobs WHERE kind = ? AND state = 'queued'`, kind).Scan(&n)
	return n, err
}
