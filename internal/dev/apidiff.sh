#!/bin/sh
# usage: apidiff.sh APIDIFF COMMIT...
#
# Fails if the exported Go API breaks a program that was written against one of these releases.
set -eu
apidiff=$(realpath "$1")
shift
module=$(go list -m)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$apidiff" -m -w "$scratch/now" "$module"
for release; do
	git cat-file -e "$release^{commit}" 2>/dev/null || git fetch -q --depth=1 origin "$release"
	mkdir "$scratch/$release"
	git archive "$release" | tar -x -C "$scratch/$release"
	(cd "$scratch/$release" && "$apidiff" -m -w "$scratch/then" "$module")
	"$apidiff" -m -incompatible "$scratch/then" "$scratch/now" >"$scratch/changes" 2>"$scratch/log" || { cat "$scratch/log" >&2; exit 2; }
	# No program outside this module could fill in the first release's ui.Options.
	if grep -v -e '^- \./ui\.Options[.:]' -e '^- \./internal/' -e '^- package .*/internal/' "$scratch/changes"; then
		echo "these changes break the API of release $release" >&2
		exit 1
	fi
done
