package forum

import (
	"context"
	"database/sql"
	"fmt"
)

// Store is the forum in PostgreSQL.
type Store struct{ DB *sql.DB }

// Member returns the member with this ID.
func (s Store) Member(ctx context.Context, id int64) (m Member, err error) {
	err = s.DB.QueryRowContext(ctx, "SELECT id, name FROM members WHERE id = $1", id).Scan(&m.ID, &m.Name)
	return m, err
}

// MemberByName returns the member with this name.
func (s Store) MemberByName(ctx context.Context, name string) (m Member, err error) {
	err = s.DB.QueryRowContext(ctx, "SELECT id, name FROM members WHERE name = $1", name).Scan(&m.ID, &m.Name)
	return m, err
}

// Posts returns a member's latest posts.
func (s Store) Posts(ctx context.Context, limit int, member int64) ([]Post, error) {
	return s.posts(ctx,
		"SELECT id, member_id, body FROM posts WHERE member_id = $1 ORDER BY id DESC LIMIT $2", member, limit)
}

// Join adds a member.
func (s Store) Join(ctx context.Context, name string) (id int64, err error) {
	err = s.DB.QueryRowContext(ctx, "INSERT INTO members (name) VALUES ($1) RETURNING id", name).Scan(&id)
	return id, err
}

// Publish adds a post.
func (s Store) Publish(ctx context.Context, post Post) error {
	_, err := s.DB.ExecContext(ctx, "INSERT INTO posts (member_id, body) VALUES ($1, $2)", post.MemberID, post.Body)
	return err
}

// Leave removes a member. Their posts go by the foreign key's cascade.
func (s Store) Leave(ctx context.Context, id int64) error {
	_, err := s.DB.ExecContext(ctx, "DELETE FROM members WHERE id = $1", id)
	return err
}

// Search returns the posts that hold every word.
func (s Store) Search(ctx context.Context, words []string) ([]Post, error) {
	query := "SELECT id, member_id, body FROM posts WHERE true"
	var args []any
	for i, word := range words {
		query, args = query+fmt.Sprintf(" AND strpos(body, $%d) > 0", i+1), append(args, word)
	}
	return s.posts(ctx, query, args...)
}

func (s Store) posts(ctx context.Context, query string, args ...any) (posts []Post, err error) {
	rows, err := s.DB.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var p Post
		if err := rows.Scan(&p.ID, &p.MemberID, &p.Body); err != nil {
			return nil, err
		}
		posts = append(posts, p)
	}
	return posts, rows.Err()
}
