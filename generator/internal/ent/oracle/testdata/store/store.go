// Package store has the forms that the test does not make at random. The test adds the rest, and fills in Store.
package store

import (
	"context"
	"math/big"
	"time"

	"entgo.io/ent/dialect/sql"
	"github.com/google/uuid"

	"shop/ent"
	"shop/ent/card"
	"shop/ent/like"
	"shop/ent/post"
	"shop/ent/predicate"
	"shop/ent/user"
)

//cache:repository
//cache:origin store
//cache:schema ent
//cache:get Read*
//cache:notfound &ent.NotFoundError{} if ent.IsNotFound(err)
//cache:context none
type Store interface{}

type store struct{ c *ent.Client }

func New(c *ent.Client) Store { return store{c} }

type Group struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
	Top   *int   `json:"top"`
}

func (s store) ReadUser(ctx context.Context, id int) (*ent.User, error) {
	return s.c.User.Get(ctx, id)
}

func (s store) ReadCard(ctx context.Context, id uuid.UUID) (*ent.Card, error) {
	return s.c.Card.Query().Where(card.ID(id)).WithOwner().Only(ctx)
}

func (s store) ReadOrNil(ctx context.Context, id int) (*ent.Post, error) {
	return s.c.Post.Query().Where(post.ID(id + 3)).FirstX(ctx), nil
}

func (s store) ReadByCode(ctx context.Context, code int) (int, error) {
	return s.c.User.Query().Where(user.Code(code)).OnlyID(ctx)
}

func (s store) ReadLive(ctx context.Context, author int) ([]*ent.Post, error) {
	return s.c.Post.Query().Where(post.AuthorID(author), post.DeletedAtIsNil()).Order(ent.Asc(post.FieldID)).All(ctx)
}

func (s store) ReadGroups(ctx context.Context, active bool) (groups []Group, err error) {
	err = s.c.User.Query().Where(user.Active(active)).Order(user.ByName()).GroupBy(user.FieldName).
		Aggregate(ent.Count(), ent.As(ent.Max(user.FieldRank), "top")).Scan(ctx, &groups)
	return groups, err
}

func (s store) ReadSum(ctx context.Context, author int) (int, error) {
	return s.c.Post.Query().Where(post.AuthorID(author)).Aggregate(ent.Sum(post.FieldRank)).Int(ctx)
}

func (s store) ReadFiltered(ctx context.Context, rank *int, ids []int) ([]*ent.Post, error) {
	var filters []predicate.Post
	if rank != nil {
		filters = append(filters, post.Rank(*rank))
	}
	for _, id := range ids {
		filters = append(filters, post.IDNEQ(id))
	}
	return s.c.Post.Query().Where(filters...).Order(sql.OrderByField(post.FieldID).ToFunc()).All(ctx)
}

func (s store) ReadFork(ctx context.Context, id, rank int) (int, error) {
	q := s.c.User.Query().Where(user.Rank(rank))
	all := q.Clone()
	q.Where(user.ID(id))
	return all.Count(ctx)
}

func (s store) ReadTopPosts(ctx context.Context, rank int) ([]*ent.User, error) {
	return s.c.User.Query().Where(user.RankGTE(rank)).Order(user.ByID()).WithPosts(func(q *ent.PostQuery) {
		q.Order(post.ByRank(), post.ByID()).Limit(2)
	}).All(ctx)
}

func (s store) ReadLaterPosts(ctx context.Context, id int) (*ent.User, error) {
	return s.c.User.Query().Where(user.ID(id)).WithPosts(func(q *ent.PostQuery) {
		q.Order(post.ByID()).Offset(1).Select(post.FieldName)
	}).Only(ctx)
}

func (s store) ReadLikes(ctx context.Context, id int) ([]*ent.Like, error) {
	return s.c.User.Query().Where(user.ID(id)).QueryLikes().Order(like.ByPostID()).WithPost().All(ctx)
}

func (s store) ReadMonth(ctx context.Context, month time.Month, months []time.Month) ([]int, error) {
	return s.c.Post.Query().Where(post.Or(post.Month(month), post.MonthIn(months...))).Order(post.ByID()).IDs(ctx)
}

func (s store) ReadCost(ctx context.Context, cost int) (int, error) {
	return s.c.Post.Query().Where(post.Cost(big.NewInt(1)), post.StateEQ(post.StateA), post.RankNEQ(cost)).
		Where(post.Not(post.Open(true))).Count(ctx)
}

func (s store) WriteMonth(ctx context.Context, id int, month time.Month) error {
	return s.c.Post.UpdateOneID(id).SetMonth(month).SetState(post.StateA).SetCost(big.NewInt(1)).Exec(ctx)
}

func (s store) WriteLike(ctx context.Context, who, what int) (*ent.Like, error) {
	return s.c.Like.Create().SetUserID(who).SetPostID(what).Save(ctx)
}

func (s store) WriteLikeRank(ctx context.Context, who, what, rank int) (*ent.Like, error) {
	return s.c.Like.UpdateOne(&ent.Like{UserID: who, PostID: what}).SetRank(rank).Save(ctx)
}

func (s store) WritePost(ctx context.Context, author *int) (*ent.Post, error) {
	return s.c.Post.Create().SetNillableAuthorID(author).Save(ctx)
}

func (s store) WriteLabels(ctx context.Context, id int, label string) error {
	return s.c.User.UpdateOneID(id).AppendLabels([]string{label}).Exec(ctx)
}

func (s store) WriteCard(ctx context.Context, id uuid.UUID, rank int) (uuid.UUID, error) {
	return s.c.Card.Create().SetID(id).SetRank(rank).OnConflictColumns(card.FieldID).UpdateNewValues().ID(ctx)
}

func (s store) WriteInTx(ctx context.Context, id, author int) error {
	tx, err := s.c.Tx(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := tx.Post.UpdateOneID(id).SetDeletedAt(time.Now()).Exec(ctx); err != nil {
		return err
	}
	if err := tx.Post.Create().SetAuthorID(author).Exec(ctx); err != nil {
		return err
	}
	return tx.Commit()
}
