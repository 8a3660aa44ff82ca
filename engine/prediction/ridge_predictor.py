"""The kernel ridge's predictions for one cohort. The model behind them has learnt from the whole data set."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from macau_explorer.engine.data import target_lists
from macau_explorer.engine.data.names import target_key
from macau_explorer.engine.fitting import everything
from macau_explorer.engine.fitting.cohort import Cohort, select_lines
from macau_explorer.engine.fitting.ridge.model import Estimate, KernelRidge
from macau_explorer.engine.fitting.ridge.task import RidgeTask
from macau_explorer.engine.fitting.spec import FitSpec
from macau_explorer.engine.jobs import store
from macau_explorer.engine.prediction.predictor import (
    Predictor,
    check_targets,
    drug_hitting,
    estimates,
    lowest,
)

# No screen, tissue or compound has this name.
_UNKNOWN = "\n"


@dataclass(frozen=True, eq=False)
class RidgePredictor(Predictor):
    model: KernelRidge

    @classmethod
    def read(cls, spec: FitSpec) -> "RidgePredictor":
        """Raises store.Pending."""
        (stored,), whole = store.require(RidgeTask.of(spec)), everything.select_whole(spec)
        own = pd.Index(stored["lines"]).isin(select_lines(spec))
        arrays = {name: stored[name][..., own] for name in ("mean", "sd", "lines")}
        labels = {"drugs": stored["drugs"], "features": whole.line_features.columns.to_numpy(str)}
        return cls(spec, arrays | labels, _restored(whole, RidgeTask.of(spec)))

    def for_new_drug(self, targets: Sequence[str]) -> pd.DataFrame:
        whole = self.model.training
        if everything.lender_of(self.spec):
            check_targets(self.spec, targets)
            # The atlas has mended some targets' names, and spelt out their families.
            meant = target_lists.as_matrix({"": targets}).columns.map(target_key)
            features = whole.drug_features.columns.map(target_key).isin(meant)[None].astype(float)
        else:
            features = drug_hitting(self.spec, whole.drug_features, targets)
        own_screen = "" if whole.screens is None else whole.screens.iloc[0]
        screen = _UNKNOWN if self.spec.data().is_pool else own_screen
        mean, sd = self.model.new_drugs(
            self.model.drug_rows(features, np.array([screen]), np.array([_UNKNOWN]))
        )
        columns = whole.response.columns.get_indexer(self.lines)
        return estimates(mean[0, columns], sd[0, columns], self.lines)

    def for_samples(self, scores: pd.DataFrame, count: int | None = None) -> pd.DataFrame:
        completed, pathways = self.completed(scores), self.arrays["features"]
        mean, sd = self._for_scores(completed.scores[pathways].to_numpy())
        if len(completed.absent):
            steps = (completed.absent.to_numpy()[:, None] == pathways).astype(float)
            slopes = (self._for_scores(steps).mean - self._for_scores(-steps).mean) / 2
            unknown = np.einsum("da,ab,db->d", slopes, completed.unexplained.to_numpy(), slopes)
            sd = np.sqrt(sd**2 + unknown[:, None])
        relative = mean.T - self.typical().to_numpy()
        samples, drugs = lowest(relative, min(count or relative.size, relative.size))
        index = pd.MultiIndex([scores.index, self.drugs], [samples, drugs], names=["sample", "drug"])
        table = estimates(mean[drugs, samples], sd[drugs, samples], index)
        return table.assign(relative=relative[samples, drugs])

    def _for_scores(self, z_scores: np.ndarray) -> Estimate:
        """Samples have the cohort's tissue, if it has just one."""
        whole = self.model.training
        features, tissues = whole.line_features.loc[self.lines], whole.tissues[self.lines].unique()
        raw = z_scores * features.std().to_numpy() + features.mean().to_numpy()
        tissue = tissues[0] if len(tissues) == 1 else _UNKNOWN
        return self.model.new_lines(self.model.line_rows(raw, np.full(len(raw), tissue), {}))


@functools.lru_cache(maxsize=2)
def _restored(whole: Cohort, task: RidgeTask) -> KernelRidge:
    return KernelRidge(whole, dict(store.require(task)[0]))
