package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"headroom/internal/object"
)

// How the chart names and labels the ConfigMap of a release, and where deploy/install.yaml puts it.
const (
	installedName  = "headroom"
	installedLabel = "app.kubernetes.io/name=headroom"
	usualNamespace = "headroom-system"
)

var configMapKind = &object.Kind{APIVersion: "v1", Resource: "configmaps"}

// ErrHidden means that a cluster may have a config and rules, but this user cannot tell which.
var ErrHidden = errors.New("the installed config and rules were not read")

// Installed returns the ConfigMap that holds the webhook's config and rules, or nil if there is none. With no
// namespace given, it tries the usual one and then searches by label.
func (c *Client) Installed(ctx context.Context, namespace string) (*corev1.ConfigMap, error) {
	place := cmp.Or(namespace, usualNamespace)
	raw, err := send(ctx, c.request("GET", configMapKind, place).Name(installedName).Timeout(pageTimeout), nil)
	refused := apierrors.IsForbidden(err)
	if err == nil {
		found := &corev1.ConfigMap{}
		return found, json.Unmarshal(raw, found)
	} else if namespace != "" || !refused && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("reading the ConfigMap %s/%s: %w", place, installedName, err)
	}
	found, err := c.labelled(ctx)
	switch {
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("%w: ask for the right to get the ConfigMap %s, and pass --release-namespace unless it is in %s", ErrHidden, installedName, usualNamespace)
	case err != nil:
		return nil, fmt.Errorf("looking for the ConfigMap %s: %w", installedName, err)
	case len(found) == 0:
		return nil, nil
	case len(found) == 1:
		return found[0], nil
	}
	// Any team can make a ConfigMap of that name and label, so none is picked.
	var places []string
	for _, each := range found {
		places = append(places, each.Namespace)
	}
	slices.Sort(places)
	return nil, fmt.Errorf("%w: there is a ConfigMap %s in each of %s; choose with --release-namespace", ErrHidden, installedName, strings.Join(places, ", "))
}

func (c *Client) labelled(ctx context.Context) (found []*corev1.ConfigMap, err error) {
	var unreadable error
	_, err = c.listRaw(ctx, listing{kind: configMapKind, labels: installedLabel, fields: "metadata.name=" + installedName}, func(raw []byte) {
		each := &corev1.ConfigMap{}
		found, unreadable = append(found, each), errors.Join(unreadable, json.Unmarshal(raw, each))
	})
	return found, cmp.Or(err, unreadable)
}
