package object

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"headroom/internal/api"
)

// The kinds that headroom reads.
const (
	KindDeployment      = "Deployment"
	KindStatefulSet     = "StatefulSet"
	KindDaemonSet       = "DaemonSet"
	KindReplicaSet      = "ReplicaSet"
	KindJob             = "Job"
	KindCronJob         = "CronJob"
	KindPod             = "Pod"
	KindScaledJob       = "ScaledJob"
	KindRollout         = "Rollout"
	KindHPA             = "HorizontalPodAutoscaler"
	KindScaledObject    = "ScaledObject"
	KindVPA             = "VerticalPodAutoscaler"
	KindPDB             = "PodDisruptionBudget"
	KindQuota           = "ResourceQuota"
	KindLimitRange      = "LimitRange"
	KindNode            = "Node"
	KindNamespace       = "Namespace"
	KindRevision        = "ControllerRevision"
	KindBudget          = "ConnectionBudget"
	KindConfigMap       = "ConfigMap"
	KindSecret          = "Secret"
	KindService         = "Service"
	KindCNPGCluster     = "Cluster"
	KindCNPGPooler      = "Pooler"
	KindZalando         = "postgresql"
	KindPostgresCluster = "PostgresCluster"
	KindMariaDB         = "MariaDB"
	KindKeycloak        = "Keycloak"
	KindGrafana         = "Grafana"
)

// Trait is something that is true of a kind.
type Trait uint32

// The traits. Other packages ask for these, and not for a kind's name.
const (
	// RunsPods marks a workload.
	RunsPods Trait = 1 << iota
	// Scalable kinds have replicas and a scale subresource.
	Scalable
	// PerNode kinds run one pod on each node.
	PerNode
	// Global kinds have no namespace.
	Global
	// Optional kinds are CRDs, which a cluster may lack.
	Optional
	// Summed kinds can change the demand on a budget.
	Summed
	// Informs marks a kind that bears on the sums only through the claims that are read.
	Informs
	// Dispensable kinds do not keep a replica unready if it may not list them.
	Dispensable
	// Judged kinds are sent to the webhook.
	Judged
	// Derived kinds are mostly made by Kubernetes' own controllers, which must not wait for the webhook.
	Derived
	// Advised kinds get warnings at most.
	Advised
	// Immutable kinds refuse a change to their pod template.
	Immutable
	// Restarts marks a kind whose controller ends its running pods at any change to the spec.
	Restarts
	// Ancillary kinds only refine a figure, so an audit can do without the right to list them.
	Ancillary
	// Unlisted kinds are read from files, and never from a cluster.
	Unlisted
	// Common marks a name that other projects' kinds have too, and that a user's rule may mean.
	Common
)

// Kind describes one kind that headroom reads. Its decoder, the RBAC, the hooks and the routing of rules follow from it.
type Kind struct {
	Name       string
	APIVersion string // the one to ask a cluster for
	Resource   string
	Traits     Trait
	// The kind of the objects that it makes, and that are judged and counted through it.
	Makes string

	newWire func() wire
	// The type that a file is checked against, where k8s.io/api has one.
	newTyped func() any
}

// Is reports whether the kind has all of some traits. A kind that headroom does not read is nil, and has none.
func (k *Kind) Is(traits Trait) bool { return k != nil && k.Traits&traits == traits }

// Group returns the kind's API group.
func (k *Kind) Group() string { return GroupOf(k.APIVersion) }

const workload = RunsPods | Summed | Judged

const informant = Informs | Ancillary | Dispensable

// An operator makes a workload of such an object. In a cluster, that workload is read instead.
const application = RunsPods | Optional | Unlisted | Common

// Kinds lists every kind that headroom reads.
var Kinds = []Kind{
	{KindBudget, api.APIVersion, "connectionbudgets", Global | Optional | Summed | Judged, "", wireOf[budgetWire], typed[api.ConnectionBudget]},
	{KindDeployment, "apps/v1", "deployments", workload | Scalable, "", wireOf[deploymentWire], typedSpec[appsv1.DeploymentSpec]},
	{KindStatefulSet, "apps/v1", "statefulsets", workload | Scalable, "", wireOf[statefulSetWire], typedSpec[appsv1.StatefulSetSpec]},
	{KindDaemonSet, "apps/v1", "daemonsets", workload | PerNode, "", wireOf[daemonSetWire], typedSpec[appsv1.DaemonSetSpec]},
	{KindReplicaSet, "apps/v1", "replicasets", workload | Scalable | Derived, "", wireOf[replicaSetWire], typedSpec[appsv1.ReplicaSetSpec]},
	{KindJob, "batch/v1", "jobs", workload | Derived | Immutable, "", wireOf[jobWire], typedSpec[batchv1.JobSpec]},
	{KindCronJob, "batch/v1", "cronjobs", workload, KindJob, wireOf[cronJobWire], typedSpec[batchv1.CronJobSpec]},
	{KindPod, "v1", "pods", workload | Advised, "", wireOf[podWire], typedSpec[corev1.PodSpec]},
	{KindScaledJob, "keda.sh/v1alpha1", "scaledjobs", workload | Optional | Restarts, KindJob, wireOf[scaledJobWire], nil},
	{KindRollout, "argoproj.io/v1alpha1", "rollouts", workload | Optional | Scalable, "", wireOf[rolloutWire], nil},
	{KindHPA, "autoscaling/v2", "horizontalpodautoscalers", Summed | Judged, "", wireOf[hpaWire], typedSpec[autoscalingv2.HorizontalPodAutoscalerSpec]},
	{KindScaledObject, "keda.sh/v1alpha1", "scaledobjects", Optional | Summed | Judged, KindHPA, wireOf[scaledObjectWire], nil},
	{KindVPA, "autoscaling.k8s.io/v1", "verticalpodautoscalers", Optional | Judged | Ancillary, "", wireOf[vpaWire], nil},
	{KindPDB, "policy/v1", "poddisruptionbudgets", Judged, "", wireOf[pdbWire], nil},
	{KindQuota, "v1", "resourcequotas", 0, "", wireOf[quotaWire], nil},
	{KindLimitRange, "v1", "limitranges", 0, "", wireOf[limitRangeWire], nil},
	{KindNode, "v1", "nodes", Global | Summed | Ancillary, "", wireOf[nodeWire], nil},
	{KindNamespace, "v1", "namespaces", Global | Ancillary | Dispensable | Common, "", wireOf[headerWire], nil},
	{KindRevision, "apps/v1", "controllerrevisions", Summed | Ancillary, "", wireOf[revisionWire], nil},
	{KindConfigMap, "v1", "configmaps", informant, "", wireOf[configMapWire], nil},
	{KindSecret, "v1", "secrets", Unlisted | Common, "", wireOf[secretWire], nil},
	{KindService, "v1", "services", informant | Common, "", wireOf[serviceWire], nil},
	{KindCNPGCluster, "postgresql.cnpg.io/v1", "clusters", informant | Optional | Common, "", wireOf[cnpgClusterWire], nil},
	{KindCNPGPooler, "postgresql.cnpg.io/v1", "poolers", informant | Optional | Common, "", wireOf[cnpgPoolerWire], nil},
	{KindZalando, "acid.zalan.do/v1", "postgresqls", informant | Optional, "", wireOf[zalandoWire], nil},
	{KindPostgresCluster, "postgres-operator.crunchydata.com/v1beta1", "postgresclusters", informant | Optional | Common, "", wireOf[crunchyWire], nil},
	{KindMariaDB, "k8s.mariadb.com/v1alpha1", "mariadbs", informant | Optional | Common, "", wireOf[mariaDBWire], nil},
	{KindKeycloak, "k8s.keycloak.org/v2alpha1", "keycloaks", application, KindStatefulSet, wireOf[keycloakWire], nil},
	{KindGrafana, "grafana.integreatly.org/v1beta1", "grafanas", application, KindDeployment, wireOf[grafanaWire], nil},
}

var kindsByName = map[string]*Kind{}

func init() {
	for i := range Kinds {
		kindsByName[Kinds[i].Name] = &Kinds[i]
	}
}

// KindNamed returns the description of a kind that headroom reads, or nil.
func KindNamed(name string) *Kind { return kindsByName[name] }

// KindOfResource returns the kind behind a resource of an API group, or nil.
func KindOfResource(group, resource string) *Kind {
	for i := range Kinds {
		if kind := &Kinds[i]; kind.Resource == resource && kind.Group() == group {
			return kind
		}
	}
	return nil
}

// GroupOf returns the group part of an API version.
func GroupOf(apiVersion string) string {
	if group, _, found := strings.Cut(apiVersion, "/"); found {
		return group
	}
	return ""
}

// QualifiedKind returns kind, or kind.group for another project's kind with the name of one that headroom reads,
// such as Job.batch.volcano.sh.
func QualifiedKind(apiVersion, kind string) string {
	known, group := KindNamed(kind), GroupOf(apiVersion)
	// Only a group with a dot can be a CRD's; the others are old or mistaken spellings of the built-in kind.
	if known == nil || group == known.Group() || !strings.Contains(group, ".") {
		return kind
	}
	return kind + "." + group
}

// targetKind returns the kind that a reference means. Kubernetes also resolves one in lower case.
func targetKind(apiVersion, kind string) string {
	if kind != "" && kind[0] >= 'a' {
		for i := range Kinds {
			if strings.EqualFold(Kinds[i].Name, kind) && kind == strings.ToLower(kind) {
				return QualifiedKind(apiVersion, Kinds[i].Name)
			}
		}
	}
	return QualifiedKind(apiVersion, kind)
}
