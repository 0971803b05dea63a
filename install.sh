#!/bin/sh
# Installs Conductor and starts its set-up. The argument is anything that npm can install:
# a package name, a git URL or a tarball.
set -eu

if ! node -e 'process.exit(parseInt(process.versions.node, 10) >= 26 ? 0 : 1)' 2>/dev/null; then
  echo "Conductor needs Node 26 or later: https://nodejs.org" >&2
  exit 1
fi

# Packed first, since npm cannot build a package from git during a global install.
packed="$(mktemp -d)"
trap 'rm -rf "$packed"' EXIT
npm pack --loglevel warn --pack-destination "$packed" "${1:-durable-conductor}"
npm install --global "$packed"/*.tgz
conductor="$(npm prefix --global)/bin/conductor"

# When this script is piped to a shell, the terminal is not its standard input.
if [ -t 1 ] && (: </dev/tty) 2>/dev/null; then
  "$conductor" setup </dev/tty
else
  echo "Installed. Run: $conductor setup"
fi
