"""The servers. Each is the same at the start of every run, and says afterwards what was moved."""

import filecmp
import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from subprocess import PIPE

from clients import RCLONE_CONTAINER, RCLONE_REMOTE, RCLONE_S3, STORE
from setting import ACCOUNT, ACCOUNT_KEY, AZURITE_PORT, NEW_RCLONE
from setting import BUILD, MINIO_PORT, NK, PASSWORD, SCRATCH, STOCK, USER, Failure
from work import Work

CERTIFICATE, KEY = SCRATCH / "certificate.pem", SCRATCH / "key.pem"


@dataclass
class Visit:
    """One run at a server. Once it ends, `tally` has the `count` and `bytes` of the objects, and
    from the discarding server also the `requests`, the `rounds` and the bytes `received`."""

    endpoint: str
    tally: dict[str, int] = field(default_factory=dict)

    def environment(self, program: str) -> dict[str, str]:
        """It inherits no proxy, profile or key, so that no client can reach past this server."""
        variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(SCRATCH),
            "AWS_ACCESS_KEY_ID": USER,
            "AWS_SECRET_ACCESS_KEY": PASSWORD,
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": self.endpoint,
            "S3_ENDPOINT_URL": self.endpoint,
            "RCLONE_S3_ENDPOINT": self.endpoint,
            "AZURE_STORAGE_SERVICE_ENDPOINT": self.endpoint,
            "AZURE_STORAGE_ACCOUNT": ACCOUNT,
            "AZURE_STORAGE_KEY": ACCOUNT_KEY,
            "RCLONE_AZUREBLOB_ENDPOINT": self.endpoint,
            "RCLONE_AZUREBLOB_ACCOUNT": ACCOUNT,
            "RCLONE_AZUREBLOB_KEY": ACCOUNT_KEY,
        }
        if self.endpoint.startswith("https:"):
            # rclone does not start with AWS_CA_BUNDLE set.
            trust = "RCLONE_CA_CERT" if program == "rclone" else "AWS_CA_BUNDLE"
            variables[trust] = str(CERTIFICATE)
        return variables


def output_of(command: list[str], environment: dict[str, str] | None = None) -> str:
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    if result.returncode != 0:
        raise Failure(f"exit code {result.returncode}: {result.stderr.strip()[-2000:]}")
    return result.stdout


def certificate_and_key() -> list[str]:
    if not CERTIFICATE.exists():
        output_of(
            ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-subj", "/CN=bench"]
            + ["-addext", "subjectAltName=IP:127.0.0.1"]
            + ["-out", str(CERTIFICATE), "-keyout", str(KEY)]
        )
    return [str(CERTIFICATE), str(KEY)]


@dataclass(frozen=True)
class Sink:
    """Its store is in use: nk has uploaded to it once, and that is not counted."""

    tls: bool = False
    delay_ms: int = 0

    @contextmanager
    def visit(self) -> Iterator[Visit]:
        command = [str(BUILD / "sink"), str(self.delay_ms)]
        command += certificate_and_key() if self.tls else []
        with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, bufsize=0) as sink:

            def take_tally() -> dict[str, int]:
                assert sink.stdin and sink.stdout
                sink.stdin.write(b"\n")
                return dict(json.loads(sink.stdout.readline()))

            assert sink.stdout
            scheme = "https" if self.tls else "http"
            visit = Visit(f"{scheme}://127.0.0.1:{int(sink.stdout.readline())}")
            earlier = [str(NK), "upload", __file__, "--store", STORE, "--key", "earlier"]
            output_of(earlier, visit.environment("nk"))
            take_tally()
            yield visit
            visit.tally = take_tally()


@dataclass(frozen=True)
class RealStore:
    endpoint: str
    rclone: str
    remote: str

    @contextmanager
    def visit(self) -> Iterator[Visit]:
        visit = Visit(self.endpoint)

        def rclone(*arguments: str) -> str:
            return output_of([self.rclone, *arguments, self.remote], visit.environment("rclone"))

        rclone("mkdir")
        try:
            yield visit
            visit.tally = json.loads(rclone("size", "--json", "--exclude", ".nk/**"))
        finally:
            rclone("delete", "--checkers", "16")
            os.sync()


MINIO = RealStore(f"http://127.0.0.1:{MINIO_PORT}", "rclone", RCLONE_REMOTE)
AZURITE = RealStore(f"http://127.0.0.1:{AZURITE_PORT}/{ACCOUNT}", NEW_RCLONE, RCLONE_CONTAINER)


@dataclass
class StockedMinio:
    """nk has uploaded the file to it, with the name of the bucket as its key and as its name."""

    work: Work
    is_stocked: bool = False

    def stock(self, visit: Visit) -> None:
        output_of(["rclone", "mkdir", f"{RCLONE_S3}{STOCK}"], visit.environment("rclone"))
        options = ["--store", f"s3://{STOCK}", "--key", STOCK, "--name", STOCK]
        output_of([str(NK), "upload", str(self.work.path), *options], visit.environment("nk"))
        self.is_stocked = True

    @contextmanager
    def visit(self) -> Iterator[Visit]:
        visit, copy = Visit(MINIO.endpoint), self.work.copy
        if not self.is_stocked:
            self.stock(visit)
        os.sync()
        try:
            yield visit
            if not copy.exists() or not filecmp.cmp(copy, self.work.path, shallow=False):
                raise Failure("its copy is not the file that was uploaded")
        finally:
            copy.unlink(missing_ok=True)


Server = Sink | RealStore | StockedMinio
