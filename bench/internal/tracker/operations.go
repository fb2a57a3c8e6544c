package tracker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cachewright/cachewright/bench/internal/mix"
)

// The sizes in each seed.sql.
const seededUsers, projects, seededIssues = 200, 20, 2000

// callers know what the tracker's users and its worker would know. They use only the interface, and no SQL.
type callers struct {
	notFound error
	users    int64
	issues   mix.Rows
	issuesOf map[int64][]int64 // by project, oldest first
	job      int64             // that the worker holds, or 0
}

func newCallers(notFound error) *callers {
	c := &callers{
		notFound: notFound, users: seededUsers, issues: mix.Rows{Last: seededIssues}, issuesOf: map[int64][]int64{},
	}
	for i := range int64(seededIssues) {
		c.issuesOf[1+i%projects] = append(c.issuesOf[1+i%projects], 1+i)
	}
	return c
}

func (c *callers) reads() []mix.Read[Store] {
	return []mix.Read[Store]{
		mix.Get("User", 12, Store.User, c.user),
		mix.Get("UserByEmail", 2, Store.UserByEmail, func(d *mix.Dice) string { return address(c.user(d)) }),
		mix.Get("UsersByIDs", 5, Store.UsersByIDs, team),
		mix.Get("Project", 7, Store.Project, project),
		mix.Get("ProjectsOfUser", 6, Store.ProjectsOfUser, c.user),
		mix.Get("Role", 12, Store.Role, c.membership),
		mix.Get("Members", 3, Store.Members, project),
		mix.Get("Issue", 14, Store.Issue, c.issues.Recent),
		mix.Get("OpenIssues", 9, Store.OpenIssues, project),
		mix.Get("AssignedIssues", 6, Store.AssignedIssues, c.user),
		mix.Get("CountOpenIssues", 6, Store.CountOpenIssues, project),
		mix.Get("Comments", 11, Store.Comments, c.issues.Recent),
		mix.Get("LabelsOfIssues", 5, Store.LabelsOfIssues, c.page),
		mix.Get("Activity", 1, Store.Activity, project),
		mix.Get("CountQueuedJobs", 1, Store.CountQueuedJobs, jobKind),
	}
}

func (c *callers) writes() []mix.Write[Store] {
	return []mix.Write[Store]{
		mix.Do("Heartbeat", 25, func(ctx context.Context, s Store, d *mix.Dice) error {
			return s.Heartbeat(ctx, c.user(d))
		}),
		mix.Do("Audit", 18, func(ctx context.Context, s Store, d *mix.Dice) error {
			return s.Audit(ctx, project(d), c.user(d), mix.OneOf(d, "issue.edit", "issue.close", "comment.add"))
		}),
		mix.Do("ClaimJob or FinishJob", 17, c.work),
		mix.Do("EnqueueJob", 3, func(ctx context.Context, s Store, d *mix.Dice) error {
			return s.EnqueueJob(ctx, jobKind(d), text(d))
		}),
		mix.Do("AddComment", 12, func(ctx context.Context, s Store, d *mix.Dice) error {
			return s.AddComment(ctx, c.issues.Live(d), c.user(d), text(d))
		}),
		mix.Do("CreateIssue", 5, c.createIssue),
		mix.Do("EditIssue", 4, func(ctx context.Context, s Store, d *mix.Dice) error {
			return s.EditIssue(ctx, c.issues.Live(d), text(d), text(d))
		}),
		mix.Do("SetStatus", 5, func(ctx context.Context, s Store, d *mix.Dice) error {
			return s.SetStatus(ctx, c.issues.Live(d), mix.OneOf(d, "closed", "closed", "open"))
		}),
		mix.Do("Assign", 4, func(ctx context.Context, s Store, d *mix.Dice) error {
			return s.Assign(ctx, c.issues.Live(d), c.user(d))
		}),
		mix.Do("AddLabel", 3, func(ctx context.Context, s Store, d *mix.Dice) error {
			return s.AddLabel(ctx, c.issues.Live(d), mix.OneOf(d, "bug", "feature", "docs", "urgent", "blocked"))
		}),
		mix.Do("DeleteIssue", 1, func(ctx context.Context, s Store, d *mix.Dice) error {
			return s.DeleteIssue(ctx, c.issues.Delete(d))
		}),
		mix.Do("SetRole", 1, func(ctx context.Context, s Store, d *mix.Dice) error {
			return s.SetRole(ctx, Membership{project(d), c.user(d)}, mix.OneOf(d, "reporter", "developer", "admin"))
		}),
		mix.Do("RenameUser", 1, func(ctx context.Context, s Store, d *mix.Dice) error {
			return s.RenameUser(ctx, c.user(d), text(d))
		}),
		mix.Do("CreateUser", 1, func(ctx context.Context, s Store, d *mix.Dice) (err error) {
			c.users, err = s.CreateUser(ctx, address(c.users+1), text(d))
			return err
		}),
	}
}

func (c *callers) createIssue(ctx context.Context, s Store, d *mix.Dice) error {
	in := project(d)
	id, err := s.CreateIssue(ctx, in, c.user(d), text(d), text(d))
	c.issues.Last, c.issuesOf[in] = id, append(c.issuesOf[in], id)
	return err
}

// work is the worker's next step. Most of its polls find nothing.
func (c *callers) work(ctx context.Context, s Store, _ *mix.Dice) error {
	if id := c.job; id != 0 {
		c.job = 0
		return s.FinishJob(ctx, id)
	}
	job, err := s.ClaimJob(ctx, "worker-1")
	if errors.Is(err, c.notFound) {
		return nil
	}
	c.job = job.ID
	return err
}

func (c *callers) user(d *mix.Dice) int64 { return d.Skewed(c.users) }

// membership returns a user in one of their three projects, or now and then in any.
func (c *callers) membership(d *mix.Dice) Membership {
	user := c.user(d)
	if d.IntN(20) == 0 {
		return Membership{project(d), user}
	}
	return Membership{1 + (user-1+7*d.Int64N(3))%projects, user}
}

// page returns a project's newest issues.
func (c *callers) page(d *mix.Dice) []int64 {
	ids := c.issuesOf[project(d)]
	return slices.Clone(ids[len(ids)-25:])
}

// team returns the users whose faces a project's page shows.
func team(d *mix.Dice) []int64 {
	first, ids := project(d), make([]int64, 3+d.IntN(4))
	for i := range ids {
		ids[i] = first + int64(i)*projects
	}
	return ids
}

func project(d *mix.Dice) int64  { return d.Skewed(projects) }
func jobKind(d *mix.Dice) string { return mix.OneOf(d, "email", "webhook") }
func text(d *mix.Dice) string    { return fmt.Sprint("Text ", d.Uint32()) }
func address(user int64) string  { return fmt.Sprintf("user%d@example.com", user) }
