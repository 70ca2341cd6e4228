"""The rules by which tests/api holds a Python signature to the release."""

import pickle
import runpy

import pytest
from support import ROOT

import gpubaton as gb

pytestmark = pytest.mark.checkout


@pytest.fixture(scope="module")
def broken():
    return runpy.run_path(str(ROOT / "tests/api/hold.py"))["broken"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a", "a, b=None"),
        ("a", "a=1"),
        ("a, *, b=1", "a, c=2, *, d=None, b=1"),
        ("a, /", "b, /"),
        ("a", "a, *rest, **options"),
        ("*objects, **options", "*things, b=1, **more"),
    ],
)
def test_a_signature_may_grow(broken, old, new):
    assert broken([f"def m.f({old})"], [f"def m.f({new})", "def m.g()"]) == {}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("a", "b"),
        ("a, b", "b, a"),
        ("a, b=1", "a"),
        ("a", "a, b"),
        ("a", "a, *, b"),
        ("a=1", "a=2"),
        ("a=None", "a"),
        ("*, a=None", "*, a"),
        ("*, a=False", "*, a=True"),
        ("a=1", "b=1, a=1"),
        ("a", "*, a"),
        ("a", "a, /"),
        ("*rest", ""),
        ("*rest", "a=1, *rest"),
        ("**options", ""),
    ],
)
def test_a_changed_signature_is_named(broken, old, new):
    old, new = f"def m.f({old})", f"def m.f({new})"
    assert broken([old], [new]) == {old: [new]}


def test_any_other_line_must_stay(broken):
    old = ["def m.f()", "base m.E: ValueError", "constant m.N = 1"]
    new = ["def m.ff()", "base m.E: TypeError", "constant m.N = 2"]
    assert broken(old, old + new) == {}
    assert set(broken(old, new)) == set(old)


def test_the_pickle_that_a_released_process_sends_still_loads():
    arrive = pickle.loads(b"cgpubaton._parcel\n_arrive\n.")
    assert isinstance(arrive(b"", []), gb.Parcel)
