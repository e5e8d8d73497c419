package cluster

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"

	"headroom/internal/admission"
	"headroom/internal/index"
	"headroom/internal/object"
)

const (
	// How soon a kind is listed again after that failed, or while its CRD is not installed.
	relistPause = 2 * time.Second
	// A watch that is silent may be idle or stalled. So the API server is asked to end it soon, and its doing so
	// on time is the proof. Each new watch is authorized anew, too.
	watchSeconds = 10
	// After a failure the proof is wanted at once.
	firstWatchSeconds = 1
	watchLateness     = 5 * time.Second
	// How long a watch has to reach a version that is needed, before a list is made in its place.
	catchUpTime = 300 * time.Millisecond
)

var (
	errRelist  = errors.New("the kind must be listed again")
	errStalled = errors.New("the watch has stalled")
)

// Watcher feeds a cache from a cluster. An informer would not tell whether its watch is alive.
type Watcher struct {
	Client *Client
	Cache  *admission.Cache
	Log    *slog.Logger
	// Changed is told of each event. Both are nil after a list, when anything may have changed.
	Changed func(before, after *object.Object)

	answered   atomic.Int32
	synced     atomic.Bool
	unreadable sync.Map // by key
}

// Synced reports whether the API server has answered for every kind. A kind that it cannot list does not hold the
// replica back, which then refuses only rises.
func (w *Watcher) Synced() bool { return w.synced.Load() }

// Unreadable counts the objects that cannot be decoded.
func (w *Watcher) Unreadable() (count int) {
	for range w.unreadable.Range {
		count++
	}
	return count
}

// Run watches until the context ends. It outlasts any failure, so it returns nil.
func (w *Watcher) Run(ctx context.Context) error {
	var feeds sync.WaitGroup
	for _, kind := range w.Cache.Watched() {
		feeds.Go(func() { (&feed{Watcher: w, kind: kind}).run(ctx) })
	}
	feeds.Go(func() { w.complete(ctx) })
	feeds.Wait()
	return nil
}

// complete fetches the ConfigMaps that were kept without a key which a workload has since asked for.
func (w *Watcher) complete(ctx context.Context) {
	for keys := []object.Key(nil); ctx.Err() == nil; pause(ctx, catchUpTime) {
		keys = slices.DeleteFunc(index.Distinct(append(keys, w.Cache.TakeIncomplete()...)), func(key object.Key) (done bool) {
			soon, cancel := context.WithTimeout(ctx, pageTimeout)
			defer cancel()
			o, err := w.Client.Get(soon, key)
			if o != nil {
				w.Cache.PutFetched(o)
				w.Changed(nil, o)
			} else if err != nil {
				pause(ctx, relistPause)
			}
			return err == nil
		})
	}
}

// feed lists and watches one kind.
type feed struct {
	*Watcher
	kind      *object.Kind
	version   string // to watch from
	counted   bool   // in answered
	installed bool
	failure   string // the last, so that it is logged once
}

func (f *feed) run(ctx context.Context) {
	for ctx.Err() == nil {
		err := f.list(ctx)
		dispensable := f.kind.Is(object.Optional) || f.kind.Is(object.Dispensable)
		if !f.counted && (err == nil || apierrors.IsInternalError(err) || dispensable && apierrors.IsForbidden(err)) {
			if f.counted = true; int(f.answered.Add(1)) == len(f.Cache.Watched()) {
				f.synced.Store(true)
			}
		}
		if f.note(ctx, err); err == nil && f.installed {
			f.follow(ctx)
			pause(ctx, catchUpTime)
		} else {
			pause(ctx, relistPause)
		}
	}
}

func (f *feed) note(ctx context.Context, err error) {
	if f.Cache.Alive(f.kind.Name, err == nil); err == nil {
		f.failure = ""
	} else if f.failure != err.Error() && ctx.Err() == nil {
		f.failure = err.Error()
		f.Log.Warn("could not watch", "resource", f.kind.Resource, "error", err)
	}
}

func (f *feed) list(ctx context.Context) (err error) {
	const batch = 100
	listed, page := f.Cache.StartListing(f.kind.Name), []*object.Object(nil)
	for key := range f.unreadable.Range {
		if key.(object.Key).Kind == f.kind.Name {
			f.unreadable.Delete(key)
		}
	}
	// No page is held whole, since all kinds are listed at once.
	f.version, err = f.Client.listRaw(ctx, listing{kind: f.kind}, func(raw []byte) {
		if page = append(page, f.kept(decode(f.kind, raw))); len(page) == batch {
			listed.Put(page...)
			page = page[:0]
		}
	})
	missing := f.Client.absent(ctx, f.kind, err)
	if err != nil && !missing {
		return err
	}
	listed.Put(page...)
	if listed.Finish(object.ParseVersion(f.version)); f.installed || !missing {
		f.Changed(nil, nil)
	}
	f.installed = !missing
	return nil
}

// kept returns what the cache keeps of an object. One that cannot be decoded goes on counting as it last could be.
func (f *feed) kept(o *object.Object, unreadable error) *object.Object {
	if unreadable == nil {
		f.unreadable.Delete(o.Key)
		return f.Cache.Keep(o)
	}
	if o = o.Lean(); o.Kind == object.KindConfigMap {
		return o // what is read from it is unknown, as from one that does not parse
	}
	if _, known := f.unreadable.Swap(o.Key, true); !known {
		f.Log.Warn("an object cannot be read", "error", unreadable)
	}
	last := f.Cache.Get(o.Key)
	if last == nil || last.UID != o.UID {
		return o
	}
	last = new(*last)
	last.Version = o.Version
	return last
}

// follow watches until the kind must be listed again.
func (f *feed) follow(ctx context.Context) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() { defer stop(); f.awaitRelist(ctx) }()
	for ctx.Err() == nil {
		length := watchSeconds * time.Second
		if f.failure != "" {
			length = firstWatchSeconds * time.Second
		}
		started := time.Now()
		err := f.watch(ctx, length)
		switch {
		case errors.Is(err, errRelist) || apierrors.IsNotFound(err) || apierrors.IsResourceExpired(err) || ctx.Err() != nil:
			return
		case err != nil || time.Since(started) >= length:
			f.note(ctx, err)
		}
		// A watch of a CRD that has gone is refused just as one that is not allowed.
		if f.Client.absent(ctx, f.kind, err) {
			return
		}
		pause(ctx, time.Until(started.Add(catchUpTime)))
	}
}

// awaitRelist returns when the watch has not reached a version that is needed.
func (f *feed) awaitRelist(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case version := <-f.Cache.Needed(f.kind.Name):
			if pause(ctx, catchUpTime); !f.Cache.HasSeen(f.kind.Name, version) {
				return
			}
		}
	}
}

// watch applies events until the API server ends the watch.
func (f *feed) watch(ctx context.Context, length time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, length+watchLateness, errStalled)
	defer cancel()
	stream, err := f.Client.request("GET", f.kind, "").MaxRetries(0).Param("watch", "true").Param("allowWatchBookmarks", "true").
		Param("resourceVersion", f.version).Param("timeoutSeconds", strconv.Itoa(int(length.Seconds()))).Stream(ctx)
	if err == nil {
		defer stream.Close()
		decoder := jsontext.NewDecoder(stream, object.JSONOptions)
		for err == nil {
			err = f.apply(decoder)
		}
	}
	switch {
	case errors.Is(context.Cause(ctx), errStalled):
		return errStalled
	case err == io.EOF: //nolint:errorlint // a wrapped one is a connection that broke
		return nil
	}
	return err
}

func (f *feed) apply(decoder *jsontext.Decoder) error {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object jsontext.Value  `json:"object"`
	}
	if err := json.UnmarshalDecode(decoder, &event); err != nil {
		return err
	}
	switch event.Type {
	case watch.Error:
		return errRelist
	case watch.Bookmark:
		f.version = gjson.GetBytes(event.Object, "metadata.resourceVersion").Str
	default:
		o := f.kept(decode(f.kind, event.Object))
		f.version = strconv.FormatInt(o.Version, 10)
		var before *object.Object
		if !o.Replica() {
			before = f.Cache.Get(o.Key)
		}
		if event.Type == watch.Deleted {
			f.unreadable.Delete(o.Key)
			f.Cache.Delete(o)
			o = nil
		} else {
			f.Cache.Put(o)
		}
		if before != nil || o != nil && !o.Replica() {
			f.Changed(before, o)
		}
	}
	f.Cache.Saw(f.kind.Name, object.ParseVersion(f.version))
	return nil
}
