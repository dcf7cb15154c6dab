#!/usr/bin/env bash
# Runs the benchmark of list and reap, with a MinIO of its own: see docs/operations.md.
#
#   tests/bench/ledger.sh MINIO_PROGRAM [BUILD_FOLDER [PATTERN_OF_RUNS]]
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/common.sh
source scripts/servers.sh
source scripts/minio.sh

folder=${2-build}
scratch=$(realpath "$(mktemp -d "$folder/scratch.XXXXXX")")
trap 'servers_stop; rm -rf "$scratch"' EXIT
minio_start "${1?give the path of minio}" "$scratch/minio" NK_TEST_MINIO_PORT
TMPDIR=$scratch "$folder/tests/bench/bench_ledger" "${@:3}"
