#!/bin/sh
# Build fake-gcs-server, which the bucket tests start on loopback, into .tools/. Needs Go.
set -eu
tools="$(cd "$(dirname "$0")/.." && pwd)/.tools"
[ -x "$tools/fake-gcs-server" ] || GOBIN="$tools" go install github.com/fsouza/fake-gcs-server@v1.56.1
