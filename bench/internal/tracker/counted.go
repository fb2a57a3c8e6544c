package tracker

import "context"

// counted reports each read that reaches a store.
type counted struct {
	Store
	loaded func(read string)
}

func count(store Store, loaded func(read string)) Store { return counted{store, loaded} }

func (c counted) User(ctx context.Context, id int64) (User, error) {
	c.loaded("User")
	return c.Store.User(ctx, id)
}

func (c counted) UserByEmail(ctx context.Context, email string) (User, error) {
	c.loaded("UserByEmail")
	return c.Store.UserByEmail(ctx, email)
}

func (c counted) UsersByIDs(ctx context.Context, ids []int64) ([]Person, error) {
	c.loaded("UsersByIDs")
	return c.Store.UsersByIDs(ctx, ids)
}

func (c counted) Project(ctx context.Context, id int64) (Project, error) {
	c.loaded("Project")
	return c.Store.Project(ctx, id)
}

func (c counted) ProjectsOfUser(ctx context.Context, userID int64) ([]Project, error) {
	c.loaded("ProjectsOfUser")
	return c.Store.ProjectsOfUser(ctx, userID)
}

func (c counted) Role(ctx context.Context, of Membership) (string, error) {
	c.loaded("Role")
	return c.Store.Role(ctx, of)
}

func (c counted) Members(ctx context.Context, projectID int64) ([]Member, error) {
	c.loaded("Members")
	return c.Store.Members(ctx, projectID)
}

func (c counted) Issue(ctx context.Context, id int64) (Issue, error) {
	c.loaded("Issue")
	return c.Store.Issue(ctx, id)
}

func (c counted) OpenIssues(ctx context.Context, projectID int64) ([]Summary, error) {
	c.loaded("OpenIssues")
	return c.Store.OpenIssues(ctx, projectID)
}

func (c counted) AssignedIssues(ctx context.Context, userID int64) ([]Assignment, error) {
	c.loaded("AssignedIssues")
	return c.Store.AssignedIssues(ctx, userID)
}

func (c counted) CountOpenIssues(ctx context.Context, projectID int64) (int64, error) {
	c.loaded("CountOpenIssues")
	return c.Store.CountOpenIssues(ctx, projectID)
}

func (c counted) Comments(ctx context.Context, issueID int64) ([]Comment, error) {
	c.loaded("Comments")
	return c.Store.Comments(ctx, issueID)
}

func (c counted) LabelsOfIssues(ctx context.Context, issueIDs []int64) ([]Label, error) {
	c.loaded("LabelsOfIssues")
	return c.Store.LabelsOfIssues(ctx, issueIDs)
}

func (c counted) Activity(ctx context.Context, projectID int64) ([]Event, error) {
	c.loaded("Activity")
	return c.Store.Activity(ctx, projectID)
}

func (c counted) CountQueuedJobs(ctx context.Context, kind string) (int64, error) {
	c.loaded("CountQueuedJobs")
	return c.Store.CountQueuedJobs(ctx, kind)
}
