package cluster

import (
	"bytes"
	"context"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"headroom/internal/object"
)

const (
	pageSize = 500
	// A ConfigMap may hold a MiB, and the API server holds a page whole.
	configMapPageSize = 100
)

// listing says what to list. The selectors may be empty.
type listing struct {
	kind                      *object.Kind
	namespace, labels, fields string
	// If set, it is called after each page, when no answer is open. Slow work belongs here.
	afterPage func()
}

// listRaw pages through a list, and returns its resource version. It holds one object at a time, and never a page. The
// answer stays open meanwhile, so visit must be quick. The bytes are valid only during that call.
func (c *Client) listRaw(ctx context.Context, l listing, visit func(raw []byte)) (version string, err error) {
	size := pageSize
	if l.kind.Name == object.KindConfigMap {
		size = configMapPageSize
	}
	for token := ""; ; {
		request := c.request("GET", l.kind, l.namespace).Param("limit", strconv.Itoa(size))
		for name, value := range map[string]string{"continue": token, "labelSelector": l.labels, "fieldSelector": l.fields} {
			if value != "" {
				request = request.Param(name, value)
			}
		}
		page, err := streamPage(ctx, request, visit)
		if err == nil && l.afterPage != nil {
			l.afterPage()
		}
		if token = page.Continue; err != nil || token == "" {
			return page.ResourceVersion, err
		}
	}
}

// list hands over each object, and why if it cannot be decoded. A ConfigMap's Raw is valid only during that call.
func (c *Client) list(ctx context.Context, l listing, visit func(*object.Object, error)) error {
	_, err := c.listRaw(ctx, l, func(raw []byte) {
		if l.kind.Name != object.KindConfigMap {
			raw = bytes.Clone(raw)
		}
		visit(decode(l.kind, raw))
	})
	return err
}

func streamPage(ctx context.Context, request *rest.Request, visit func(raw []byte)) (metav1.ListMeta, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	stream, err := request.Stream(ctx)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer stream.Close()
	page := struct {
		Metadata metav1.ListMeta `json:"metadata"`
		Items    itemVisitor     `json:"items"`
	}{Items: itemVisitor{visit}}
	err = json.UnmarshalRead(stream, &page, object.JSONOptions)
	return page.Metadata, err
}

type itemVisitor struct{ visit func(raw []byte) }

func (v *itemVisitor) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '[' {
		return decoder.SkipValue()
	}
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != ']' {
		var item jsontext.Value
		if item, err = decoder.ReadValue(); err == nil {
			v.visit(item)
		}
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}
