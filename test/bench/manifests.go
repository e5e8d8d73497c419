package main

import (
	"fmt"
	"strconv"
	"strings"
)

const (
	deploymentYAML = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
  namespace: SPACE
  annotations:
    headroom.dev/threads: "THREADS"
    headroom.dev/per-thread-mib: "0.5"
spec:
  replicas: 3
  selector:
    matchLabels:
      app: NAME
  template:
    metadata:
      labels:
        app: NAME
        tier: web
    spec:
      containers:
`
	containerYAML = `        - name: app
          image: registry.example/shop/NAME:1.4.2
          env:
            - name: LOG_LEVEL
              value: info
          readinessProbe:
            httpGet:
              path: /readyz
              port: 8080
          resources:
            requests:
              cpu: 250m
              memory: REQUESTMi
            limits:
              memory: LIMITMi
`
	hpaYAML = `---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: NAME
  namespace: SPACE
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: NAME
  minReplicas: 2
  maxReplicas: MOST
  behavior:
    scaleUp:
      policies:
        - type: Pods
          value: STEP
          periodSeconds: 60
`
	pdbYAML = `---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: NAME
  namespace: SPACE
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: NAME
      tier: web
`
	serviceYAML = `---
apiVersion: v1
kind: Service
metadata:
  name: NAME
  namespace: SPACE
spec:
  selector:
    app: NAME
  ports:
    - port: 80
      targetPort: 8080
`
)

// app fills in the nth application. Its figures differ from its neighbours'.
func app(text string, n int, namespace string, violating bool) string {
	limit, step := 300+n%97, 4
	request := limit
	if violating {
		request, step = limit/2, 10
	}
	return strings.NewReplacer("NAME", fmt.Sprint("app-", n), "SPACE", namespace, "THREADS", strconv.Itoa(400+n%101),
		"REQUEST", strconv.Itoa(request), "LIMIT", strconv.Itoa(limit), "MOST", strconv.Itoa(20+n%89), "STEP", strconv.Itoa(step)).Replace(text)
}

// repository returns files of a Deployment, an HPA, a PDB and a Service each. One app in so many breaks two rules.
func repository(files, violating int) (all []string) {
	for n := range files {
		all = append(all, app(deploymentYAML+containerYAML+hpaYAML+pdbYAML+serviceYAML, n, fmt.Sprint("team-", n/100), n%violating == 0))
	}
	return all
}

func oneNamespace(apps int) []string {
	files := []string{bigBudget}
	claiming := strings.Replace(deploymentYAML, "  annotations:\n", "  annotations:\n    headroom.dev/connections: orders-db=2\n", 1)
	for n := range apps {
		files = append(files, app(claiming+containerYAML+hpaYAML+pdbYAML, n, "shop", false))
	}
	return files
}

func manyContainers(count int) []string {
	text := app(deploymentYAML, 0, "shop", false)
	for n := range count {
		text += app(strings.Replace(containerYAML, "name: app", "name: NAME", 1), n, "shop", n%2 == 0)
	}
	return []string{text}
}

// asList writes the files as `kubectl get -o yaml` would.
func asList(files []string) string {
	var list strings.Builder
	list.WriteString("apiVersion: v1\nkind: List\nitems:\n")
	for document := range strings.SplitSeq(strings.Join(files, "---\n"), "---\n") {
		list.WriteString("- " + strings.ReplaceAll(strings.TrimSpace(document), "\n", "\n  ") + "\n")
	}
	return list.String()
}
