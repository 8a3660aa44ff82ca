"""The atlas: GDSC v17, GDSC2 and CTRPv2 as one pool."""

from collections.abc import Sequence
from dataclasses import replace

from macau_explorer.engine.data import gdsc, public_screens, target_lists
from macau_explorer.engine.data.dataset import TARGETS, Dataset
from macau_explorer.engine.data.pooling import pool

NAME, TITLE = "atlas", "Atlas"
# The titles of its screens, by name.
PARTS = {gdsc.NAME: "GDSC v17"} | {name: screen.title for name, screen in public_screens.SCREENS.items()}


def assemble(parts: Sequence[Dataset]) -> Dataset:
    """From those of PARTS that could be had, in that order."""
    pooled = pool([_corrected(part) if part.name == gdsc.NAME else part for part in parts]).dataset
    return replace(pooled, name=NAME, title=TITLE, tissues=gdsc.TISSUES)


def _corrected(published: Dataset) -> Dataset:
    targets = published.targets
    lists = {drug: targets.columns[hits > 0] for drug, hits in targets.iterrows()}
    return replace(
        published,
        title=PARTS[gdsc.NAME],
        lines=gdsc.with_corrected_tissues(published.lines),
        drug_features={TARGETS: target_lists.as_matrix(lists)},
    )
