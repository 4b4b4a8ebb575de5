"""Every public call says what it takes and returns, and has an example that runs."""

import doctest
import inspect
import re

import mixdist
import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::mixdist.TableWarning")
# These are made by other calls, not by their users.
RESULTS = (mixdist.KChoice, mixdist.NeighborIndex)


def public_calls(module=mixdist):
    for member in (getattr(module, name) for name in module.__all__):
        if inspect.ismodule(member):
            yield from public_calls(member)
        elif inspect.isfunction(member):
            yield member
        elif inspect.isclass(member) and not issubclass(member, Exception):
            yield member
            methods = inspect.getmembers(member, inspect.isfunction)
            yield from (method for name, method in methods if not name.startswith("_"))


CALLS = pytest.mark.parametrize(
    "call", dict.fromkeys(public_calls()), ids=lambda call: call.__qualname__
)


@CALLS
def test_a_call_describes_its_parameters_and_its_result(call):
    text, signature = inspect.getdoc(call), inspect.signature(call)
    sections = dict(re.findall(r"^(\w+)\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", text, re.S | re.M))
    heads = re.findall(r"^(\S[^:\n]*)", sections.get("Parameters", ""), re.M)
    if call not in RESULTS:
        assert set(re.findall(r"\w+", " ".join(heads))) == set(signature.parameters) - {"self"}
    if not inspect.isclass(call) and signature.return_annotation not in ("None", None):
        assert "Returns" in sections


@CALLS
def test_the_example_of_a_call_runs(call, tmp_path, monkeypatch):
    from matplotlib import pyplot

    monkeypatch.chdir(tmp_path)
    names = {"np": np, "pd": pd, "mixdist": mixdist}
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(call), names, "example", None, 0)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    failed, attempted = runner.run(example)
    pyplot.close("all")
    assert attempted > 0 and failed == 0
