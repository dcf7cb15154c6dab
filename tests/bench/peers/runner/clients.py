"""How each client is run: at its defaults, or `alike` in part size and concurrency."""

from dataclasses import dataclass, field
from pathlib import Path

from setting import BUCKET, BUILD, CONCURRENCY, MIB, NEW_RCLONE, NK, PART_SIZE, S5CMD, STOCK
from work import Work

PREFIX = "data"
STORE = f"s3://{BUCKET}/{PREFIX}"
RCLONE_S3 = ":s3,provider=Other,env_auth:"
RCLONE_REMOTE = f"{RCLONE_S3}{BUCKET}"
RCLONE_CONTAINER = f":azureblob:{BUCKET}"

Word = str | int | Path


@dataclass(frozen=True)
class Client:
    name: str
    work: Work
    command: list[Word] = field(compare=False)
    is_nk: bool = False


def nk(work: Work, *options: Word, name: str = "nk") -> Client:
    command: list[Word] = [NK, "upload", work.path, "--store", STORE, "--key", "bench", *options]
    return Client(name, work, command, is_nk=True)


def nk_alike(work: Work, *options: Word, name: str = "nk") -> Client:
    """It also has the checksum of aws-c-s3."""
    alike: list[Word] = ["--part-size", PART_SIZE, "--concurrency", CONCURRENCY]
    return nk(work, *alike, "--checksum", "crc32c", *options, name=name)


def libnk(mode: str, times: int, objects: int) -> Client:
    work = Work(objects, 4096)
    return Client(f"{mode} {times:,}", work, [BUILD / "nk_driver", STORE, mode, times], is_nk=True)


def aws(
    work: Work, name: str = "aws-c-s3", options: tuple[Word, ...] = ("buffered", 0, 0)
) -> Client:
    return Client(name, work, [BUILD / "aws_driver", work.path, f"/{BUCKET}/{PREFIX}", *options])


def aws_alike(work: Work) -> list[Client]:
    """Both ways of reading a file: by default it buffers whole parts."""
    return [
        aws(work, f"aws-c-s3 {reading}", (reading, PART_SIZE, CONCURRENCY))
        for reading in ("buffered", "streaming")
    ]


def s5cmd(work: Work) -> Client:
    return Client("s5cmd", work, [S5CMD, "cp", work.path, f"{STORE}/"])


def rclone(work: Work) -> Client:
    """The options spare it requests that the discarding server does not know."""
    options = ["--no-check-dest", "--s3-no-check-bucket"]
    destination = f"{RCLONE_REMOTE}/{PREFIX}"
    return Client("rclone", work, ["rclone", "copy", *options, work.path, destination])


def to_azure(work: Work) -> list[Client]:
    ours: list[Word] = [NK, "upload", work.path, "--store", f"az://{BUCKET}", "--key", "bench"]
    theirs: list[Word] = [NEW_RCLONE, "copy", work.path, RCLONE_CONTAINER]
    return [Client("nk", work, ours, is_nk=True), Client("rclone", work, theirs)]


def nk_get(work: Work) -> Client:
    command: list[Word] = [NK, "get", work.copy, "--store", f"s3://{STOCK}", "--key", STOCK]
    return Client("nk", work, command, is_nk=True)


def s5cmd_get(work: Work) -> Client:
    options: list[Word] = ["--part-size", PART_SIZE // MIB, "--concurrency", CONCURRENCY]
    return Client("s5cmd", work, [S5CMD, "cp", *options, f"s3://{STOCK}/{STOCK}", work.copy])


def rclone_get(work: Work) -> Client:
    options: list[Word] = ["--retries", 1, "--multi-thread-streams", CONCURRENCY]
    source = f"{RCLONE_S3}{STOCK}/{STOCK}"
    return Client("rclone", work, ["rclone", "copyto", *options, source, work.copy])


def then_sync(client: Client) -> Client:
    """The peers leave a download in the page cache, and nk has it on the disk when it ends."""
    shell: list[Word] = ["sh", "-c", '"$@" && sync "$0"', client.work.copy]
    return Client(f"{client.name}, then sync", client.work, [*shell, *client.command])
