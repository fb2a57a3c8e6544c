package gorm

import (
	"context"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/cachewright/cachewright/bench/internal/tracker"
)

func (o Origin) CreateUser(ctx context.Context, email, name string) (int64, error) {
	u := User{Email: email, Name: name}
	err := o.db.WithContext(ctx).Create(&u).Error
	return u.ID, err
}

func (o Origin) RenameUser(ctx context.Context, id int64, name string) error {
	return o.db.WithContext(ctx).Model(&User{ID: id}).Update("name", name).Error
}

func (o Origin) Heartbeat(ctx context.Context, userID int64) error {
	return o.db.WithContext(ctx).Model(&User{ID: userID}).Update("last_seen_at", time.Now()).Error
}

func (o Origin) SetRole(ctx context.Context, of tracker.Membership, role string) error {
	return o.db.WithContext(ctx).Clauses(clause.OnConflict{
		Columns:   []clause.Column{{Name: "project_id"}, {Name: "user_id"}},
		DoUpdates: clause.AssignmentColumns([]string{"role"}),
	}).Create(&Member{ProjectID: of.ProjectID, UserID: of.UserID, Role: role}).Error
}

func (o Origin) CreateIssue(ctx context.Context, projectID, authorID int64, title, body string) (int64, error) {
	i := &Issue{ProjectID: projectID, AuthorID: authorID, Title: title, Body: body}
	if err := o.db.WithContext(ctx).Create(i).Error; err != nil {
		return 0, err
	}
	return i.ID, nil
}

func (o Origin) issue(ctx context.Context, id int64) *gorm.DB {
	return o.db.WithContext(ctx).Model(&Issue{}).Where("id = ?", id)
}

func (o Origin) EditIssue(ctx context.Context, id int64, title, body string) error {
	return o.issue(ctx, id).Updates(Issue{Title: title, Body: body}).Error
}

func (o Origin) SetStatus(ctx context.Context, id int64, status string) error {
	return o.issue(ctx, id).Update("status", status).Error
}

func (o Origin) Assign(ctx context.Context, id, userID int64) error {
	return o.issue(ctx, id).Update("assignee_id", userID).Error
}

func (o Origin) DeleteIssue(ctx context.Context, id int64) error {
	return o.db.WithContext(ctx).Delete(&Issue{}, id).Error
}

func (o Origin) AddComment(ctx context.Context, issueID, authorID int64, body string) error {
	return o.db.WithContext(ctx).Create(&Comment{IssueID: issueID, AuthorID: authorID, Body: body}).Error
}

func (o Origin) AddLabel(ctx context.Context, issueID int64, name string) error {
	return o.db.WithContext(ctx).Clauses(clause.OnConflict{DoNothing: true}).
		Create(&Label{IssueID: issueID, Name: name}).Error
}

func (o Origin) EnqueueJob(ctx context.Context, kind, payload string) error {
	return o.db.WithContext(ctx).Create(&Job{Kind: kind, Payload: payload}).Error
}

// ClaimJob returns gorm.ErrRecordNotFound if none is queued.
func (o Origin) ClaimJob(ctx context.Context, worker string) (tracker.Job, error) {
	var job Job
	err := o.db.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if err := tx.Clauses(clause.Locking{Strength: "UPDATE", Options: "SKIP LOCKED"}).
			First(&job, "state = ?", "queued").Error; err != nil {
			return err
		}
		return tx.Model(&job).
			Updates(map[string]any{"state": "running", "worker": worker, "locked_at": time.Now()}).Error
	})
	return tracker.Job{ID: job.ID, Kind: job.Kind, Payload: job.Payload}, err
}

func (o Origin) FinishJob(ctx context.Context, id int64) error {
	return o.db.WithContext(ctx).Delete(&Job{}, id).Error
}

func (o Origin) Audit(ctx context.Context, projectID, actorID int64, action string) error {
	return o.db.WithContext(ctx).Create(&Event{ProjectID: projectID, ActorID: actorID, Action: action}).Error
}
