"""The stub that mypy checks our calls against describes the module that SWIG builds."""

import ast
import inspect
import runpy

import pytest
from support import ROOT

from gpubaton import _native

pytestmark = pytest.mark.checkout
PYTHON = ROOT / "bindings/python"
STUB = PYTHON / "gpubaton/_native.pyi"


def test_the_stub_is_up_to_date():
    generated = runpy.run_path(str(PYTHON / "generate_stub.py"))["stub"]()
    assert STUB.read_text() == generated, "run python bindings/python/generate_stub.py"


def declared(body):
    for node in body:
        if isinstance(node, ast.AnnAssign):
            yield node.target.id, node
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, node


def test_the_stub_has_the_modules_names():
    names = dict(declared(ast.parse(STUB.read_text()).body))
    built = {name for name in vars(_native) if name.lower().startswith("gpb_")}
    assert built <= names.keys()
    for name, node in names.items():
        assert name.startswith("_") or hasattr(_native, name), name
        for member, _ in declared(node.body) if isinstance(node, ast.ClassDef) else ():
            assert member == "__buffer__" or hasattr(getattr(_native, name), member), member


def test_each_function_takes_as_many_arguments_as_swig_gave_it():
    def counts(text):
        functions = (one for one in ast.parse(text).body if isinstance(one, ast.FunctionDef))
        return {
            one.name: len(one.args.posonlyargs + one.args.args)
            for one in functions
            if not one.name.startswith("_")
        }

    assert counts(STUB.read_text()) == counts(inspect.getsource(_native))
