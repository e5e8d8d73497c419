// Package webhook answers admission reviews: a review in, a verdict or a patch out.
//
// It does not use controller-runtime's admission handler, which decodes each review whole, and answers a panic
// with a denial that even a hook which fails open would obey.
package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"headroom/internal/engine"
	"headroom/internal/inventory"
	"headroom/internal/object"
	"headroom/internal/telemetry"
)

// MaxReviewBytes holds an object and its old version at the API server's limit of 3 MiB each.
const MaxReviewBytes = 7 << 20

// Cluster is what the webhook needs of an API server.
type Cluster interface {
	// Reserve calls admit, more than once if writes race. If the write raises a claim and is admitted, the claim
	// is reserved before Reserve returns.
	Reserve(ctx context.Context, request *engine.Request, admit func() bool) error
	// Get reads one object, which may be newer than the inventory's. It returns nil if there is none.
	Get(ctx context.Context, key object.Key) (*object.Object, error)
	// MayBreakGlass asks RBAC.
	MayBreakGlass(ctx context.Context, user engine.User, key object.Key) (bool, error)
}

// Webhook serves /validate and /mutate.
type Webhook struct {
	Engine    func() *engine.Engine
	Inventory *inventory.Inventory
	Cluster   Cluster // nil where there is none
	// Ready reports whether the inventory is complete.
	Ready func() bool
	// OwnNamespace is never judged, like kube-system.
	OwnNamespace string
	Log          *slog.Logger
	Metrics      *telemetry.Metrics
}

// Handler returns the two hooks.
func (w *Webhook) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /validate", w.hook("validate", w.validate))
	mux.Handle("POST /mutate", w.hook("mutate", w.mutate))
	return mux
}

// failure is answered with an HTTP error, so that the hook's failurePolicy decides.
type failure struct {
	code int
	error
}

func malformed(format string, args ...any) error {
	return failure{http.StatusBadRequest, fmt.Errorf("malformed review: "+format, args...)}
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Larger buffers are rare, and are not kept.
const largestPooled = 256 << 10

func (w *Webhook) hook(name string, answer func(context.Context, *request) (*response, error)) http.HandlerFunc {
	seconds := w.Metrics.Seconds.WithLabelValues(name)
	return func(writer http.ResponseWriter, call *http.Request) {
		started, body := time.Now(), buffers.Get().(*bytes.Buffer)
		defer func() {
			if body.Reset(); body.Cap() <= largestPooled {
				buffers.Put(body)
			}
		}()
		var reply *response
		review, err := w.read(call, body)
		switch {
		case err != nil:
		case review.exempt(w.OwnNamespace):
			reply = &response{Allowed: true}
		case !w.Ready():
			err = failure{http.StatusServiceUnavailable, errors.New("headroom has not read the cluster yet")}
		default:
			reply, err = answer(call.Context(), review)
		}
		code := http.StatusOK
		if err != nil {
			code = http.StatusInternalServerError
			if known, ok := errors.AsType[failure](err); ok {
				code = known.code
			}
			reply = refusal(code, engine.OneLine(err.Error()))
		}
		if review != nil {
			reply.UID = review.UID
		}
		body.Reset()
		reply.write(writer, code, body)
		w.Metrics.Reviews.WithLabelValues(name, reply.verdict()).Inc()
		seconds.Observe(time.Since(started).Seconds())
	}
}

func (w *Webhook) read(call *http.Request, body *bytes.Buffer) (*request, error) {
	tooLarge := call.ContentLength > MaxReviewBytes
	if !tooLarge {
		// A claimed length is trusted only so far, or idle connections could pin memory.
		body.Grow(int(min(max(call.ContentLength, 0), largestPooled/2)) + bytes.MinRead)
		_, err := body.ReadFrom(http.MaxBytesReader(nil, call.Body, MaxReviewBytes))
		if _, tooLarge = errors.AsType[*http.MaxBytesError](err); err != nil && !tooLarge {
			return nil, malformed("%v", err)
		}
	}
	if tooLarge {
		return nil, failure{http.StatusRequestEntityTooLarge, fmt.Errorf("the review is larger than %d MiB", MaxReviewBytes>>20)}
	}
	return decodeReview(body.Bytes())
}
