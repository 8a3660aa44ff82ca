"""Imports run one way, inside the engine too."""

import ast
import graphlib
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "macau_explorer"
# Each may import only those before it.
ENGINE_LAYERS = [
    "jobs",
    "macau",
    "data",
    "curves",
    "library",
    "importing",
    "fitting",
    "reference",
    "evidence",
    "trust",
    "biomarkers",
    "prediction",
    "synergy",
]


def package_files():
    # rglob does not follow the package's links.
    return [*PACKAGE.glob("*.py"), *(path for part in PACKAGE.glob("*/") for path in part.rglob("*.py"))]


def imports():
    """For each of the package's modules, those of them that it imports, within functions too."""
    modules = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in package_files()
    }
    return {
        name: {
            whole if (whole := f"{node.module}.{alias.name}") in modules else node.module
            for node in ast.walk(ast.parse(path.read_text()))
            if isinstance(node, ast.ImportFrom) and node.module.startswith(PACKAGE.name)
            for alias in node.names
        }
        for name, path in modules.items()
    }


def layer(module):
    part = module.removeprefix("macau_explorer.engine.").partition(".")[0]
    return ENGINE_LAYERS.index(part) if part in ENGINE_LAYERS else None


def test_there_is_no_cycle():
    graph = {
        name: used
        for name, used in imports().items()
        if name.startswith(("macau_explorer.engine", "macau_explorer.components", "macau_explorer.pages"))
    }
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) > 150


def test_no_layer_of_the_engine_imports_a_later_one():
    upward = [
        (name, used)
        for name, all_used in imports().items()
        for used in all_used
        if None not in (layer(name), layer(used)) and layer(used) > layer(name)
    ]
    assert upward == []
