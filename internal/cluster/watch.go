package cluster

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternal "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"headroom/internal/inventory"
	"headroom/internal/object"
)

// How soon a kind is listed again after its watch failed, or while its CRD is not installed.
const relistPause = 2 * time.Second

// Watcher feeds an inventory from a cluster.
type Watcher struct {
	Client    *Client
	Inventory *inventory.Inventory
	Log       *slog.Logger
	// Changed is told of each event. Both are nil after a list, when anything may have changed.
	Changed func(before, after *object.Object)

	listed atomic.Int32
}

// Synced reports whether every kind has been read once.
func (w *Watcher) Synced() bool { return int(w.listed.Load()) == len(object.Kinds) }

// Run watches until the context ends. It outlasts any failure, so it returns nil.
func (w *Watcher) Run(ctx context.Context) error {
	var feeds sync.WaitGroup
	for i := range object.Kinds {
		feeds.Go(func() { (&feed{Watcher: w, kind: &object.Kinds[i]}).run(ctx) })
	}
	feeds.Wait()
	return nil
}

// feed is the reflector's source and store for one kind. The inventory is the only cache.
type feed struct {
	*Watcher
	kind      *object.Kind
	listed    bool
	installed bool
}

// run does its own retrying: the reflector's backs off to half a minute, and the sums would be stale for that long.
func (f *feed) run(ctx context.Context) {
	source := &cache.ListWatch{ListWithContextFunc: f.list, WatchFuncWithContext: f.watch}
	reflector := cache.NewReflectorWithOptions(cache.ToListWatcherWithWatchListSemantics(source, f), &item{}, f, cache.ReflectorOptions{Name: f.kind.Resource})
	wait.JitterUntilWithContext(ctx, func(ctx context.Context) {
		switch err := reflector.ListAndWatchWithContext(ctx); {
		case absent(f.kind, err) && (f.installed || !f.listed):
			f.installed = false
			f.replace(nil, 0)
		case err != nil && !absent(f.kind, err) && ctx.Err() == nil:
			f.Log.Warn("could not watch", "resource", f.kind.Resource, "error", err)
			// No sum depends on VPAs, so a broken CRD of theirs must not keep every replica unready.
			if f.kind.Name == object.KindVPA && !f.listed {
				f.replace(nil, 0)
			}
		}
	}, relistPause, 0.25, true)
}

// IsWatchListSemanticsUnSupported has the reflector list, which every API server can do in pages.
func (*feed) IsWatchListSemanticsUnSupported() bool { return true }

// item is an object as a reflector wants it.
type item struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	object *object.Object
}

func (i *item) DeepCopyObject() runtime.Object { return new(*i) }

func (f *feed) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	list := &metainternal.List{}
	var err error
	list.ResourceVersion, err = f.Client.list(ctx, f.kind, "", func(o *object.Object, err error) {
		if err != nil {
			f.Log.Warn("an object is not counted", "error", err)
		} else if !o.Replica() {
			list.Items = append(list.Items, &item{object: o.Lean()})
		}
	})
	return list, err
}

func (f *feed) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	stream, err := f.Client.request("GET", f.kind, "").MaxRetries(0).Param("watch", "true").Param("allowWatchBookmarks", "true").
		Param("resourceVersion", options.ResourceVersion).Param("timeoutSeconds", strconv.FormatInt(*options.TimeoutSeconds, 10)).Stream(ctx)
	if absent(f.kind, err) {
		return nil, err
	} else if err != nil {
		// Not wrapped, so that the reflector does not recognise it and back off.
		return nil, errors.New(err.Error())
	}
	return watch.NewStreamWatcher(&events{f, stream, jsontext.NewDecoder(stream, object.JSONOptions)}, apierrors.NewClientErrorReporter(500, "GET", "")), nil
}

// events decodes a watch.
type events struct {
	*feed
	stream  io.Closer
	decoder *jsontext.Decoder
}

func (e *events) Close() { _ = e.stream.Close() }

func (e *events) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object jsontext.Value  `json:"object"`
	}
	if err := json.UnmarshalDecode(e.decoder, &event); err != nil {
		return "", nil, io.EOF // however the stream ended, the reflector opens another
	}
	if event.Type == watch.Error {
		status := &metav1.Status{}
		return event.Type, status, json.Unmarshal(event.Object, status)
	}
	next := &item{ObjectMeta: metav1.ObjectMeta{ResourceVersion: gjson.GetBytes(event.Object, "metadata.resourceVersion").Str}}
	if event.Type == watch.Bookmark {
		return event.Type, next, nil
	}
	var err error
	if next.object, err = decode(e.kind, event.Object); err != nil {
		e.Log.Warn("an object is not counted", "error", err)
		bad, _ := errors.AsType[unreadable](err)
		return watch.Deleted, &item{ObjectMeta: next.ObjectMeta, object: &object.Object{Key: bad.key, Version: object.ParseVersion(next.ResourceVersion)}}, nil
	}
	return event.Type, next, nil
}

func (f *feed) Add(added any) error { return f.Update(added) }

func (f *feed) Update(updated any) error {
	o := updated.(*item).object
	if before := f.Inventory.Put(o); before != nil || !o.Replica() {
		f.Changed(before, o)
	}
	return nil
}

func (f *feed) Delete(deleted any) error {
	if before := f.Inventory.Delete(deleted.(*item).object); before != nil {
		f.Changed(before, nil)
	}
	return nil
}

func (f *feed) Replace(items []any, version string) error {
	objects := make([]*object.Object, len(items))
	for i := range items {
		objects[i] = items[i].(*item).object
	}
	f.installed = true
	f.replace(objects, object.ParseVersion(version))
	return nil
}

func (f *feed) replace(objects []*object.Object, version int64) {
	f.Inventory.Replace(f.kind.Name, objects, version)
	if f.Changed(nil, nil); !f.listed {
		f.listed = true
		f.Watcher.listed.Add(1)
	}
}

func (*feed) Resync() error { return nil }
