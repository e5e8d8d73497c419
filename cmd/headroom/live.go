package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"headroom/internal/audit"
	"headroom/internal/cluster"
	"headroom/internal/engine"
	"headroom/internal/manifest"
	"headroom/internal/report"
	"headroom/internal/ruleset"
)

// liveFlags say which cluster --cluster reads, and where headroom is installed in it.
type liveFlags struct {
	kube             kubeFlags
	releaseNamespace string

	// Set by open.
	client           *cluster.Client
	contextNamespace string
	skipped          []string
}

func (f *liveFlags) addTo(cmd *cobra.Command) {
	f.kube.addTo(cmd)
	cmd.Flags().StringVar(&f.releaseNamespace, "release-namespace", "", "`NAME` of the namespace with the installed config and rules (default: search for it)")
}

// open connects, and makes the engine from the given config and rules, or else from the installed ones.
func (f *liveFlags) open(cmd *cobra.Command, given *ruleFlags) (*engine.Engine, *report.Used, error) {
	if err := f.connect(cmd); err != nil {
		return nil, nil, err
	}
	var installed ruleset.Installed
	var hidden error
	if !given.Complete() {
		switch found, err := f.client.Installed(cmd.Context(), f.releaseNamespace); {
		case errors.Is(err, cluster.ErrHidden):
			hidden, f.skipped = err, []string{err.Error()}
		case err != nil:
			return nil, nil, err
		case found != nil:
			installed = ruleset.Installed{Name: "ConfigMap " + found.Namespace + "/" + found.Name, Files: found.Data}
		}
	}
	rules, origin, err := given.LoadOver(installed, printingTo(cmd))
	if err != nil && hidden != nil {
		err = fmt.Errorf("%w; %w", err, hidden) // the config may name an installed rule
	}
	return rules, &report.Used{Config: cmp.Or(origin.Config, "defaults"), Policies: cmp.Or(origin.Policies, "none")}, err
}

func (f *liveFlags) connect(cmd *cobra.Command) (err error) {
	klog.SetLogger(logr.Discard()) // errors are returned, and reported once
	config := f.kube.clientConfig()
	if f.client, err = connect(config); err != nil {
		return err
	}
	if f.contextNamespace, _, err = config.Namespace(); err != nil {
		return err
	}
	return f.client.Reach(cmd.Context())
}

// read lists the cluster, or one namespace if the user may list no more.
func (f *liveFlags) read(cmd *cobra.Command, rules *engine.Engine, namespace string) *audit.Input {
	problems := func(messages ...string) (all []manifest.Problem) {
		for _, message := range messages {
			all = append(all, manifest.Problem{Message: message})
		}
		return all
	}
	snapshot := f.client.Read(cmd.Context(), rules, namespace)
	return &audit.Input{
		Live: snapshot.Objects, Incomplete: snapshot.Incomplete, Namespace: snapshot.Namespace,
		Skipped: append(problems(f.skipped...), problems(snapshot.Skipped...)...), Errors: problems(snapshot.Errors...),
	}
}

// kubeFlags are kubectl's flags for finding a cluster.
type kubeFlags struct {
	path      string
	overrides clientcmd.ConfigOverrides
}

func (f *kubeFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "kubeconfig", "", "kubeconfig `FILE` (default: $KUBECONFIG, ~/.kube/config, or the pod's service account)")
	cmd.Flags().StringVar(&f.overrides.CurrentContext, "context", "", "`NAME` of the kubeconfig context")
	cmd.Flags().StringVar(&f.overrides.AuthInfo.Impersonate, "as", "", "`USER` to act as")
}

func (f *kubeFlags) clientConfig() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.path
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &f.overrides)
}

func connect(config clientcmd.ClientConfig) (*cluster.Client, error) {
	restConfig, err := config.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured; pass --kubeconfig, or set KUBECONFIG")
	} else if err != nil {
		return nil, err
	}
	return cluster.Connect(restConfig)
}
