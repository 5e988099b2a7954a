#!/bin/sh
# Runs the agtree that npm installed for this platform. With exec, nothing stands between it and
# its caller: it gets the caller's signals and descriptors, and no Node process stays in its tree.
system=$(uname -sm)
case $system in
"Linux x86_64") platforms="linux-x64" ;;
"Linux aarch64") platforms="linux-arm64" ;;
"Darwin "*) platforms="darwin-arm64 darwin-x64" ;; # Node may run under Rosetta, and then npm picks x64
*) echo "agtree: there is no build for $system" >&2; exit 2 ;;
esac

# Look where Node would: in each node_modules from this package upwards.
folder=$(readlink -f "$0")
while [ -n "$folder" ]; do
	folder=${folder%/*}
	for platform in $platforms; do
		binary=$folder/node_modules/agtree-$platform/bin/agtree
		[ -x "$binary" ] && exec "$binary" "$@"
	done
done
echo "agtree: the package agtree-${platforms%% *} is missing; install agtree again, with its optional dependencies" >&2
exit 2
