"""What an import is given: files by role, and the user's corrections."""

from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from macau_explorer.engine import library

RESPONSE = "response"
COMBINATIONS = "combinations"
TARGETS = "targets"
DRUGS = "drugs"
LINES = "lines"
EXPERIMENTS = "experiments"
PATHWAYS = "pathways"
EXPRESSION = "expression"
WEIGHTS = "weights"
# Further feature tables have the role prefix + kind.
DRUG_FEATURES = "drug:"
LINE_FEATURES = "line:"
KIND = "[A-Za-z0-9][A-Za-z0-9_-]{0,39}"
# Exports of simulated screens have names that start so, and stay marked when they are imported again.
SIMULATED_PREFIX = "simulated-"
# In place of a sheet's name, which cannot have an asterisk.
ALL_SHEETS = "*"

SummaryMeasure = Literal[
    "ln_ic50_um", "log10_ic50_um", "ic50_um", "ic50_nm", "ic50_m", "log10_ic50_m", "pic50", "auc", "aac"
]
WellMeasure = Literal["viability_percent", "viability_fraction", "inhibition_percent", "signal"]
Text = Annotated[str, Field(max_length=300)]


def shelf_for(roles: Container[str]) -> library.Shelf[Any]:
    """The shelf for an import of files in these roles. With no screen among them, they are samples to score."""
    if RESPONSE in roles:
        return library.DATASETS
    return library.COMBINATIONS if COMBINATIONS in roles else library.SAMPLES


@dataclass(frozen=True)
class Source:
    """A file, and the name that its owner knows it by. One made of a DataFrame has no layout to guess."""

    path: Path
    name: str
    from_frame: bool = False


class Options(BaseModel):
    """Whatever is left unset is worked out from the files, or asked for.

    overrule      whether the measure holds even where the file says, or looks, otherwise
    rows          file role -> what its rows are, such as "drugs" or "lines"
    columns       file role -> column role -> header; "" says that there is no such column
    sheets        file role -> the sheet of a workbook, or ALL_SHEETS
    ignore        headers of columns to pass over
    where         header -> the value that marks the rows to use
    missing       texts that mean that a value is missing, beside the usual ones
    replicates    whether columns such as A_1 and A_2 are replicates of A
    synergy       which scores of a combination screen are the more synergistic
    known_targets whether drugs with no target take the atlas's; by default, those that no file lists
    line_matches  a line of the screen -> the id or name that it stands for; "" leaves it out
    drug_matches  likewise for drugs
    gdsc          whether to look the lines up in GDSC; by default, only if their scores are needed
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    measure: SummaryMeasure | WellMeasure | None = None
    rows: dict[Text, Text] = Field({}, max_length=50)
    columns: dict[Text, dict[Text, Text]] = Field({}, max_length=50)
    sheets: dict[Text, Text] = Field({}, max_length=50)
    ignore: tuple[Text, ...] = Field((), max_length=1000)
    overrule: bool = False
    where: dict[Text, Text] = Field({}, max_length=50)
    missing: tuple[Text, ...] = Field((), max_length=1000)
    replicates: bool | None = None
    synergy: Literal["higher", "lower"] | None = None
    known_targets: bool | None = None
    decimal: Literal["point", "comma"] | None = None
    line_matches: dict[Text, Text] = Field({}, max_length=5000)
    drug_matches: dict[Text, Text] = Field({}, max_length=5000)
    gdsc: bool | None = None
    model: Literal["11", "14", "14-mouse"] = "11"
    scale: Literal["log", "linear", "counts"] | None = None
    min_coverage: float = Field(0.2, ge=0, le=1)
    keep_expression: bool = False
