"""What scripts/bench has prepared, and what every client is given alike."""

import os
from pathlib import Path

BUILD = Path(os.environ["NK_BENCH_BUILD"])
SCRATCH = Path(os.environ["NK_BENCH_SCRATCH"])
S5CMD = Path(os.environ["NK_BENCH_S5CMD"])
MINIO_PORT = os.environ["NK_BENCH_MINIO_PORT"]
USER = os.environ["NK_BENCH_USER"]
PASSWORD = os.environ["NK_BENCH_PASSWORD"]
NEW_RCLONE = os.environ["NK_BENCH_NEW_RCLONE"]
AZURITE_PORT = os.environ["NK_BENCH_AZURITE_PORT"]
ACCOUNT = os.environ["NK_BENCH_ACCOUNT"]
ACCOUNT_KEY = os.environ["NK_BENCH_ACCOUNT_KEY"]
RESULTS = BUILD / "results"

KIB, MIB, GIB = 2**10, 2**20, 2**30
PART_SIZE = 8 * MIB
CONCURRENCY = 8
BUCKET = "bench"
STOCK = "stock"  # The bucket that downloads come from.
NK = BUILD / "nk/nk"


class Failure(Exception):
    """A run that did not do its work, and so has no figures."""
