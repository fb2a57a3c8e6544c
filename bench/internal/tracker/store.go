// Package tracker is an issue tracker's store, and the calls that its service makes.
// Each package under it implements the store in one way.
// No method has a directive, so the mix measures what is derived.
package tracker

import "context"

// Store is all that the tracker asks of its database.
type Store interface {
	User(ctx context.Context, id int64) (User, error)
	UserByEmail(ctx context.Context, email string) (User, error)
	UsersByIDs(ctx context.Context, ids []int64) ([]Person, error)
	Project(ctx context.Context, id int64) (Project, error)
	ProjectsOfUser(ctx context.Context, userID int64) ([]Project, error)
	Role(ctx context.Context, of Membership) (string, error)
	Members(ctx context.Context, projectID int64) ([]Member, error)
	Issue(ctx context.Context, id int64) (Issue, error)
	OpenIssues(ctx context.Context, projectID int64) ([]Summary, error)
	AssignedIssues(ctx context.Context, userID int64) ([]Assignment, error)
	CountOpenIssues(ctx context.Context, projectID int64) (int64, error)
	Comments(ctx context.Context, issueID int64) ([]Comment, error)
	LabelsOfIssues(ctx context.Context, issueIDs []int64) ([]Label, error)
	Activity(ctx context.Context, projectID int64) ([]Event, error)
	CountQueuedJobs(ctx context.Context, kind string) (int64, error)

	CreateUser(ctx context.Context, email, name string) (int64, error)
	RenameUser(ctx context.Context, id int64, name string) error
	Heartbeat(ctx context.Context, userID int64) error
	SetRole(ctx context.Context, of Membership, role string) error
	CreateIssue(ctx context.Context, projectID, authorID int64, title, body string) (int64, error)
	EditIssue(ctx context.Context, id int64, title, body string) error
	SetStatus(ctx context.Context, id int64, status string) error
	Assign(ctx context.Context, id, userID int64) error
	DeleteIssue(ctx context.Context, id int64) error
	AddComment(ctx context.Context, issueID, authorID int64, body string) error
	AddLabel(ctx context.Context, issueID int64, name string) error
	EnqueueJob(ctx context.Context, kind, payload string) error
	ClaimJob(ctx context.Context, worker string) (Job, error)
	FinishJob(ctx context.Context, id int64) error
	Audit(ctx context.Context, projectID, actorID int64, action string) error
}
