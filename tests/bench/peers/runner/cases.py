"""The cases, and the targets that nk is held to in each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import nan

from clients import Client, aws, aws_alike, libnk, nk, nk_alike, rclone, s5cmd
from clients import nk_get, rclone_get, s5cmd_get, then_sync, to_azure
from measuring import Costs
from servers import AZURITE, MINIO, Server, Sink, StockedMinio
from setting import GIB, KIB, MIB, PART_SIZE
from work import Files, SparseFile, Work

LARGE = Files(1, GIB)
SMALL = Files(2000, 4 * KIB)
DISTANT = Sink(delay_ms=50)
REPEATS = 100
QUANTITIES = {"cpu": "CPU", "memory": "Peak memory", "wall": "Wall time"}


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    limit: float | None = None


Figures = Iterator[Figure]


def ratio(ours: float, theirs: float) -> float:
    """Noise can take a difference below zero, and then there is no ratio."""
    return ours / theirs if ours > 0 and theirs > 0 else nan


def against(
    costs: Costs, quantity: str, limit: float | None, ours: str = "nk", peers: str = "aws-c-s3"
) -> Figures:
    """A ratio for each client whose name begins with `peers`."""
    for peer, cost in costs.items():
        if peer.startswith(peers):
            value = ratio(getattr(costs[ours], quantity), getattr(cost, quantity))
            yield Figure(f"{QUANTITIES[quantity]}, {ours} / {peer}", value, limit)


def no_target(costs: Costs) -> Figures:
    for quantity in QUANTITIES:
        for peer in list(costs)[1:]:
            yield from against(costs, quantity, None, peers=peer)


def judge_large(costs: Costs) -> Figures:
    # The first holds where the processor has SHA instructions.
    yield from against(costs, "cpu", 0.85, "nk, SHA-256")
    yield from against(costs, "cpu", 0.52)
    yield from against(costs, "memory", 0.1, peers="aws-c-s3 buffered")
    yield from against(costs, "memory", 0.2, peers="aws-c-s3 streaming")
    yield from against(costs, "wall", 1)


def judge_small(costs: Costs) -> Figures:
    yield from against(costs, "cpu", 1.1)


def judge_set(costs: Costs) -> Figures:
    yield from against(costs, "cpu", 3, "nk, a set")
    yield from against(costs, "cpu", None, "nk, a key to each")


def judge_rounds(costs: Costs) -> Figures:
    for (name, cost), limit in zip(costs.items(), (6, 7, 45), strict=True):
        yield Figure(f"Round trips, {name}", cost.rounds, limit)


def judge_requests(costs: Costs) -> Figures:
    first, *others = costs.values()
    limits = {"an upload of 4 KiB": 7, "a replay": 1, "a reconcile of a settled key": 1}
    for (name, limit), cost in zip(limits.items(), others, strict=True):
        yield Figure(f"Requests for {name}", (cost.requests - first.requests) / REPEATS, limit)


def judge_delay(costs: Costs) -> Figures:
    yield from against(costs, "wall", 1.15)


def judge_size(costs: Costs) -> Figures:
    small, large = costs.values()
    yield Figure("CPU, 10 GiB / 1 GiB", large.cpu / small.cpu, 11)
    # The same memory, give or take the list of parts and the allocator's noise.
    yield Figure("Peak memory, 10 GiB / 1 GiB", large.memory / small.memory, 1.1)


def judge_burst(costs: Costs) -> Figures:
    few, many = costs.values()
    yield Figure("CPU, 10,000 / 1,000", many.cpu / few.cpu, 11)
    each = ratio(many.memory - few.memory, many.unfinished - few.unfinished)
    yield Figure("KiB for a waiting operation", each / KIB, 4)


def judge_azure(costs: Costs) -> Figures:
    for quantity, limit in ("cpu", 0.5), ("memory", 0.5), ("wall", None):
        yield from against(costs, quantity, limit, peers="rclone")


def judge_get(costs: Costs) -> Figures:
    faster = min(costs["s5cmd"].wall, costs["rclone"].wall)
    synced = min(costs["s5cmd, then sync"].wall, costs["rclone, then sync"].wall)
    yield Figure("Wall time, nk / the faster peer", costs["nk"].wall / faster, 1)
    yield Figure("Wall time, nk / the faster with a sync", costs["nk"].wall / synced)
    yield Figure("Peak MiB", costs["nk"].memory / MIB, 64)


@dataclass(frozen=True)
class Case:
    title: str
    clients: list[Client]  # The others are shown as multiples of the first.
    judge: Callable[[Costs], Figures]
    server: Server = Sink()


def at_defaults(title: str, work: Work) -> Case:
    clients = [nk(work), aws(work), s5cmd(work), rclone(work)]
    return Case(
        f"{title} over TLS, each client at its defaults", clients, no_target, Sink(tls=True)
    )


CASES = {
    "tls": at_defaults("1 GiB", LARGE),
    "tls-small": at_defaults("2,000 files of 4 KiB", SMALL),
    "large": Case(
        "1 GiB, with CRC32C and with nk's default of SHA-256",
        [nk_alike(LARGE), nk(LARGE, name="nk, SHA-256"), *aws_alike(LARGE)],
        judge_large,
    ),
    "small": Case(
        "2,000 files of 4 KiB, no ledger",
        [nk_alike(SMALL, "--no-ledger"), *aws_alike(SMALL)],
        judge_small,
    ),
    "set": Case(
        "2,000 files of 4 KiB, with the ledger",
        [
            nk_alike(SMALL, name="nk, a key to each"),
            nk_alike(SMALL, "--set", "--name", "set", name="nk, a set"),
            *aws_alike(SMALL),
        ],
        judge_set,
    ),
    "rounds": Case(
        "Round trips of a fresh command at its defaults, with 50 ms added to each request",
        [
            nk(Files(1, 4 * KIB), name="nk, 4 KiB"),
            nk(Files(1, PART_SIZE + MIB), name="nk, two parts"),
            nk(Files(200, 4 * KIB), name="nk, 200 files of 4 KiB"),
        ],
        judge_rounds,
        DISTANT,
    ),
    "requests": Case(
        "Requests on an open client, after its first upload",
        [
            libnk("burst", 1, 1),
            libnk("burst", 1 + REPEATS, 1 + REPEATS),
            libnk("replay", REPEATS, 1),
            libnk("reconcile", REPEATS, 1),
        ],
        judge_requests,
    ),
    "delay": Case(
        "1 GiB, with 50 ms added to each request",
        [nk_alike(LARGE), *aws_alike(LARGE)],
        judge_delay,
        DISTANT,
    ),
    "size": Case(
        "10 GiB against 1 GiB, from sparse files",
        [nk_alike(SparseFile(1, size * GIB), name=f"nk, {size} GiB") for size in (1, 10)],
        judge_size,
    ),
    "burst": Case(
        "10,000 operations at once against 1,000",
        [libnk("burst", count, count) for count in (1000, 10000)],
        judge_burst,
    ),
    "minio": Case("1 GiB to MinIO, at the defaults", [nk(LARGE), aws(LARGE)], no_target, MINIO),
    "azure": Case("1 GiB to Azurite, at the defaults", to_azure(LARGE), judge_azure, AZURITE),
    "get": Case(
        "1 GiB from MinIO to a file",
        [
            nk_get(LARGE),
            s5cmd_get(LARGE),
            rclone_get(LARGE),
            then_sync(s5cmd_get(LARGE)),
            then_sync(rclone_get(LARGE)),
        ],
        judge_get,
        StockedMinio(LARGE),
    ),
}
SLOW = ["size", "minio", "azure"]  # They run only when they are named.
