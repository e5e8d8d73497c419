package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/semaphore"

	"headroom/internal/object"
)

// MaxReviewBytes holds an object and its old version at the API server's limit of 3 MiB each.
const MaxReviewBytes = 7 << 20

// These bound the memory of the reviews in flight, whatever they hold. A review waits for its share.
const (
	// A body this small needs no share. The limit on connections bounds those.
	tinyBody = 8 << 10
	// Large bodies have a share of their own, so that a few slow ones hold up no ordinary review.
	largeBody       = 256 << 10
	smallBodiesRoom = 8 << 20
	largeBodiesRoom = MaxReviewBytes + 1<<20
	// What decoding and judging may take, by an estimate of so much for each byte and each value.
	workRoom     = 24 << 20
	workPerByte  = 4
	workPerValue = 400
	// Each container costs far more to judge than to send.
	containersRoom = 500
	longestWait    = 2 * time.Second
)

var errOverloaded = failure{http.StatusTooManyRequests, errors.New("headroom has too many reviews in flight")}

type limits struct{ smallBodies, largeBodies, work, containers *semaphore.Weighted }

func newLimits() *limits {
	return &limits{
		semaphore.NewWeighted(smallBodiesRoom), semaphore.NewWeighted(largeBodiesRoom), semaphore.NewWeighted(workRoom), semaphore.NewWeighted(containersRoom),
	}
}

// shares is what one review holds of the limits.
type shares struct {
	*limits
	held  [3]share
	count int
}

type share struct {
	of     *semaphore.Weighted
	amount int64
}

func (s *shares) tryTake(of *semaphore.Weighted, amount int64) bool {
	free := of.TryAcquire(amount)
	if free {
		s.hold(of, amount)
	}
	return free
}

func (s *shares) take(ctx context.Context, of *semaphore.Weighted, amount int64) error {
	if s.tryTake(of, amount) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	if of.Acquire(ctx, amount) != nil {
		return errOverloaded
	}
	s.hold(of, amount)
	return nil
}

func (s *shares) hold(of *semaphore.Weighted, amount int64) {
	s.held[s.count] = share{of, amount}
	s.count++
}

func (s *shares) release() {
	for _, held := range s.held[:s.count] {
		held.of.Release(held.amount)
	}
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func recycle(buffer *bytes.Buffer) {
	if buffer.Reset(); buffer.Cap() <= largeBody {
		buffers.Put(buffer)
	}
}

var errTooLarge = failure{http.StatusRequestEntityTooLarge, fmt.Errorf("the review is larger than %d MiB", MaxReviewBytes>>20)}

// readBody takes a share for the body, and reads it.
func (s *shares) readBody(call *http.Request, body *bytes.Buffer) (err error) {
	switch length := call.ContentLength; {
	case length > MaxReviewBytes:
		return errTooLarge
	case length < 0:
		err = s.take(call.Context(), s.largeBodies, largeBodiesRoom)
	case length > largeBody:
		err = s.take(call.Context(), s.largeBodies, length)
	case length > tinyBody:
		err = s.take(call.Context(), s.smallBodies, length)
	}
	if err != nil {
		return err
	}
	body.Grow(int(max(call.ContentLength, 0)) + bytes.MinRead)
	_, err = body.ReadFrom(http.MaxBytesReader(nil, call.Body, MaxReviewBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return errTooLarge
	} else if err != nil {
		return malformed("%v", err)
	}
	return nil
}

// read takes all the shares of a review, and decodes it.
func (s *shares) read(call *http.Request, body *bytes.Buffer) (*request, error) {
	if err := s.readBody(call, body); err != nil {
		return nil, err
	}
	values := object.ValuesAtMost(body.Bytes())
	work := int64(min(workPerByte*body.Len()+workPerValue*values, workRoom))
	// A write to scale is admitted if it gets no answer, so it never waits. It holds next to nothing.
	if !s.tryTake(s.work, work) && (body.Len() > tinyBody || gjson.GetBytes(body.Bytes(), "request.kind.kind").Str != scaleKind) {
		if err := s.take(call.Context(), s.work, work); err != nil {
			return nil, err
		}
	}
	review, err := decodeReview(body.Bytes(), values)
	if err == nil && review.writes() && review.Object.decoded.Pod() != nil {
		err = s.take(call.Context(), s.containers, int64(min(len(review.Object.decoded.Pod().Containers), containersRoom)))
	}
	return review, err
}
