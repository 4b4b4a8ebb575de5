"""No module reaches into another's private names. import-linter holds the imports' direction."""

import ast
from pathlib import Path

import mixdist

PACKAGE = Path(mixdist.__file__).parent
# Dask's, and the extension module.
FOREIGN = {"_meta", "_core"}
# What the package may ask of a `MixedMetric`, and users may not.
INTERNAL = {"_adopt", "_fitted", "_learn_axes", "_running", "_without_rows"}


def foreign_private_names(source):
    nodes = list(ast.walk(ast.parse(source)))
    own = {getattr(node, "name", None) for node in nodes if not isinstance(node, ast.alias)}
    own |= {node.id for node in nodes if isinstance(node, ast.Name) and type(node.ctx) is ast.Store}
    used = set()
    for node in nodes:
        if isinstance(node, ast.Attribute):
            (own if ast.unparse(node.value) in ("self", "cls", "super()") else used).add(node.attr)
        elif isinstance(node, ast.ImportFrom) and node.module and node.module != "__future__":
            used.update(alias.name for alias in node.names)
    return {name for name in used - own - FOREIGN - INTERNAL if name[0] == "_" and name[:2] != "__"}


def test_private_names_stay_in_their_module():
    assert foreign_private_names("from .a import _b\nc._d(self._e, c._e)") == {"_b", "_d"}
    found = {path: foreign_private_names(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}
    assert {path.name: names for path, names in found.items() if names} == {}
