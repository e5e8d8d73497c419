package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/util/cert"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/client"
	runtimelog "sigs.k8s.io/controller-runtime/pkg/log"

	"headroom/certs"
	"headroom/internal/admission"
	"headroom/internal/budget"
	"headroom/internal/cluster"
	"headroom/internal/engine"
	"headroom/internal/manifest"
	"headroom/internal/object"
	"headroom/internal/repository"
	"headroom/internal/ruleset"
	"headroom/internal/telemetry"
	"headroom/webhook"
)

// What a rule may take in the webhook, which the chart gives 256Mi.
const ruleMemory = 48 << 20

type serveCommand struct {
	rules             *ruleFlags
	kube              kubeFlags
	server            webhook.Server
	standalone        bool
	readConfigMaps    bool
	namespace         string
	certDir, clientCA string
	certLifetime      time.Duration
	trusted           []string
	unreadable        func() int

	// What runs beside the server, and stops after it.
	background []func(context.Context) error
}

func newServe(rules *ruleFlags) *cobra.Command {
	c := &serveCommand{rules: rules}
	cmd := &cobra.Command{
		Use:   "serve [--standalone [PATH...]]",
		Short: "Run the admission webhook",
		Long: `Serve /validate and /mutate over HTTPS, and /healthz, /readyz and /metrics over HTTP.
The config and the rules are read again whenever they change.`,
		PersistentPreRun: func(*cobra.Command, []string) { paceCollector() },
		RunE:             c.run,
	}
	flags := cmd.Flags()
	c.kube.addTo(cmd)
	flags.StringVar(&c.server.Listen, "listen", ":9443", "`ADDRESS` of the hooks; with --standalone the default is on loopback only")
	flags.StringVar(&c.server.OpsListen, "ops-listen", ":8080", "`ADDRESS` of health and metrics; with --standalone the default is on loopback only")
	flags.BoolVar(&c.standalone, "standalone", false, "use no cluster: take the objects from PATHs, and sign a certificate for loopback")
	flags.BoolVar(&c.readConfigMaps, "read-configmaps", true, "read the cluster's ConfigMaps; with false, the settings in them are unknown")
	flags.StringVar(&c.namespace, "namespace", cmp.Or(os.Getenv("POD_NAMESPACE"), "headroom-system"), "`NAME` of headroom's own namespace, which is never judged")
	flags.StringVar(&c.certDir, "cert-dir", "", "serve the tls.crt and tls.key in this `DIR`, and manage no certificates")
	flags.DurationVar(&c.certLifetime, "cert-lifetime", certs.DefaultLifetime, "of a self-issued certificate; its CA lives four times as long")
	flags.StringVar(&c.clientCA, "client-ca", "", "accept only clients with a certificate from a CA in this `FILE`")
	flags.StringSliceVar(&c.trusted, "trusted-namespaces", []string{engine.SystemNamespace}, "`NAMES` of the namespaces whose pods may send reviews, as an API server's tunnel does")
	flags.DurationVar(&c.server.Drain, "drain", 2*time.Second, "how long to go on serving after SIGTERM; with --standalone the default is 0")
	return cmd
}

func (c *serveCommand) run(cmd *cobra.Command, paths []string) error {
	if len(paths) > 0 && !c.standalone {
		return errors.New("a PATH stands in for the cluster, so it needs --standalone")
	}
	if c.certLifetime < 4*time.Second {
		return errors.New("--cert-lifetime must be at least 4s")
	}
	log := slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), nil))
	klog.SetLogger(logr.FromSlogHandler(log.Handler()))
	runtimelog.SetLogger(logr.FromSlogHandler(log.Handler()))
	live, err := c.rules.Start(engine.Options{MostMemory: ruleMemory, Log: log, Print: func(line string) { log.Info("print", "text", line) }})
	if err != nil {
		return err
	}
	c.server.Webhook = &webhook.Webhook{OwnNamespace: c.namespace, Log: log}
	if c.standalone {
		err = c.wireFiles(cmd, live, paths)
	} else {
		err = c.wireCluster(live)
	}
	if err = cmp.Or(err, c.wireGivenCertificates()); err != nil {
		return err
	}
	live.TablesChanged = func(rules *engine.Engine) { c.server.Admitter.Cache.SetTables(rules.Knowledge()) }
	c.server.Metrics = telemetry.New(c.server.Admitter, c.certificateExpiry, c.unreadable)
	return c.serve(cmd.Context(), live)
}

func (c *serveCommand) serve(ctx context.Context, live *ruleset.Live) error {
	// The caches outlive the signal, since reviews go on while the server drains.
	running, stop := context.WithCancel(ctx)
	defer stop()
	group, running := errgroup.WithContext(running)
	signalled, release := signal.NotifyContext(running, syscall.SIGTERM, os.Interrupt)
	context.AfterFunc(signalled, release) // a second signal ends the process at once
	for _, work := range c.background {
		group.Go(func() error { return work(running) })
	}
	go live.Follow(running, func(err error) {
		if c.server.Metrics.Reloaded(err); err != nil {
			c.server.Log.Error("reload failed, so the last good rules and config go on serving", "error", err.Error())
		} else {
			c.server.Log.Info("reloaded rules and config")
		}
	})
	group.Go(func() error { defer stop(); return c.server.Run(signalled) })
	return group.Wait()
}

func (c *serveCommand) wireFiles(cmd *cobra.Command, live *ruleset.Live, paths []string) error {
	for flag, value := range map[string]string{"listen": "127.0.0.1:9443", "ops-listen": "127.0.0.1:8080", "drain": "0s"} {
		if !cmd.Flags().Changed(flag) {
			cobra.CheckErr(cmd.Flags().Set(flag, value))
		}
	}
	files := repository.Read(paths, repository.Options{Options: manifest.Options{Namespace: "default", Stdin: cmd.InOrStdin(), Reads: live.Engine().Reads}})
	c.server.Admitter = admission.New(live.Engine, admission.NewCache(budget.Read(live.Engine().Knowledge(), manifest.Objects(files)...), time.Now), nil)
	c.server.Ready, c.unreadable = func() bool { return true }, func() int { return 0 }
	selfSigned, err := certs.SelfSigned()
	c.server.Certificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return selfSigned, nil }
	return errors.Join(manifest.Failure(files), err)
}

func (c *serveCommand) wireCluster(live *ruleset.Live) error {
	api, err := connect(c.kube.clientConfig())
	if err != nil {
		return err
	}
	cache, log := admission.NewCache(budget.Read(live.Engine().Knowledge()), time.Now), c.server.Log
	watcher := &cluster.Watcher{Client: api, Cache: cache, Log: log}
	auditor := &cluster.Auditor{Client: api, Cache: cache, Engine: live.Engine, Synced: watcher.Synced, Log: log}
	watcher.Changed, c.server.Ready, c.unreadable = auditor.Changed, watcher.Synced, watcher.Unreadable
	c.server.Admitter = admission.New(live.Engine, cache, &cluster.Store{Client: api, Namespace: c.namespace})
	if c.readConfigMaps {
		c.server.Admitter.ConfigMaps = api
	} else {
		cache.DoWithout(object.KindConfigMap)
	}
	// A client certificate is better proof than an address.
	if c.clientCA == "" {
		c.server.OrdinaryPod = (&cluster.Callers{Client: api, Cache: cache, Trusted: c.trusted}).OrdinaryPod
	}
	c.background = append(c.background, watcher.Run, c.server.Admitter.Run, func(ctx context.Context) error { return api.Lead(ctx, c.namespace, auditor.Run) })
	if c.certDir != "" {
		return nil
	}
	keeper := &certs.Keeper{Namespace: c.namespace, Lifetime: c.certLifetime, Log: log}
	keeper.Client, err = client.NewWithWatch(api.Config(), client.Options{})
	c.server.Certificate, c.background = keeper.Certificate, append(c.background, keeper.Run)
	return err
}

func (c *serveCommand) wireGivenCertificates() (err error) {
	if c.clientCA != "" {
		if c.server.ClientCAs, err = cert.NewPool(c.clientCA); err != nil {
			return err
		}
	}
	if c.certDir == "" {
		return nil
	}
	files, err := certwatcher.New(filepath.Join(c.certDir, "tls.crt"), filepath.Join(c.certDir, "tls.key"))
	if err == nil {
		c.server.Certificate, c.background = files.GetCertificate, append(c.background, files.Start)
	}
	return err
}

func (c *serveCommand) certificateExpiry() time.Time {
	if current, err := c.server.Certificate(nil); err == nil {
		return current.Leaf.NotAfter
	}
	return time.Time{}
}
