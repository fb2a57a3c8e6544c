package store

import (
	"context"

	"entgo.io/ent/dialect/sql"

	"shop/ent"
	"shop/ent/post"
	"shop/ent/predicate"
	"shop/ent/user"
)

func wrapMemos(c *ent.Client, hook ent.Hook, interceptor ent.Interceptor) {
	c.Memo.Use(hook)
	c.Memo.Intercept(interceptor)
}

// opaque has methods that must not be understood.
type opaque struct {
	c    *ent.Client
	kept *ent.UserQuery
}

func (o opaque) SchemaHook(ctx context.Context) error  { return o.c.Note.Create().Exec(ctx) }
func (o opaque) ClientHook(ctx context.Context) error  { return o.c.Memo.DeleteOneID(1).Exec(ctx) }
func (o opaque) SchemaInterceptor(ctx context.Context) { o.c.Note.GetX(ctx, 1) }
func (o opaque) ClientInterceptor(ctx context.Context) { o.c.Memo.Query().CountX(ctx) }
func (o opaque) KeptQuery(ctx context.Context)         { o.kept.AllX(ctx) }
func (o opaque) Random(ctx context.Context)            { o.c.User.Query().Order(sql.OrderByRand()).AllX(ctx) }

func (o opaque) GivenPredicate(ctx context.Context, p predicate.User) {
	o.c.Post.Query().Where(post.HasAuthorWith(user.Not(p))).AllX(ctx)
}

func (o opaque) GivenList(ctx context.Context, ps []predicate.User) {
	o.c.User.Delete().Where(append(ps, user.ID(1))...).ExecX(ctx)
}

func (o opaque) GivenQuery(ctx context.Context, q *ent.UserQuery) {
	if q == nil {
		q = o.c.User.Query()
	}
	q.AllX(ctx)
}

func (o opaque) GivenOption(ctx context.Context, option func(*ent.PostQuery)) {
	o.c.User.Query().WithPosts(option).AllX(ctx)
}

func (o opaque) GivenBuilders(ctx context.Context, rows []*ent.UserCreate) {
	o.c.User.CreateBulk(rows...).ExecX(ctx)
}

func (o opaque) Selector(ctx context.Context) {
	o.c.User.Query().Where(func(s *sql.Selector) { s.Where(sql.ExprP("id IN (SELECT 1 FROM posts)")) }).AllX(ctx)
}

func (o opaque) Modify(ctx context.Context) {
	o.c.User.Update().Modify(func(u *sql.UpdateBuilder) { u.Set("rank", 1) }).ExecX(ctx)
}

func (o opaque) Mutation(ctx context.Context) {
	u := o.c.User.UpdateOneID(1).SetName("")
	u.Mutation().SetRank(1)
	u.ExecX(ctx)
}

func (o opaque) EdgeAtTimes(ctx context.Context, friends bool) {
	q := o.c.User.Query().Where(user.ID(1))
	if friends {
		q = q.QueryFriends()
	}
	q.AllX(ctx)
}
