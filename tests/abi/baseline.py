"""Usage: baseline.py LIBRARY [--update]"""

import sys
from pathlib import Path

from interface import describe, find_breaks, read_interface

BASELINE = Path(__file__).with_name("baseline.xml")

if __name__ == "__main__":
    interface = read_interface(Path(sys.argv[1]))
    update = sys.argv[2:] == ["--update"]
    afresh = update and not BASELINE.exists()
    if not afresh and (breaks := find_breaks(BASELINE.read_text(), interface)):
        sys.exit(f"{breaks}\nThis breaks programs that use an earlier release.")
    if update:
        BASELINE.write_text(describe(interface))
