package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"headroom/test/rig"
)

// history writes what cAdvisor and kube-state-metrics would have exported, in the OpenMetrics format.
func history(now time.Time) string {
	const step, day, mib = 120, 24 * 60 * 60, 1 << 20
	var text strings.Builder
	series := func(name, pod, container string, days int64, value func(second int64) float64) {
		for second := int64(0); second <= days*day; second += step {
			fmt.Fprintf(&text, "%s{namespace=\"shop\",pod=%q,container=%q,resource=\"cpu\"} %f %d\n", name, pod, container, value(second), now.Unix()-days*day+second)
		}
	}
	constant := func(value float64) func(int64) float64 { return func(int64) float64 { return value } }
	rising := func(rate float64) func(int64) float64 {
		return func(second int64) float64 { return rate * float64(second) }
	}
	const memory, worker = "container_memory_working_set_bytes", "worker-7d9f8b6c5-x2k4p"
	series(memory, worker, "worker", 7, func(second int64) float64 {
		switch {
		case second == 2*step:
			return 1 * mib // starting up
		case second == 3*day:
			return 1081 * mib
		case second%day > day/2:
			return 500 * mib
		}
		return 24 * mib
	})
	// Neither the whole pod nor another workload's pod may be mistaken for it.
	series(memory, worker, "", 1, constant(3000*mib))
	series(memory, "worker-migrate-b7xzq", "worker", 1, constant(4000*mib))
	series(memory, "cache-0", "redis", 2, constant(100*mib))
	series(memory, "cache-0", "exporter", 2, constant(10*mib))
	series("container_cpu_usage_seconds_total", worker, "worker", 1, rising(0.6))
	series("container_cpu_cfs_periods_total", worker, "worker", 1, rising(10))
	series("container_cpu_cfs_throttled_periods_total", worker, "worker", 1, rising(2.5))
	series("kube_pod_container_resource_requests", worker, "worker", 1, constant(0.1))
	return text.String() + "# EOF\n"
}

func TestSizeFromARealPrometheus(t *testing.T) {
	rig.Need(t, "prometheus", "promtool")
	t.Parallel()
	s := stage{&rig.Cluster{Folder: t.TempDir()}, t}
	data, address := filepath.Join(s.Folder, "data"), rig.FreeAddress()
	_, err := rig.Run("", "promtool", "tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=500h", s.file("history", history(time.Now())), data)
	s.must(err)
	server, err := rig.Start(exec.Command("prometheus", "--config.file="+s.file("empty.yaml", ""), "--storage.tsdb.path="+data, "--web.listen-address="+address))
	s.must(err)
	defer server.Kill()
	s.must(server.Await(func() error { _, err := rig.Get("http://" + address + "/-/ready"); return err }))

	size := func(args string) string {
		output, err := rig.Run("", binary, append([]string{"size", "--prometheus", "http://" + address, "-n", "shop"}, strings.Fields(args)...)...)
		return fmt.Sprintf("failed: %t\n%s", err != nil, output)
	}
	s.contains(size("worker --threads 1000"), "failed: false\n# Per thread", `per-thread-mib: "1.057"`, "memory: 1190Mi", "cpu: 600m", "600% of the 100m requested", "25.0% of periods")
	s.contains(size("worker --threads 1000 --window 1d"), "failed: false", "less than a week", "500Mi at peak")
	s.contains(size("statefulset/cache -c redis"), "failed: false", "covers 2.0 days", "memory: 110Mi")
	s.contains(size("statefulset/cache"), "failed: true", `--container: ["exporter" "redis"]`)
	s.contains(size("cache"), "failed: true", "no data")
	s.contains(size(`a"}[1d])`), "failed: true", "no data")

	alerts, err := rig.Run("", "promtool", "check", "rules", rig.Path("deploy", "chart", "files", "alerts.yaml"))
	s.must(err)
	s.contains(alerts, "SUCCESS")
}
