version: 2
project_name: agtree

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/agtree/agtree/cli.release={{ .Version }}"]

snapshot:
  version_template: '{{ trimprefix .Env.AGTREE_VERSION "v" }}'

archives:
  - files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs/*.md
      - { src: build/man/*, dst: man, strip_parent: true }
      - { src: build/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb, rpm]
    maintainer: The agtree authors
    description: Watch coding agents' process trees, and stop one with a key
    license: MIT
    section: admin
    contents:
      - { src: build/man/*.1, dst: /usr/share/man/man1/ }
      - { src: build/completions/agtree, dst: /usr/share/bash-completion/completions/agtree }
      - { src: build/completions/agtree.fish, dst: /usr/share/fish/vendor_completions.d/agtree.fish }
      - { src: build/completions/_agtree, dst: /usr/share/zsh/vendor-completions/_agtree, packager: deb }
      - { src: build/completions/_agtree, dst: /usr/share/zsh/site-functions/_agtree, packager: rpm }
      - { src: LICENSE, dst: /usr/share/doc/agtree/copyright }

homebrew_casks:
  - binaries: [agtree]
    description: Watch coding agents' process trees, and stop one with a key
    homepage: https://github.com/agtree/agtree
    url:
      template: https://github.com/agtree/agtree/releases/download/v{{ .Version }}/{{ .ArtifactName }}
    manpages: [man/agtree.1]
    completions: { bash: completions/agtree, zsh: completions/_agtree, fish: completions/agtree.fish }
    # The binary is not notarized, so Gatekeeper would call it damaged while it is in quarantine.
    hooks:
      post:
        install: |
          system_command "/usr/bin/xattr", args: ["-dr", "com.apple.quarantine", "#{staged_path}/agtree"] if OS.mac?
    repository: { owner: agtree, name: homebrew-tap }
    skip_upload: true

checksum:
  name_template: checksums.txt

changelog:
  disable: true
