package webhook

import (
	"context"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"headroom/internal/engine"
	"headroom/internal/object"
)

// mutate never denies. Its failures are HTTP errors, which the API server ignores; validation then has its say.
func (w *Webhook) mutate(_ context.Context, review *request) (*response, error) {
	if review.invalid != nil {
		return nil, failure{http.StatusBadRequest, review.invalid}
	}
	reply := &response{Allowed: true}
	if review.SubResource != "" {
		return reply, nil
	}
	write := review.write()
	write.GlassBroken = w.glassIsBroken(write.Object)
	mutation, err := w.Engine().Mutate(w.Inventory, write)
	if err == nil && len(mutation.Edits) > 0 {
		err = w.patch(reply, review, mutation)
	}
	if err != nil {
		w.Log.Warn("could not mutate", "object", review.Object.decoded.String(), "error", err)
	}
	return reply, err
}

func (w *Webhook) patch(reply *response, review *request, mutation engine.Mutation) error {
	operations, err := object.Operations(review.Object.raw, mutation.Edits)
	if err != nil {
		return err
	}
	if reply.Patch, err = json.Marshal(operations, object.JSONOptions); err != nil {
		return err
	}
	reply.PatchType = "JSONPatch"
	for _, note := range mutation.Notes {
		w.Metrics.Findings.WithLabelValues(note.Rule, "patched").Inc()
		reply.Warnings = append(reply.Warnings, line(note.Rule, note.Message))
	}
	reply.annotate("patched", strings.Join(reply.Warnings[:min(len(reply.Warnings), mostLines)], "; "))
	return nil
}
