"""What a model says about itself: which lines it fits, how it encodes them, and how it is described."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from macau_explorer.engine.data.dataset import Dataset
from macau_explorer.engine.fitting.layers import EffectName, Layer


@dataclass(frozen=True, eq=False)
class LineEncoding:
    """encode   raw line features, tissues and strata -> the sampler's features, for new lines too
    layers   the matrices of weights that are reported, each with its readout
    blocks   for each of the sampler's features, the block whose shrinkage it shares
    damping  what the features were multiplied by because they are many
    """

    encode: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    layers: dict[Layer, np.ndarray | None]
    blocks: np.ndarray | None = None
    damping: float = 1


@dataclass(frozen=True)
class Model(ABC):
    name: ClassVar[str]
    label: ClassVar[str]
    # Whether one fit reports every tissue. It then takes whole tissues only, and their errors are correlated.
    fits_tissues_together: ClassVar[bool]
    # Whether the latent dimensions have independent priors, in place of the papers' Wishart step.
    independent_dimensions: ClassVar[bool]
    # How long a sweep takes, relative to the papers' model on the same lines.
    cost: ClassVar[float]

    # For a paper's methods section: how it departs from Yang et al. (2018), and how it is tested.
    methods: ClassVar[str]
    test_methods: ClassVar[str] = (
        "Any permutation run made {refits} refits with whole lines' profiles shuffled within subtype, and pooled its "
        "null over standardised cells. A weight took the larger of that p-value and the evidence test's, or 1 if "
        "their signs disagreed, with Benjamini-Hochberg correction."
    )
    # For pages: how to read a comparison of tissues.
    tissues_note: ClassVar[str]

    def __str__(self) -> str:
        return self.name

    @abstractmethod
    def fitted_tissues(self, tissue: str, merge: Collection[str], mutation: str) -> list[str]:
        """The tissues of the fit that answers for this cohort, in one order."""

    @abstractmethod
    def all_lines(self, dataset: Dataset, lines: pd.Index) -> pd.Index:
        """Which of these lines the cohort `all` has."""

    @abstractmethod
    def all_label(self, dataset: Dataset) -> str:
        """What the cohort `all` is called."""

    @abstractmethod
    def check(self, dataset: Dataset, tissue: str) -> None:
        """Refuse, with the reason, a tissue or a data set that it cannot fit."""

    @abstractmethod
    def identity(self, dataset: Dataset) -> dict[str, Any]:
        """What its numbers depend on, beyond the data's fingerprint and the options."""

    @abstractmethod
    def encoding(
        self, values: np.ndarray, tissues: np.ndarray, strata: np.ndarray, *, minor: Collection[str]
    ) -> LineEncoding:
        """Learnt from lines x features, centred within strata. The `minor` tissues get no weights of their own."""

    @abstractmethod
    def effects(self, tissue: str) -> tuple[EffectName, ...]:
        """Those that it reports for a tissue, or for `all`."""

    @abstractmethod
    def part(self, tissue: str) -> str:
        """The name of a tissue's part of a result, or "" if the result is about that tissue alone."""

    @abstractmethod
    def note(self, tissue: str) -> str:
        """What a reader of this tissue's weights should know."""
