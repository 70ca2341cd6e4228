"""Compares a listing of a language's public API with the baseline of the same name in this folder.

Each line of the baseline must still be in the listing. A Python signature may have grown.
"""

import argparse
import ast
import sys
from pathlib import Path


def parameters(signature):
    """Of `def name(...)`: those with a position, those without, and whether it has * and **."""
    given = ast.parse(f"def f{signature[signature.index('(') :]}: pass").body[0].args
    names = [None] * len(given.posonlyargs) + [each.arg for each in given.args]
    defaults = [None] * (len(names) - len(given.defaults)) + list(map(ast.unparse, given.defaults))
    keywords = {
        each.arg: default and ast.unparse(default)
        for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True)
    }
    return list(zip(names, defaults, strict=True)), keywords, bool(given.vararg), bool(given.kwarg)


def takes_the_same_calls(old, new):
    """Whether each call that fits the old signature means the same to the new one."""
    old_places, old_keywords, old_star, old_stars = parameters(old)
    places, keywords, star, stars = parameters(new)
    if (old_stars and not stars) or (old_star and not (star and len(places) == len(old_places))):
        return False
    before, now = (
        {**{(place, name): default for place, (name, default) in enumerate(ordered)}, **named}
        for ordered, named in ((old_places, old_keywords), (places, keywords))
    )
    kept = all(key in now and default in (None, now[key]) for key, default in before.items())
    return kept and all(now[key] is not None for key in now.keys() - before.keys())


def broken(baseline, listing):
    """The lines of the baseline that no longer hold, each with the lines that may replace it."""
    added = sorted(set(listing) - set(baseline))
    lost = {}
    for old in sorted(set(baseline) - set(listing)):
        start = old.partition("(" if "(" in old else "=")[:2]
        similar = [new for new in added if new.startswith("".join(start))]
        if not (old.startswith("def ") and any(takes_the_same_calls(old, n) for n in similar)):
            lost[old] = similar
    return lost


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language")
    parser.add_argument("listing", type=Path)
    parser.add_argument("--record", action="store_true", help="if all holds, take in additions")
    options = parser.parse_args()
    baseline = Path(__file__).with_name(options.listing.name)
    listing = options.listing.read_text()
    lost = broken(baseline.read_text().splitlines(), listing.splitlines())
    for old, similar in lost.items():
        print(f"- {old}", *(f"+ {new}" for new in similar), sep="\n")
    if lost:
        sys.exit(f"Those parts of the released {options.language} API were changed or removed")
    if options.record:
        baseline.write_text(listing)
    print(f"== The {options.language} API holds")


if __name__ == "__main__":
    main()
