package gorm

import "time"

// The models are the tables. They are named as in the other origins, which have the same rows.
type (
	User struct {
		ID         int64
		Email      string `gorm:"uniqueIndex"`
		Name       string
		LastSeenAt time.Time `gorm:"default:now()"`
	}

	Project struct {
		ID      int64
		Slug    string `gorm:"uniqueIndex"`
		Name    string
		OwnerID int64
		Owner   *User
		Members []Member `gorm:"constraint:OnDelete:CASCADE"`
		Issues  []Issue  `gorm:"constraint:OnDelete:CASCADE"`
	}

	Member struct {
		ProjectID int64 `gorm:"primaryKey;autoIncrement:false"`
		UserID    int64 `gorm:"primaryKey;autoIncrement:false;index"`
		Role      string
		User      User `gorm:"constraint:OnDelete:CASCADE"`
	}

	Issue struct {
		ID          int64
		ProjectID   int64 `gorm:"index"`
		AuthorID    int64
		AssigneeID  *int64 `gorm:"index"`
		Title, Body string
		Status      string    `gorm:"default:open"`
		CreatedAt   time.Time `gorm:"default:now()"`
		UpdatedAt   time.Time `gorm:"default:now()"`
		Project     Project
		Author      User
		Assignee    *User     `gorm:"constraint:OnDelete:SET NULL"`
		Comments    []Comment `gorm:"constraint:OnDelete:CASCADE"`
		Labels      []Label   `gorm:"constraint:OnDelete:CASCADE"`
	}

	Comment struct {
		ID        int64
		IssueID   int64 `gorm:"index"`
		AuthorID  int64
		Body      string
		CreatedAt time.Time `gorm:"default:now()"`
		Author    User
	}

	Label struct {
		IssueID int64  `gorm:"primaryKey;autoIncrement:false"`
		Name    string `gorm:"primaryKey"`
	}

	Job struct {
		ID            int64
		Kind, Payload string
		State         string `gorm:"default:queued;index"`
		Worker        *string
		LockedAt      *time.Time
	}

	Event struct {
		ID        int64
		ProjectID int64 `gorm:"index"`
		ActorID   int64
		Action    string
		CreatedAt time.Time `gorm:"default:now()"`
	}
)

// TableName is for gorm.
func (Event) TableName() string { return "audit_log" }
