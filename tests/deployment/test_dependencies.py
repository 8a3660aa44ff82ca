import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from tests.test_layers import package_files

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def imported_packages():
    for path in package_files():
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_every_imported_package_is_declared():
    requirements = PROJECT["project"]["dependencies"] + PROJECT["project"]["optional-dependencies"]["dask"]
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}
    outside = set(imported_packages()) - sys.stdlib_module_names - {"macau_explorer"}
    providers = packages_distributions()
    assert {providers[name][0].lower().replace("_", "-") for name in outside} - declared == set()
