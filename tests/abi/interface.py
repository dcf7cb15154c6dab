"""Describes nk's public interface in libabigail's XML, and compares two descriptions.

What is described is a probe: a library with one variable for each function that libnk exports,
and for each type and constant of the headers. libnk's own debugging information would not do: it
leaves out the option structs that calls reach through a forward declaration.
"""

import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]

TYPE = re.compile(r"^(?:typedef )?(struct|enum|union) (nk_\w+) \{", re.M)
CONSTANT = re.compile(r'^#define (NK_\w+) (?!__attribute__|\.size|")', re.M)
SIZED_STRUCT = re.compile(r"struct (nk_\w+) \{\s*(?:/\*[^/]*\*/\s*)?size_t size;")
LENT_STRUCT = re.compile(r"may[\s*]+add[\s*]+fields\.\s*\*/\ntypedef struct (nk_\w+) \{")


@dataclass(frozen=True)
class Interface:
    soname: str
    symbols: list[str]  # As "nk_upload@@NK_0.1".
    headers: dict[str, str]

    @property
    def text(self) -> str:
        return "\n".join(self.headers.values())


def run(*command: str | Path, folder: Path | None = None) -> str:
    return subprocess.run(command, cwd=folder, check=True, text=True, stdout=subprocess.PIPE).stdout


def read_interface(library: Path) -> Interface:
    return Interface(
        soname=re.findall(r"SONAME +(\S+)", run("objdump", "--private-headers", library))[0],
        symbols=re.findall(r" [^A] (\S+)", run("nm", "--dynamic", "--defined-only", library)),
        headers={path.name: path.read_text() for path in sorted(ROOT.glob("include/nk/*.h"))},
    )


def probe_source(interface: Interface) -> str:
    lines = [f"#include <nk/{name}>" for name in interface.headers]
    for symbol in sorted(interface.symbols):
        variable = re.sub(r"\W+", "_", symbol)
        lines.append(f"__typeof__({symbol.split('@')[0]}) *function_{variable};")
    for keyword, name in TYPE.findall(interface.text):
        lines.append(f"{keyword} {name} *type_{name};")
    for name in CONSTANT.findall(interface.text):
        lines.append(f"enum of_{name} {{ value_of_{name} = {name} }} constant_{name};")
    return "\n".join(lines)


def describe(interface: Interface) -> str:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "nk").mkdir()
        for name, text in interface.headers.items():
            (folder / "nk" / name).write_text(text)
        (folder / "probe.c").write_text(probe_source(interface))
        build = f"gcc -std=c11 -g -shared -fPIC -I. -Wl,-soname,{interface.soname} probe.c"
        run(*build.split(), folder=folder)
        omitted = "architecture corpus-path comp-dir-path show-locs elf-needed".split()
        options = [f"--no-{what}" for what in omitted]
        return run("abidw", *options, "--type-id-style", "hash", folder / "a.out")


def without_additions(description: str, baseline: str, growing: set[str]) -> str:
    """Takes out new enumerators, and the fields that lie past the old end of a growing struct.

    abidiff's own rule for fields at the end would hide other changes to the same struct. It would
    also allow a field in the old padding, where an older program leaves garbage.
    """
    old, new = ElementTree.fromstring(baseline), ElementTree.fromstring(description)
    old_names = {enumerator.get("name") for enumerator in old.iter("enumerator")}
    for enum in new.iter("enum-decl"):
        for enumerator in enum.findall("enumerator"):
            if enumerator.get("name") not in old_names:
                enum.remove(enumerator)

    old_sizes = {s.get("name"): int(s.get("size-in-bits", 0)) for s in old.iter("class-decl")}
    for struct in new.iter("class-decl"):
        name = struct.get("name")
        if name in growing and 0 < old_sizes.get(name, 0) < int(struct.get("size-in-bits", 0)):
            struct.set("size-in-bits", str(old_sizes[name]))
            for field in struct.findall("data-member"):
                if int(field.attrib["layout-offset-in-bits"]) >= old_sizes[name]:
                    struct.remove(field)
    return ElementTree.tostring(new, encoding="unicode")


def find_breaks(baseline: str, interface: Interface) -> str:
    """Gives abidiff's report, which is empty if all of the baseline still holds."""
    growing = {*SIZED_STRUCT.findall(interface.text), *LENT_STRUCT.findall(interface.text)}
    with tempfile.TemporaryDirectory() as temporary:
        old, new = Path(temporary, "old"), Path(temporary, "new")
        old.write_text(baseline)
        new.write_text(without_additions(describe(interface), baseline, growing))
        # To abidiff a new name for a field is harmless, but a program would no longer compile.
        options = ["--harmless", "--no-added-syms", "--no-default-suppression"]
        result = subprocess.run(["abidiff", *options, old, new], text=True, capture_output=True)
    if result.returncode == 0:
        return ""
    return f"{result.stdout}{result.stderr}abidiff exited with {result.returncode}"
