import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
SHIPPED = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]


def imported_packages():
    for name in SHIPPED:
        for path in [ROOT / name] if name.endswith(".py") else (ROOT / name).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.Import):
                    yield from (alias.name.partition(".")[0] for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    yield node.module.partition(".")[0]


def test_every_imported_package_is_declared():
    requirements = PROJECT["project"]["dependencies"] + PROJECT["project"]["optional-dependencies"]["dask"]
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in requirements}
    outside = set(imported_packages()) - sys.stdlib_module_names - {Path(name).stem for name in SHIPPED}
    providers = packages_distributions()
    assert {providers[name][0].lower().replace("_", "-") for name in outside} - declared == set()
