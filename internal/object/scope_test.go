package object_test

import (
	"strings"
	"testing"

	"headroom/internal/object"
)

func TestAGlobalKindIsInNoNamespace(t *testing.T) {
	for kind, want := range map[string]string{
		"rbac.authorization.k8s.io/v1 ClusterRole": "", "v1 PersistentVolume": "", "v1 Node": "",
		"rbac.authorization.k8s.io/v1 Role": "shop", "ipam.example.com/v1 IPAddress": "shop", "ipam.cluster.x-k8s.io/v1beta1 IPAddress": "shop",
	} {
		apiVersion, name, _ := strings.Cut(kind, " ")
		if o, err := object.Decode([]byte(`{"metadata":{"name":"a"}}`), apiVersion, name, "shop"); err != nil || o.Namespace != want {
			t.Errorf("%s: got %v, %v", kind, o, err)
		}
	}
}
