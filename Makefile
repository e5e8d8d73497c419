VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
IMAGE ?= headroom:dev
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
# What `make bench` runs; docs/performance.md lists the parts.
PARTS ?=

GO_BUILD = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
CONTROLLER_GEN = go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.22.0
# It ends with a list of the tests that were skipped, and why.
GO_TEST = go run gotest.tools/gotestsum@v1.13.0 --format pkgname -- -race
# Runs a command with the named sets of programs on PATH, fetching those that are missing.
WITH = test/with-tools

.PHONY: build demo test lint generate bench fuzz image dist clean

build:
	$(GO_BUILD) -o bin/headroom ./cmd/headroom

demo: build
	@$(WITH) cluster -- go run ./test/demo bin/headroom

test:
	$(WITH) cluster helm linters -- $(GO_TEST) $$(go list ./... | grep -v /test/e2e)
	@# These hold real servers to deadlines, so they get the machine to themselves.
	$(WITH) cluster servers helm -- $(GO_TEST) -parallel 4 -timeout 15m ./test/e2e

# The linter's cache holds absolute paths, so one that checkouts share reports files of the wrong checkout.
lint: export GOLANGCI_LINT_CACHE = $(CURDIR)/.cache/golangci-lint
lint:
	go vet ./...
	go mod tidy -diff
	$(WITH) linters -- golangci-lint run
	$(WITH) linters -- opa check --strict --capabilities policies/capabilities.json --schema policies/input.schema.json policies/*/*.rego
	$(WITH) linters -- regal lint policies
	$(WITH) helm -- helm lint --strict --quiet deploy/chart

generate:
	go run ./internal/generate schemas
	go run ./internal/generate
	$(CONTROLLER_GEN) crd paths=./internal/api output:crd:dir=deploy/chart/files
	$(WITH) helm -- helm template headroom deploy/chart --namespace headroom-system --set createNamespace=true | sed '/^$$/d' > deploy/install.yaml.new
	test -s deploy/install.yaml.new && mv deploy/install.yaml.new deploy/install.yaml

bench: build
	@$(WITH) cluster servers helm peers -- go run ./test/bench bin/headroom $(PARTS)

fuzz:
	go test ./internal/object -run '^$$' -fuzz FuzzAnnotations -fuzztime 30s
	go test ./internal/object -run '^$$' -fuzz FuzzVariables -fuzztime 30s
	go test ./internal/manifest -run '^$$' -fuzz FuzzEdit -fuzztime 30s
	go test ./internal/manifest -run '^$$' -fuzz FuzzAChunk -fuzztime 30s
	go test ./internal/insight -run '^$$' -fuzz FuzzContainer -fuzztime 30s
	go test ./webhook -run '^$$' -fuzz FuzzReview -fuzztime 30s

image:
	docker build --build-arg VERSION=$(VERSION) --tag $(IMAGE) .

dist:
	rm -rf dist && mkdir dist
	set -e; for platform in $(PLATFORMS); do \
		name=headroom-$(VERSION)-$${platform%/*}-$${platform#*/}; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(GO_BUILD) -o dist/$$name/ ./cmd/headroom; \
		cp LICENSE README.md deploy/install.yaml dist/$$name; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 *.tar.gz > SHA256SUMS

clean:
	rm -rf bin dist .cache .tools
