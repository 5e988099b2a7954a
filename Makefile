PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
RELEASE = $(shell sed -n 's/^var release = "\(.*\)"/\1/p' cli/version.go)
FUZZTIME ?= 200000x

# Tools are built on first use, at these versions, and cached by Go.
GOLANGCI_LINT = github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
ACTIONLINT = github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
GORELEASER = github.com/goreleaser/goreleaser/v2@v2.17.0

# The race detector needs cgo, and so a C compiler.
RACE = $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v "$$(go env CC)" >/dev/null && echo -race)

.PHONY: run demo build install test test-mac test-system soak fuzz lint bench screenshots manual dist publish clean

run: build
	./agtree $(ARGS)

demo: build
	./agtree demo

build:
	CGO_ENABLED=0 go build -o agtree .

install: build manual
	install -d $(addprefix $(DESTDIR)$(PREFIX)/,bin share/man/man1 share/bash-completion/completions share/zsh/site-functions share/fish/vendor_completions.d)
	install agtree $(DESTDIR)$(PREFIX)/bin/
	install -m 644 build/man/*.1 $(DESTDIR)$(PREFIX)/share/man/man1/
	install -m 644 build/completions/agtree $(DESTDIR)$(PREFIX)/share/bash-completion/completions/
	install -m 644 build/completions/_agtree $(DESTDIR)$(PREFIX)/share/zsh/site-functions/
	install -m 644 build/completions/agtree.fish $(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/

# -count=1, because Go's test cache cannot see that a test runs the binary. lint runs go vet.
test:
	go test $(RACE) -vet=off -count=1 -parallel 6 ./...

# Linux plays a Mac: no pidfd, subreaper or tag, and no environment of a system program.
test-mac:
	STAGE_TAGS=macfacts go test -count=1 -parallel 6 ./dev/own ./dev/e2e \
		-run '^Test(Commands|Console|Control|Membership|Run|RunLeavesNothing|StopCommand|Stopping|Verdicts|Where)$$'

# This uses the real Docker, Podman and systemd, so it is for a disposable machine.
test-system: build
	dev/system/scenes.sh ./agtree $(ARGS)

soak:
	SIM_FORESTS=1000000 go test -count=1 -timeout 60m -run TestSimulation ./actions
	STAGE_FORESTS=1000 STAGE_ESCAPES=100 go test -count=1 -parallel 4 -timeout 60m -run 'TestSoak|TestNothingOutlivesRun|TestStopping' ./dev/e2e

fuzz:
	@set -e; for package in $$(go list ./...); do \
		for target in $$(go test -list '^Fuzz' $$package | grep '^Fuzz' || true); do \
			echo "$$package $$target"; \
			go test -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) $$package; \
		done; \
	done

lint: build/golangci-lint
	for os in linux darwin; do GOOS=$$os go vet ./... && GOOS=$$os build/golangci-lint run || exit; done
	GOOS=freebsd go build -o /dev/null .
	go mod tidy -diff
	go run $(ACTIONLINT)

build/golangci-lint: Makefile
	GOBIN=$(CURDIR)/build go install $(GOLANGCI_LINT)

bench:
	go run ./dev/bench $(ARGS)

screenshots:
	go run ./dev/screenshots $(ARGS)

manual:
	go run ./dev/manual build

# Named for the tag on HEAD, or else for the source's release and the commit. It publishes nothing.
dist: manual
	AGTREE_VERSION=$$(git describe --exact-match --tags 2>/dev/null || echo "$(RELEASE)+g$$(git rev-parse --short HEAD)") \
		go run $(GORELEASER) release --clean --snapshot
	go run ./dev/npm

# For the workflow that a tag starts. The platforms' packages go first, since the picker depends on them.
publish: manual
	test "$$(git describe --exact-match --tags)" = "v$(RELEASE)"
	go run $(GORELEASER) release --clean
	go run ./dev/npm
	set -e; for package in ./dist/npm/agtree-[a-z]*.tgz ./dist/npm/agtree-$(RELEASE).tgz; do npm publish --provenance --access public $$package; done

clean:
	rm -rf agtree build dist
