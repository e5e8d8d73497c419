// Package cluster is headroom's side of an API server: it feeds the cache, stores reservations, and audits
// in the background.
package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"headroom/internal/api"
	"headroom/internal/engine"
	"headroom/internal/object"
)

const (
	// The API server's own limit on a call, and a little more.
	pageTimeout = 70 * time.Second
)

// Client speaks JSON to an API server, so that objects reach the same decoder as reviews and files do, and no
// typed copy of the cluster is ever held.
type Client struct {
	rest   *rest.RESTClient
	config *rest.Config
}

// Connect makes a client. It calls nothing yet.
func Connect(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	// The API server's own fairness does the limiting: a client-side queue would time reviews out.
	config.QPS, config.UserAgent, config.WarningHandler = -1, "headroom", rest.NoWarnings{}
	raw := rest.CopyConfig(config)
	raw.NegotiatedSerializer, raw.ContentType, raw.AcceptContentTypes = scheme.Codecs.WithoutConversion(), "application/json", "application/json"
	client, err := rest.UnversionedRESTClientFor(raw)
	return &Client{client, config}, err
}

// Config returns the settings for another client of the same cluster.
func (c *Client) Config() *rest.Config { return c.config }

// request starts a call. Whatever came from a review goes through Namespace and Name, which refuse other paths.
func (c *Client) request(verb string, kind *object.Kind, namespace string) *rest.Request {
	root := "/apis"
	if !strings.Contains(kind.APIVersion, "/") {
		root = "/api"
	}
	return c.rest.Verb(verb).AbsPath(root, kind.APIVersion).NamespaceIfScoped(namespace, namespace != "").Resource(kind.Resource)
}

func send(ctx context.Context, request *rest.Request, body any) ([]byte, error) {
	if body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		request = request.Body(encoded)
	}
	result := request.Do(ctx)
	answer, _ := result.Raw()
	return answer, result.Error()
}

// Get reads one object. It returns nil if there is none, or its kind is not one that headroom reads, and an outline
// if it cannot be decoded.
func (c *Client) Get(ctx context.Context, key object.Key) (*object.Object, error) {
	raw, err := c.get(ctx, key, "application/json")
	if raw == nil {
		return nil, err
	}
	o, _ := decode(object.KindNamed(key.Kind), raw)
	return o, nil
}

// Version reads only the metadata of an object, and returns its resource version, or 0 if there is none.
func (c *Client) Version(ctx context.Context, key object.Key) (int64, error) {
	raw, err := c.get(ctx, key, "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1")
	return object.ParseVersion(gjson.GetBytes(raw, "metadata.resourceVersion").Str), err
}

func (c *Client) get(ctx context.Context, key object.Key, accept string) ([]byte, error) {
	kind := object.KindNamed(key.Kind)
	if kind == nil || kind.Is(object.Unlisted) || len(rest.IsValidPathSegmentName(key.Name)) > 0 || key.Name == "" {
		return nil, nil
	}
	raw, err := send(ctx, c.request("GET", kind, key.Namespace).Name(key.Name).SetHeader("Accept", accept), nil)
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return raw, nil
}

// decode returns an outline and the reason for an object that the API server stores but headroom cannot decode, which
// a loose CRD allows.
func decode(kind *object.Kind, raw []byte) (*object.Object, error) {
	o, err := object.DecodeStored(raw, kind)
	if err != nil {
		err = fmt.Errorf("%s: %w", o.Key, err)
	}
	return o, err
}

// absent reports the error for a CRD that is not installed. RBAC answers before the API server looks for the
// resource, so after a refusal discovery is asked, which is open to all.
func (c *Client) absent(ctx context.Context, kind *object.Kind, err error) bool {
	if kind.Is(object.Optional) && apierrors.IsForbidden(err) {
		var resources []byte
		if resources, err = send(ctx, c.rest.Get().AbsPath("/apis", kind.APIVersion), nil); err == nil {
			return !gjson.GetBytes(resources, `resources.#(name=="`+kind.Resource+`")`).Exists()
		}
	}
	return kind.Is(object.Optional) && apierrors.IsNotFound(err)
}

var accessReviews = &object.Kind{APIVersion: "authorization.k8s.io/v1", Resource: "subjectaccessreviews"}

// MayBreakGlass asks whether a user may use break-glass.headroom.dev in the object's namespace.
func (c *Client) MayBreakGlass(ctx context.Context, user engine.User, key object.Key) (bool, error) {
	review := authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user.Name, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "use", Group: api.Group, Resource: object.BreakGlassName, Namespace: key.Namespace, Name: key.Name,
		},
	}}
	for name, values := range user.Extra {
		review.Spec.Extra[name] = values
	}
	answer, err := send(ctx, c.request("POST", accessReviews, ""), review)
	if err != nil {
		return false, errors.Join(errors.New("asking who may break glass"), err)
	}
	return gjson.GetBytes(answer, "status.allowed").Bool(), nil
}
