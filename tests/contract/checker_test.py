#!/usr/bin/python3
"""Breaks a copy of the project in one way at a time, and expects contract/check.py to say so.

usage: checker_test.py NK
"""
import json
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
NK = Path(sys.argv.pop(1)).absolute()
WITNESS = "a_request_gets_eight_attempts"


def passing_output() -> dict[str, str]:
    """What each program would print if all the witnesses passed."""
    cards = subprocess.check_output([NK, "contract", "--json"], text=True)
    lists = re.findall(r'"witnesses":(\[.*?\])', cards)
    output: dict[str, str] = {}
    for witness in sorted({name for names in lists for name in json.loads(names)}):
        program, _, test = witness.rpartition("/")
        lines = f"[ RUN      ] {test} (S3)\n[       OK ] {test} (S3)\n"
        output[program or "others"] = output.get(program or "others", "") + lines
    return output


class Checker(unittest.TestCase):
    def setUp(self) -> None:
        self.root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.root)
        for folder in ("contract", "include", "sdk/base", "tests"):
            shutil.copytree(PROJECT / folder, self.root / folder)
        self.output = passing_output()
        self.failing: set[str] = set()

    def edit(self, name: str, old: str, new: str) -> None:
        path = self.root / name
        self.assertIn(old, path.read_text())
        path.write_text(path.read_text().replace(old, new))

    def run_ctest(self) -> Path:
        """The log is the real ctest's, so that a change in its form is noticed."""
        with (self.root / "CTestTestfile.cmake").open("w") as tests:
            for program, output in self.output.items():
                (self.root / program).write_text(output)
                code = int(program in self.failing)
                print(f'add_test({program} sh -c "cat {program}; exit {code}")', file=tests)
        subprocess.run(["ctest", "--quiet"], cwd=self.root, stderr=subprocess.DEVNULL)
        return self.root / "Testing/Temporary/LastTest.log"

    def assert_finds(self, *faults: str) -> None:
        command = [f"{self.root}/contract/check.py", f"--nk={NK}", f"--log={self.run_ctest()}"]
        result = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(result.returncode, 1, result.stderr)
        for fault in faults:
            self.assertRegex(result.stderr, fault)

    def test_a_removed_witness_fails(self) -> None:
        self.edit("tests/client/results_test.c", WITNESS, "another_name")
        self.output["others"] = self.output["others"].replace(WITNESS, "another_name")
        self.assert_finds(f"{WITNESS}, .* is not in tests/", f"{WITNESS}, .* did not run")

    def test_a_witness_that_is_skipped_or_whose_program_fails_at_its_exit_fails(self) -> None:
        self.output["others"] += f"[ RUN      ] {WITNESS} (TLS)\n[  SKIPPED ] {WITNESS} (TLS)\n"
        self.failing.add("simulation_sweep")
        self.assert_finds(
            rf"{WITNESS} \(TLS\), .* was skipped",
            "simulation_sweep/upload .* is in a program that failed",
        )

    def test_a_promise_without_a_witness_fails(self) -> None:
        path = self.root / "contract/cards/operation.json"
        card = json.loads(path.read_text())
        card["phases"][0]["witnesses"] = []
        path.write_text(json.dumps(card))
        self.assert_finds("operation.json breaks the schema at phases/0")

    def test_an_error_without_advice_fails(self) -> None:
        self.edit(
            "contract/cards/forget.json", '"advice": "Fence the key, and then forget it.",', ""
        )
        self.assert_finds("forget.json breaks the schema at errors/0")

    def test_a_name_that_is_misspelt_or_on_two_cards_fails(self) -> None:
        self.edit("contract/cards/list.json", '"reap"', '"reep"')
        self.edit("contract/cards/list.json", '"nk_list_start"', '"nk_reap"')
        self.assert_finds(
            "list.json has a promise for reep",
            "nk_reap is on two cards",
            "the group starting calls has nk_list_start, which is on no card",
        )

    def test_a_reason_that_only_one_side_has_fails(self) -> None:
        self.edit("sdk/base/error.c", '{"staging_full"', '{"disk_full"')
        self.edit(
            "sdk/base/error.c", '"key_closed", NK_INVALID_REQUEST', '"key_closed", NK_UNAVAILABLE'
        )
        self.assert_finds(
            "the code has the reason disk_full, and no card lists it",
            "a card lists the reason staging_full, and the code does not have it",
            "gives key_closed another kind or action",
        )

    def test_a_call_or_a_page_that_only_one_side_has_fails(self) -> None:
        self.edit("include/nk/job.h", "void nk_wake(", "void\nnk_rouse(")
        self.edit("contract/upload.md", "never", "seldom")
        (self.root / "contract/gone.md").touch()
        self.assert_finds(
            "nk_rouse has no card",
            "nk_wake is not a public call",
            "upload.md is out of date",
            "gone.md is out of date",
        )


if __name__ == "__main__":
    unittest.main()
