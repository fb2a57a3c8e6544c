package tracker

import "time"

// A User is an account.
type User struct {
	ID          int64
	Email, Name string
	LastSeenAt  time.Time
}

// A Person is as much of a user as others see.
type Person struct {
	ID   int64
	Name string
}

// A Project has issues and members.
type Project struct {
	ID         int64
	Slug, Name string
	OwnerID    int64
}

// A Membership names a user in a project.
type Membership struct{ ProjectID, UserID int64 }

// A Member is a line on a project's page of people.
type Member struct {
	UserID     int64
	Name, Role string
}

// An Issue is what an issue's own page shows.
type Issue struct {
	ID, ProjectID        int64
	Project              string
	Title, Body, Status  string
	Author               string
	Assignee             *string
	CreatedAt, UpdatedAt time.Time
}

// A Summary is a line in a project's list of issues.
type Summary struct {
	ID         int64
	Title      string
	AssigneeID *int64
	UpdatedAt  time.Time
}

// An Assignment is a line in a user's list of work.
type Assignment struct {
	ID             int64
	Project, Title string
}

// A Comment is on an issue.
type Comment struct {
	ID, AuthorID int64
	Author, Body string
	CreatedAt    time.Time
}

// A Label is on an issue.
type Label struct {
	IssueID int64
	Name    string
}

// An Event is a line of the audit log.
type Event struct {
	ID, ActorID int64
	Action      string
	CreatedAt   time.Time
}

// A Job is work for the background.
type Job struct {
	ID            int64
	Kind, Payload string
}
