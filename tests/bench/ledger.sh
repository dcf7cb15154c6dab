#!/usr/bin/env bash
# Runs the benchmark of list and reap, with a MinIO of its own: see docs/operations.md.
#
#   tests/bench/ledger.sh [PATTERN_OF_RUNS]
set -euo pipefail
cd "$(dirname "$0")/../.."
source scripts/common.sh
source scripts/servers.sh
source scripts/minio.sh

install_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
cmake -S . -B build --log-level=WARNING -DBUILD_TESTING=ON
cmake --build build --parallel "$(nproc)" --target bench_ledger nk_command
minio=$(type -P minio || from_conda minio-server "$MINIO_VERSION" minio) ||
    die "The benchmark needs minio on PATH, or micromamba, mamba or conda to get it."

scratch=$(mktemp -d "$PWD/build/scratch.XXXXXX")
trap 'servers_stop; rm -rf "$scratch"' EXIT
minio_start "$minio" "$scratch/minio" NK_TEST_MINIO_PORT
TMPDIR=$scratch build/tests/bench/bench_ledger "$@"
