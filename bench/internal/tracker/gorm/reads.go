package gorm

import (
	"context"

	"github.com/cachewright/cachewright/bench/internal/tracker"
)

func (u User) forService() tracker.User {
	return tracker.User{ID: u.ID, Email: u.Email, Name: u.Name, LastSeenAt: u.LastSeenAt}
}

func (p Project) forService() tracker.Project {
	return tracker.Project{ID: p.ID, Slug: p.Slug, Name: p.Name, OwnerID: p.OwnerID}
}

func (o Origin) User(ctx context.Context, id int64) (tracker.User, error) {
	var u User
	err := o.db.WithContext(ctx).First(&u, id).Error
	return u.forService(), err
}

func (o Origin) UserByEmail(ctx context.Context, email string) (tracker.User, error) {
	var u User
	err := o.db.WithContext(ctx).Where("email = ?", email).First(&u).Error
	return u.forService(), err
}

func (o Origin) UsersByIDs(ctx context.Context, ids []int64) (people []tracker.Person, _ error) {
	err := o.db.WithContext(ctx).Model(&User{}).Where("id IN ?", ids).Order("id").Find(&people).Error
	return people, err
}

func (o Origin) Project(ctx context.Context, id int64) (tracker.Project, error) {
	var p Project
	err := o.db.WithContext(ctx).First(&p, id).Error
	return p.forService(), err
}

func (o Origin) ProjectsOfUser(ctx context.Context, userID int64) ([]tracker.Project, error) {
	var rows []Project
	if err := o.db.WithContext(ctx).Joins("JOIN members ON members.project_id = projects.id").
		Where("members.user_id = ?", userID).Order("slug").Find(&rows).Error; err != nil {
		return nil, err
	}
	projects := make([]tracker.Project, len(rows))
	for i, p := range rows {
		projects[i] = p.forService()
	}
	return projects, nil
}

func (o Origin) Role(ctx context.Context, of tracker.Membership) (string, error) {
	var m Member
	err := o.db.WithContext(ctx).Take(&m, "project_id = ? AND user_id = ?", of.ProjectID, of.UserID).Error
	return m.Role, err
}

func (o Origin) Members(ctx context.Context, projectID int64) ([]tracker.Member, error) {
	var rows []Member
	if err := o.db.WithContext(ctx).InnerJoins("User").Where("project_id = ?", projectID).
		Order(`"User".name, user_id`).Find(&rows).Error; err != nil {
		return nil, err
	}
	var members []tracker.Member
	for _, m := range rows {
		members = append(members, tracker.Member{UserID: m.UserID, Name: m.User.Name, Role: m.Role})
	}
	return members, nil
}

func (o Origin) Issue(ctx context.Context, id int64) (tracker.Issue, error) {
	var i Issue
	if err := o.db.WithContext(ctx).Preload("Project").Preload("Author").Preload("Assignee").
		First(&i, id).Error; err != nil {
		return tracker.Issue{}, err
	}
	issue := tracker.Issue{
		ID: i.ID, ProjectID: i.ProjectID, Project: i.Project.Name, Title: i.Title, Body: i.Body, Status: i.Status,
		Author: i.Author.Name, CreatedAt: i.CreatedAt, UpdatedAt: i.UpdatedAt,
	}
	if i.Assignee != nil {
		issue.Assignee = &i.Assignee.Name
	}
	return issue, nil
}

func (o Origin) OpenIssues(ctx context.Context, projectID int64) (issues []tracker.Summary, _ error) {
	err := o.db.WithContext(ctx).Model(&Issue{}).Where("project_id = ? AND status = ?", projectID, "open").
		Order("id DESC").Limit(25).Find(&issues).Error
	return issues, err
}

func (o Origin) AssignedIssues(ctx context.Context, userID int64) (work []tracker.Assignment, _ error) {
	err := o.db.WithContext(ctx).Table("issues i").Select("i.id, p.name AS project, i.title").
		Joins("JOIN projects p ON p.id = i.project_id").
		Where("i.assignee_id = ? AND i.status = ?", userID, "open").Order("i.id DESC").Scan(&work).Error
	return work, err
}

func (o Origin) CountOpenIssues(ctx context.Context, projectID int64) (n int64, _ error) {
	err := o.db.WithContext(ctx).Model(&Issue{}).Where(map[string]any{"project_id": projectID, "status": "open"}).
		Count(&n).Error
	return n, err
}

func (o Origin) Comments(ctx context.Context, issueID int64) ([]tracker.Comment, error) {
	var rows []Comment
	err := o.db.WithContext(ctx).Preload("Author").Order("id").Find(&rows, "issue_id = ?", issueID).Error
	if err != nil {
		return nil, err
	}
	comments := make([]tracker.Comment, 0, len(rows))
	for _, c := range rows {
		comments = append(comments, tracker.Comment{
			ID: c.ID, AuthorID: c.AuthorID, Author: c.Author.Name, Body: c.Body, CreatedAt: c.CreatedAt,
		})
	}
	return comments, nil
}

func (o Origin) LabelsOfIssues(ctx context.Context, issueIDs []int64) (labels []tracker.Label, _ error) {
	err := o.db.WithContext(ctx).Model(&Label{}).Where("issue_id IN ?", issueIDs).Order("issue_id, name").
		Find(&labels).Error
	return labels, err
}

func (o Origin) Activity(ctx context.Context, projectID int64) (events []tracker.Event, _ error) {
	err := o.db.WithContext(ctx).Model(&Event{}).Where("project_id = ?", projectID).Order("id DESC").Limit(20).
		Find(&events).Error
	return events, err
}

func (o Origin) CountQueuedJobs(ctx context.Context, kind string) (n int64, _ error) {
	err := o.db.WithContext(ctx).Model(&Job{}).Where("kind = ? AND state = ?", kind, "queued").Count(&n).Error
	return n, err
}
