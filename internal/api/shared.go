package api

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/muster/muster/pkg/client"
)

// rest is how long a survey's result is reused: a multiple of the time that it took, within bounds.
type rest struct {
	factor      int
	least, most time.Duration
}

// A survey is repeated even while the site's counts are still, since a move to another rack changes no count.
var (
	restWhileMoving = rest{30, time.Second, time.Minute}
	restWhileStill  = rest{300, 10 * time.Second, 10 * time.Minute}
)

// shared gives all who ask the same result of a survey, so that its load on the database
// depends neither on how many pages are open nor on how often they refresh.
type shared[T any] struct {
	lane *lane
	// counts is cheap, and differs whenever the site's counts do.
	counts func(context.Context) (string, error)
	survey func(context.Context) (T, error)

	flight singleflight.Group
	latest atomic.Pointer[surveyed[T]]
}

type surveyed[T any] struct {
	value  T
	counts string
	began  time.Time
	took   time.Duration
}

// rests reports whether the result is young enough to be reused.
func (v *surveyed[T]) rests(r rest) bool {
	return v != nil && time.Since(v.began) < v.took+min(max(time.Duration(r.factor)*v.took, r.least), r.most)
}

// get refreshes the result if that is due. While the lane is busy, an old result will do.
func (s *shared[T]) get(ctx context.Context) (*surveyed[T], error) {
	// One caller's leaving must not fail the others.
	result := s.flight.DoChan("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), answerTime)
		defer cancel()
		return nil, s.refresh(ctx)
	})
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case r := <-result:
		v := s.latest.Load()
		if _, busy := errors.AsType[busyError](r.Err); r.Err != nil && (!busy || v == nil) {
			return nil, r.Err
		}
		return v, nil
	}
}

func (s *shared[T]) refresh(ctx context.Context) error {
	old := s.latest.Load()
	if old.rests(restWhileMoving) {
		return nil
	}
	leave, err := s.lane.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	v := new(surveyed[T])
	v.counts, err = s.counts(ctx)
	if err != nil || old.rests(restWhileStill) && old.counts == v.counts {
		return err
	}
	v.began = time.Now()
	v.value, err = s.survey(ctx)
	if err != nil {
		return err
	}
	v.took = time.Since(v.began)
	s.latest.Store(v)
	return nil
}

func (v *surveyed[T]) freshness() client.Freshness {
	return client.Freshness{SurveyedAt: v.began, AgeSeconds: time.Since(v.began).Seconds()}
}

func share[T any](s *server, survey func(context.Context) (T, error)) *shared[T] {
	return &shared[T]{lane: s.surveys, survey: survey, counts: func(ctx context.Context) (string, error) {
		rows, err := s.site.Store.CountAll(ctx)
		return fmt.Sprint(rows), err
	}}
}
