"""What the golden tests pin: result ids, defaults, and numbers on the simulated demo.

python -m tests.golden.observe NAME...

That records these tables anew, or the `defaults`. Do so only for a new case or option, or for a method whose
`version` has risen. The recorded `ids` are those of format 1's release, and never change.
This file is the tests' one way into the product.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd

from macau_explorer.cli import commands
from macau_explorer.engine import library
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.importing.options import Options
from macau_explorer.engine.jobs import runner
from macau_explorer.engine.prediction.predictor import PredictionTask, Predictor
from macau_explorer.engine.synergy.stratification import StratifySpec
from macau_explorer.engine.tasks import parse_task

RECORDED = Path(__file__).with_name("recorded")
# Ids hash a screen's bytes, and the demo's last digits depend on the processor. So they use a stored screen.
_SCREEN = Path(__file__).parents[1] / "fixtures" / "format-1" / "datasets" / "tiny"
_SKIN = {"dataset": "tiny", "tissue": "skin"}
_JOINT = _SKIN | {"model": "joint"}
_UPLOAD = {"upload": "0" * 24, "files": {"response": {"id": "1" * 24, "name": "a.csv", "size": 1}}}
_KINDS = ("FitTask", "PermutationTask", "ValidationTask", "BaselineTask", "PredictionTask", "LiteratureTask")
REQUESTS = {
    **{kind: (kind, {"spec": _SKIN}) for kind in _KINDS},
    **{f"{kind}, joint": (kind, {"spec": _JOINT}) for kind in _KINDS[:3]},
    "ImportTask": ("ImportTask", _UPLOAD),
    "FitTask, pan-cancer": ("FitTask", {"spec": {"dataset": "tiny"}}),
    "FitTask, narrowed": (
        "FitTask",
        {"spec": _SKIN | {"merge": ["colon"], "mutation": "BRAF_mut", "wild_type": True}},
    ),
    "FitTask, other sampling": (
        "FitTask",
        {"spec": _SKIN | {"line_features": "mutations", "seed": 1, "chains": 16, "sweeps": 200}},
    ),
    "PermutationTask, published": (
        "PermutationTask",
        {"spec": _SKIN, "null": "published", "permutations": 200},
    ),
    "ValidationTask, entries": (
        "ValidationTask",
        {"spec": _SKIN, "setting": 3, "folds": 3, "repeats": 2, "holdout": 0.2, "controls": False},
    ),
}

_QUICK = "--chains 16 --sweeps 100"
_VALIDATE = "validate demo --folds 2 --sweeps 60"
COMMANDS = {
    "fit": "fit demo --tissue skin",
    "fit-pan-cancer": f"fit demo --tissue all {_QUICK}",
    "fit-narrowed": f"fit demo --tissue skin --merge colon --mutation BRAF_mut --wild-type {_QUICK}",
    "fit-mutations": f"fit demo --tissue skin --line-features mutations {_QUICK}",
    "test-lines": f"fit demo --tissue colon --permutations 32 {_QUICK}",
    "test-published": f"fit demo --tissue colon --permutations 32 --null published {_QUICK}",
    "test-joint": f"fit demo --tissue skin --model joint --permutations 16 {_QUICK}",
    "test-hastened": "fit demo --tissue skin --model joint --permutations 16 --chains 16",
    "test-joint-shared": f"fit demo --tissue all --model joint --permutations 16 {_QUICK}",
    **{f"validate-{setting}": f"{_VALIDATE} --tissue skin --setting {setting}" for setting in (1, 2, 3, 4)},
    "validate-pan-cancer": f"{_VALIDATE} --tissue all --setting 1 --no-baselines",
    "validate-joint": f"{_VALIDATE} --tissue skin --setting 1 --model joint",
    "validate-joint-all": f"{_VALIDATE} --tissue all --setting 1 --model joint --no-baselines",
    "validate-everything": f"{_VALIDATE} --tissue skin --setting 4 --model joint --line-features all --no-baselines",
    "synergy": "synergy demo --tissue skin",
    "stratify": "stratify demo --tissue skin --target BRAF --target EGFR --mechanism 1",
    "stratify-measured": "stratify demo --tissue skin --target BRAF --target EGFR --mechanism 2 "
    "--screen demo-combinations",
}
_PREDICTIONS = {
    "predict-line": lambda predictor: predictor.for_line(predictor.lines[0]),
    "predict-unmeasured": lambda predictor: predictor.unmeasured().sort_index().head(100),
    "predict-drug": lambda predictor: predictor.for_new_drug(["BRAF"]),
    "predict-samples": lambda predictor: predictor.for_samples(
        library.DATASETS.load("demo").pathways.head(2)
    ),
}
TABLES = [*COMMANDS, *_PREDICTIONS]


def task(name):
    shutil.copytree(_SCREEN, library.DATASETS.root / "tiny", dirs_exist_ok=True)
    kind, fields = REQUESTS[name]
    return parse_task({"kind": kind, "fields": fields})


def ids():
    return {name: {"result": task(name).id, "batches": task(name).batches_id} for name in REQUESTS}


def defaults():
    models = {FitSpec, StratifySpec, Options, *(type(task(name)) for name in REQUESTS)}
    found = {
        model.__name__: {
            name: field.get_default(call_default_factory=True)
            for name, field in model.model_fields.items()
            if not field.is_required()
        }
        for model in models
    }
    return json.loads(json.dumps(found, default=lambda value: getattr(value, "name", type(value).__name__)))


def write_table(name, path):
    if name in COMMANDS:
        commands([*COMMANDS[name].split(), "--out", str(path)], standalone_mode=False)
    else:
        spec = FitSpec(dataset="demo", tissue="skin", sweeps=100)
        runner.run(PredictionTask(spec=spec))
        _PREDICTIONS[name](Predictor.read(spec)).to_csv(path)


def _record(name):
    if name in TABLES:
        write_table(name, path := RECORDED / f"{name}.csv")
        pd.read_csv(path).to_csv(path, index=False, float_format="%.5g")
    else:
        values = {"ids": ids, "defaults": defaults}[name]()
        (RECORDED / f"{name}.json").write_text(json.dumps(values, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["MACAU_HOME"] = home
        for wanted in sys.argv[1:]:
            _record(wanted)
