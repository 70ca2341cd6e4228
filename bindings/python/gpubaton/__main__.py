"""``python -m gpubaton``: the doctor, and a viewer of running jobs."""

import argparse
import json
import sys

from . import _installed
from . import _native as c
from ._show.watch import watch


def doctor(as_json: bool) -> int:
    """Says what works on this machine, and what to do about the rest."""
    diagnosis, libraries = c.gpb_doctor(), _installed.libraries()
    if as_json:
        print(json.dumps({**json.loads(diagnosis.json), "libraries": libraries}))
    else:
        findings, _, verdict = diagnosis.text.rstrip().rpartition("\n")
        print(findings.rstrip(), _installed.as_text(libraries), verdict, sep="\n\n")
    return 0 if diagnosis.working_routes else 1


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m gpubaton")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser(
        "doctor", help="try each route on each device; exits 0 if some route works"
    )
    command.add_argument("--json", dest="as_json", action="store_true", help="print JSON")
    command.set_defaults(run=doctor)

    command = commands.add_parser("watch", help="list your running jobs' views, and open them")
    command.add_argument("pid", nargs="?", type=int, help="the job; needed if there are several")
    command.add_argument("--name", help="only the view of this name")
    command.add_argument("--list", dest="only_list", action="store_true", help="open nothing")
    command.add_argument(
        "--page", dest="on_page", action="store_true", help="use a page, even with a display"
    )
    command.set_defaults(run=watch)

    arguments = vars(parser.parse_args())
    status: int = arguments.pop("run")(**arguments)
    return status


if __name__ == "__main__":
    sys.exit(main())
