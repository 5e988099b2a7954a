name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - name: Let an ordinary user make the test namespace
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
      - name: Test the scenes that need two users
        run: sudo env "PATH=$PATH" CI=true make test

  system:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - name: Give this user a systemd manager
        run: sudo loginctl enable-linger "$USER" && sudo systemctl start "user@$(id -u)"
      - run: XDG_RUNTIME_DIR="/run/user/$(id -u)" make test-system

  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      # There is no namespace here, so the real back end is tested on the tests' own children only.
      - run: make build test
