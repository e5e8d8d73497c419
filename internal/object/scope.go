package object

import (
	"slices"
	"strings"
)

// Kubernetes' own kinds that are in no namespace, beside those that headroom reads. A custom rule may judge any.
var globalKinds = []string{
	"APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding", "ClusterTrustBundle",
	"CustomResourceDefinition", "DeviceClass", "FlowSchema", "GatewayClass", "IPAddress", "IngressClass", "MutatingAdmissionPolicy",
	"MutatingAdmissionPolicyBinding", "MutatingWebhookConfiguration", "PersistentVolume", "PriorityClass", "PriorityLevelConfiguration",
	"ResourceSlice", "RuntimeClass", "ServiceCIDR", "StorageClass", "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
	"ValidatingWebhookConfiguration", "VolumeAttachment", "VolumeAttributesClass", "VolumeSnapshotClass", "VolumeSnapshotContent",
}

// NamesGlobalKind reports the name of such a kind.
func NamesGlobalKind(name string) bool { return slices.Contains(globalKinds, name) }

func (o *Object) isGlobal() bool {
	if o.kind != nil {
		return o.Is(Global)
	}
	group := GroupOf(o.APIVersion)
	return (group == "" || strings.HasSuffix(group, ".k8s.io")) && NamesGlobalKind(o.Kind)
}
