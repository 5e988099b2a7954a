#!/bin/sh
# usage: apidiff.sh APIDIFF COMMIT...
#
# Fails if the exported Go API breaks a program that was written against one of these releases.
#
# apidiff takes a name that has moved to another package for a break, even when an alias is
# left behind, and then looks no further into it. So each moved name is compared at its new home.
set -eu
apidiff=$(realpath "$1")
shift
module=$(go list -m)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Each line is the old package, the new one, and the name, from a declaration "Name = package.Name".
grep -rE '^(type |	)([A-Z]\w*) += [a-z]+\.\2$' --include='*.go' actions keymap model proctable ui |
	sed -E 's|^(\w+)/.* = (\w+)\.(\w+)$|\1 \2 \3|; s| supervisor | actions/supervisor |' >"$scratch/moves"

moved() { awk -v pair="${1-}" 'pair == "" || $1 " " $2 == pair { printf "%s%s", bar, $3; bar = "|" }' "$scratch/moves"; }

changes() {
	(cd "$1" && "$apidiff" -m -w "$scratch/then" "$module")
	"$apidiff" -m -w "$scratch/now" "$module"
	"$apidiff" -m -incompatible "$scratch/then" "$scratch/now"
	cut -d' ' -f1,2 "$scratch/moves" | sort -u | while read -r from to; do
		[ -d "$to" ] || continue # an alias of something internal, which has not moved
		(cd "$1" && "$apidiff" -w "$scratch/then" "$module/$from")
		"$apidiff" -incompatible "$scratch/then" "$module/$to" >"$scratch/at-home"
		grep -E "^- \(?\*?($(moved "$from $to"))\b" "$scratch/at-home" || true
	done
}

for release; do
	git cat-file -e "$release^{commit}" 2>/dev/null || git fetch -q --depth=1 origin "$release"
	mkdir "$scratch/$release"
	git archive "$release" | tar -x -C "$scratch/$release"
	changes "$scratch/$release" >"$scratch/changes"
	# No program outside this module could fill in the first release's ui.Options.
	if sed -E "s#$module/[a-z/]+\.($(moved))\b#\1#g" "$scratch/changes" | grep -vE ': changed from (.*) to \1$|^- \./ui\.Options\.|method set of \*Options'; then
		echo "these changes break the API of release $release" >&2
		exit 1
	fi
done
