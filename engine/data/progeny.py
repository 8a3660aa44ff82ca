"""PROGENy: pathway activity from the expression of the genes that respond to each pathway.

    score[sample, pathway] = z(sum over genes of log expression[sample, gene] x weight[gene, pathway])

where z standardises each pathway across the samples. Higher means more active than in the other samples.
"""

import pandas as pd

from macau_explorer.engine.data import downloads
from macau_explorer.engine.data.names import key

PATHWAY_NAMES = [
    "EGFR",
    "Hypoxia",
    "JAK-STAT",
    "MAPK",
    "NFkB",
    "PI3K",
    "TGFb",
    "TNFa",
    "Trail",
    "VEGF",
    "p53",
]
# The later model was fitted anew: it is not the first with three more pathways.
MODELS = {
    "11": "PROGENy's 11-pathway model of 2018",
    "14": "PROGENy's 14-pathway model",
    "14-mouse": "PROGENy's 14-pathway model for mouse",
}
_GENES_PER_PATHWAY = 100
_USUAL_NAMES = {key(name): name for name in (*PATHWAY_NAMES, "Androgen", "Estrogen", "WNT")}


def weights(model: str) -> pd.DataFrame:
    """Genes x pathways, for one of MODELS."""
    if model == "11":
        table = downloads.PROGENY_11.read_r()["model"].to_pandas()
    elif model == "14":
        table = downloads.PROGENY_14.read_r()["human_model"]
    else:
        table = _most_significant(downloads.PROGENY_14_MOUSE.read_r()["model_mouse_full"])
    genes, pathways = ([str(name) for name in axis] for axis in table.axes)
    return with_usual_names(pd.DataFrame(table.to_numpy(float), index=genes, columns=pathways))


def score(expression: pd.DataFrame, gene_weights: pd.DataFrame) -> pd.DataFrame:
    """Samples x pathways from samples x genes. A gap counts as the gene's mean; a constant pathway is NaN."""
    genes = expression.columns.intersection(gene_weights.index).sort_values()
    ordered = expression[genes].sort_index()
    raw = (ordered - ordered.mean()).fillna(0.0) @ gene_weights.loc[genes]
    spread = raw.std()
    return ((raw - raw.mean()) / spread.where(spread > 1e-9)).loc[expression.index]


def with_usual_names(table: pd.DataFrame) -> pd.DataFrame:
    """The table with its columns spelt as everywhere else here: JAK.STAT and jak_stat become JAK-STAT."""
    usual = pd.Index([_USUAL_NAMES.get(key(name), name) for name in table.columns])
    return table.set_axis(usual.where(~usual.duplicated(keep=False), table.columns), axis=1)


def _most_significant(full: pd.DataFrame) -> pd.DataFrame:
    """Genes x pathways from a row for each pair, chosen as the R package's getModel does, ties and all."""
    chosen = full[full.groupby("pathway")["p.value"].rank(method="min") <= _GENES_PER_PATHWAY]
    return chosen.pivot_table(index="gene", columns="pathway", values="weight", fill_value=0.0)
