"""``python -m gpubaton doctor`` says what works on this machine, and what to do about the rest."""

import argparse
import json
import sys

from . import _installed
from . import _native as c


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m gpubaton")
    doctor = parser.add_subparsers(required=True, metavar="COMMAND").add_parser(
        "doctor", help="try each route on each device; exits 0 if some route works"
    )
    doctor.add_argument("--json", action="store_true", help="print JSON")
    as_json = parser.parse_args().json
    diagnosis, libraries = c.gpb_doctor(), _installed.libraries()
    if as_json:
        print(json.dumps({**json.loads(diagnosis.json), "libraries": libraries}))
    else:
        findings, _, verdict = diagnosis.text.rstrip().rpartition("\n")
        print(findings.rstrip(), _installed.as_text(libraries), verdict, sep="\n\n")
    return 0 if diagnosis.working_routes else 1


if __name__ == "__main__":
    sys.exit(main())
