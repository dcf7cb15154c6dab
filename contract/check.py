#!/usr/bin/python3
"""Checks the cards against the code, and against a run of the tests. See README.md."""
import argparse
import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

Card = dict[str, Any]
Faults = Iterator[str]

EXITS = ["success", "failure", "timeout", "callback panic", "release"]


def run(nk: Path, *arguments: str) -> str:
    command = [str(nk), "contract", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def items(card: Card, field: str) -> list[Card]:
    value = card[field]
    return value if isinstance(value, list) else [value] if "promise" in value else []


def promises(card: Card) -> list[Card]:
    fields = card.keys() - {"operation", "card", "title", "summary", "see_also", "calls"}
    return [promise for field in sorted(fields) for promise in items(card, field)]


def check_schema(schema: Card, name: str, card: Card) -> Faults:
    if error := best_match(Draft202012Validator(schema).iter_errors(card)):
        place = "/".join(map(str, error.absolute_path))
        yield f"{name} breaks the schema at {place}: {error.message}"


def check_form(root: Path, written: dict[str, Card], cards: list[Card]) -> Faults:
    schema = json.loads((root / "contract/card.schema.json").read_text())
    as_written = {"$defs": schema["$defs"], "$ref": "#/$defs/written"}
    for name, card in written.items():
        yield from check_schema(as_written, f"{name}.json", card)
        if card.get("card") != name:
            yield f"{name}.json is the card {card.get('card')}"
    for card in cards:
        yield from check_schema(schema, card["operation"], card)


def check_names(root: Path, written: dict[str, Card]) -> Faults:
    """A name that is misspelt would take a promise from its call, unseen."""
    groups = json.loads((root / "contract/groups.json").read_text())
    calls = [call for card in written.values() for call in card["calls"]]
    for call in sorted({call for call in calls if calls.count(call) > 1}):
        yield f"{call} is on two cards"
    for group, members in groups.items():
        for member in sorted(set(members) - set(calls)):
            yield f"the group {group} has {member}, which is on no card"
    for name, card in written.items():
        named = {whom for promise in promises(card) for whom in promise.get("for", [])}
        for whom in sorted(named - {*calls, *groups, *written}):
            yield f"{name}.json has a promise for {whom}, which is no call, card or group"


def check_coherence(card: Card) -> Faults:
    phases = [phase["subject"] for phase in items(card, "phases")]
    for boundary in items(card, "commit_boundary"):
        if boundary["subject"] not in phases[1:]:
            yield f"the commit boundary of {card['operation']} lies between no two of its phases"
    exits: dict[str, list[str]] = defaultdict(list)
    for promise in items(card, "ownership"):
        exits[promise["subject"]] += promise.get("exits", EXITS)
    for resource, covered in exits.items():
        if sorted(covered) != sorted(EXITS):
            yield f"the card of {card['operation']} has to cover each exit once for: {resource}"


def check_calls(root: Path, cards: list[Card]) -> Faults:
    headers = "".join(path.read_text() for path in (root / "include/nk").glob("*.h"))
    public = set(re.findall(r"^NK_API\b[^(;]*\b(nk_\w+)\(", headers, re.MULTILINE))
    listing = (root / "contract/no-effect.txt").read_text()
    no_effect = set(re.sub("#.*", "", listing).split())
    carded = {card["operation"] for card in cards}
    for call in sorted(public - carded - no_effect):
        yield f"{call} has no card, and no-effect.txt does not name it"
    for call in sorted((carded | no_effect) - public):
        yield f"{call} is not a public call"
    for call in sorted(carded & no_effect):
        yield f"{call} has a card, so no-effect.txt must not name it"


def check_reasons(root: Path, cards: list[Card]) -> Faults:
    source = (root / "sdk/base/error.c").read_text()
    usual = defaultdict(set)
    for word, kind, action in re.findall(r'\{\s*"(\w+)",\s*NK_(\w+),\s*NK_ACTION_(\w+)', source):
        usual[word].add((kind.title().replace("_", ""), action.lower()))
    usual["job_failed"].add(("Unavailable", "retry"))  # Its kind is the caller's to choose.
    listed = set()
    for card in cards:
        for error in items(card, "errors"):
            listed.update(error["reasons"])
            # Doubt turns any reason into OutcomeUnknown, and may change its action.
            if error["kind"] == "OutcomeUnknown":
                continue
            for word in error["reasons"]:
                if word in usual and (error["kind"], error["action"]) not in usual[word]:
                    yield f"the card of {card['operation']} gives {word} another kind or action"
    for word in sorted(usual.keys() - listed):
        yield f"the code has the reason {word}, and no card lists it"
    for word in sorted(listed - usual.keys()):
        yield f"a card lists the reason {word}, and the code does not have it"


def join_rows(table: re.Match[str]) -> str:
    """A terminal's table wraps each cell and rules off each row. Markdown has a row to a line."""
    rows = []
    for row in re.split(r"^\|-.*\n", table[0], flags=re.MULTILINE)[:-1]:
        columns = zip(*(line.split("|")[1:-1] for line in row.splitlines()))
        rows.append([" ".join(" ".join(column).split()) for column in columns])
    rows.insert(1, ["---"] * len(rows[0]))
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def pages(root: Path, nk: Path, written: dict[str, Card]) -> dict[Path, str]:
    mention = rf"`nk\s+contract\s+({'|'.join(written)})`"
    made = {}
    for name in written:
        page = re.sub(r"(^\|.*\n)+", join_rows, run(nk, name), flags=re.MULTILINE)
        made[root / f"contract/{name}.md"] = re.sub(mention, r"[\g<0>](\1.md)", page)
    return made


def pages_in(root: Path) -> list[Path]:
    return [path for path in root.glob("contract/*.md") if path.name != "README.md"]


def check_pages(root: Path, wanted: dict[Path, str]) -> Faults:
    found = {path: path.read_text() for path in pages_in(root)}
    for path in sorted(found.keys() | wanted.keys()):
        if found.get(path) != wanted.get(path):
            yield f"{path.name} is out of date: run contract/check.py --write"


def write_pages(root: Path, wanted: dict[Path, str]) -> None:
    for path in pages_in(root):
        path.unlink()
    for path, text in wanted.items():
        path.write_text(text)


def witnesses(cards: list[Card]) -> dict[str, str]:
    """Each witness, with one of the calls whose cards name it."""
    return {
        witness: card["operation"]
        for card in cards
        for promise in promises(card)
        for witness in promise["witnesses"]
    }


def check_spelling(root: Path, cards: list[Card]) -> Faults:
    sources = (path.read_text() for path in (root / "tests").rglob("*.c"))
    words = {word for source in sources for word in re.findall(r"\w+", source)}
    for witness, operation in sorted(witnesses(cards).items()):
        if witness.split("/")[-1] not in words:
            yield f"{witness}, a witness of {operation}, is not in tests/"


def read_verdicts(log: str) -> dict[str, dict[str, set[str]]]:
    """What came of each test on each kind of store, by TEST and by PROGRAM/TEST."""
    verdicts: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    parts = re.split(r"^\d+/\d+ Testing: (\S+)$", log, flags=re.MULTILINE)
    for program, output in zip(parts[1::2], parts[2::2]):
        # A program also fails for what is found at its exit, such as a leak.
        sound = "\nTest Passed.\n" in output
        for verdict, test, store in re.findall(r"\[ +(RUN|OK) +\] (\w+)(.*)", output):
            for name in (test, f"{program}/{test}"):
                verdicts[name][store].add(verdict if sound else "FAILED")
    return verdicts


def check_run(log: str, cards: list[Card]) -> Faults:
    verdicts = read_verdicts(log)
    for witness, operation in sorted(witnesses(cards).items()):
        if witness not in verdicts:
            yield f"{witness}, a witness of {operation}, did not run"
        for store, seen in verdicts[witness].items():
            if "FAILED" in seen:
                yield f"{witness}{store}, a witness of {operation}, is in a program that failed"
            elif "OK" not in seen:
                yield f"{witness}{store}, a witness of {operation}, was skipped"


def check(root: Path, nk: Path, log: Path | None, write: bool) -> Faults:
    cards = [json.loads(line) for line in run(nk, "--json").splitlines()]
    paths = sorted((root / "contract/cards").glob("*.json"))
    written = {path.stem: json.loads(path.read_text()) for path in paths}
    if malformed := list(check_form(root, written, cards)):
        yield from malformed
        return
    wanted = pages(root, nk, written)
    if write:
        write_pages(root, wanted)
    for card in cards:
        yield from check_coherence(card)
    yield from check_names(root, written)
    yield from check_calls(root, cards)
    yield from check_reasons(root, cards)
    yield from check_pages(root, wanted)
    yield from check_spelling(root, cards)
    if log:
        yield from check_run(log.read_text(errors="replace"), cards)


def main() -> int:
    root = Path(__file__).resolve().parent.parent
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nk", type=Path, default=root / "build/nk", help="default: build/nk")
    parser.add_argument("--log", type=Path, help="ctest's LastTest.log, from a run of every test")
    parser.add_argument("--write", action="store_true", help="make the Markdown pages again")
    given = parser.parse_args()
    try:
        faults = list(check(root, given.nk.absolute(), given.log, given.write))
    except (OSError, subprocess.CalledProcessError) as error:
        faults = [str(error)]
    for fault in faults:
        print(f"contract: {fault}", file=sys.stderr)
    if not faults:
        print(
            "The cards agree with the code" + (", and each witness passed." if given.log else ".")
        )
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
