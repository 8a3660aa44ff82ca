"""Pathway scores from a table of gene expression, of which only the model's genes are kept in memory."""

import functools
import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from macau_explorer.engine.data import progeny
from macau_explorer.engine.data.names import key
from macau_explorer.engine.errors import Option, OptionError, UserError
from macau_explorer.engine.importing import cells, genes, limits, repeats, rosters
from macau_explorer.engine.importing.features import FeatureTable, one_row_each
from macau_explorer.engine.importing.genes import GeneFinder
from macau_explorer.engine.importing.options import EXPRESSION, WEIGHTS
from macau_explorer.engine.importing.report import Coverage, Report
from macau_explorer.engine.importing.rosters import LINE
from macau_explorer.engine.importing.sheet import Inputs, Sheet
from macau_explorer.engine.text import some

FEWEST_SAMPLES = 3
_STATISTICS = "logFC log2FC log2FoldChange avg_log2FC padj adj.P.Val p_val_adj pvalue FDR baseMean lfcSE"
# What tables of expression say about a gene in numbers, and summaries over the samples.
_ANNOTATION = re.compile(
    r"(gene|transcript|tx|exon|exonic|effective|eff|merged|feature)*(length|len|size|width|start|end|stop|strand)(bp|kb)?"
    r"|(start|end)pos(ition)?|chr(om(osome)?)?(name)?|(percent(age)?)?(gene)?gc(content|percent)?"
    r"|(entrez|ncbi|hgnc|tax)(gene)?(id)?|(row)?(mean|average|avg|median|total|sum|sd|var(iance)?)(expr(ession)?)?"
)
_GENES_TO_JUDGE_SAMPLES = 100
# On a log2 scale this would be a billion reads.
_HIGHEST_LOG = 30
_GENES_TO_JUDGE_GAPS = 30
_SCALES = {
    "log": "Expression is taken to be on a log scale already.",
    "linear": "Expression is taken to be linear, as TPM is, and transformed to log2(x + 1).",
    "counts": "Expression is taken to be raw counts: divided by each sample's size factor (the median of "
    "ratios over the model's genes), and transformed to log2(x + 1).",
}


def score_expression(inputs: Inputs) -> tuple[FeatureTable, pd.DataFrame | None]:
    """Samples x pathways, z-scored across the file's samples; and samples x genes, if they are to be kept."""
    options, report = inputs.options, inputs.report
    own_weights = WEIGHTS in inputs.files
    weights = _read_weights(inputs) if own_weights else progeny.weights(options.model)
    sheet = Sheet(inputs, EXPRESSION)
    if statistics := sheet.find(_STATISTICS):
        raise UserError(
            f"{sheet.name} looks like a table of differential expression, with the columns "
            f"{some(sheet.header[position] for position in statistics)}. Scoring needs each sample's own expression."
        )
    human = genes.species(weights.index) != "mouse"
    # The tables of aliases are downloads, which one's own weights can do without if they fit exactly.
    attempts = [False, True] if own_weights and human else [human]
    for aliases in attempts:
        values, notes = _read_model_genes(sheet, weights, GeneFinder(weights.index, aliases=aliases))
        if set(values.columns) >= set(weights.index):
            break
    if _is_long(sheet):
        sheet.note_unread()
    else:
        sheet.note_unused()
        values, notes = _without_strangers(values, notes, report)
    ids, roster = rosters.enrol_axis(values.index, notes, LINE)
    values = values.set_axis(pd.Index(ids.array))
    if values.empty or values.isna().all(axis=None):
        raise UserError(
            f"{sheet.name} has values for none of the model's genes, such as {some(weights.index)}."
        )

    scale = options.scale or _guess_scale(values.to_numpy())
    report.say("Pathways", f"scale {scale}", _SCALES[scale], warning=scale != "log")
    sizes = _size_factors(values) if scale == "counts" else np.ones(len(values))
    logs = _tidy(_to_logs(values, scale, sizes, sheet.name), report)
    if len(logs) < FEWEST_SAMPLES:
        samples = "a single sample" if len(logs) == 1 else f"{len(logs)} samples"
        raise UserError(
            f"{sheet.name} has {samples}. Scores compare "
            f"samples with one another, so at least {FEWEST_SAMPLES} are needed, and more are better."
        )
    scores = progeny.score(logs, weights[_covered(logs, weights, inputs)])
    constant = scores.columns[scores.isna().all()]
    report.tally(
        "Pathways", "constant pathways", "The same in every sample, so left out", constant, warning=True
    )
    if len(constant) == scores.shape[1]:
        raise UserError(f"Every sample in {sheet.name} has the same expression.")
    model = f"the weights in {inputs.files[WEIGHTS].name}" if own_weights else progeny.MODELS[options.model]
    report.say(
        "Pathways",
        "scaled against",
        f"Scored with {model}, and z-scored across the {len(scores):,} samples of {sheet.name}.",
    )

    transcriptome = None
    if options.keep_expression:
        everything, names = _read(sheet, None, np.float32)
        everything = everything.set_axis(pd.Index(rosters.enrol_axis(everything.index, names, LINE)[0].array))
        everything = everything[everything.index.isin(values.index)]
        transcriptome = _averaged(_to_logs(everything, scale, sizes, sheet.name))
    scored = FeatureTable(sheet.name, scores.drop(columns=constant), {i: roster[i] for i in scores.index})
    return scored, transcriptome


def _read_weights(inputs: Inputs) -> pd.DataFrame:
    sheet = Sheet(inputs, WEIGHTS)
    if sheet.has("pathway") and sheet.has("weight"):
        if not sheet.has("gene", "gene_id"):
            if not (found := sheet.find("target")):
                raise sheet.lacks("gene", "the genes")
            sheet.assign("gene", found[0])
        notes, values = sheet.records([sheet.roles["weight"]])
        pairs = pd.MultiIndex.from_arrays(
            [notes["gene" if sheet.has("gene") else "gene_id"], notes["pathway"]]
        )
        limits.check_filled(len(pairs), pairs.levshape[0], pairs.levshape[1], "genes", "pathways")
        weights = pd.Series(values[:, 0], pairs).groupby(level=[0, 1]).mean().unstack()
    else:
        weights, _ = sheet.matrix()
        rows, columns = weights.shape
        hint = True if sheet.has("gene") else None
        upright = sheet.rows_are("genes", "pathways", as_rows=rows, as_columns=columns, hint=hint)
        weights = one_row_each(weights if upright else weights.T, sheet.name)
    weights = progeny.with_usual_names(weights.fillna(0.0).rename_axis(index=None, columns=None))
    if not weights.to_numpy().any():
        raise UserError(f"{sheet.name} has no weight other than 0.")
    return weights.loc[weights.any(axis=1), weights.any()]


def _read_model_genes(
    sheet: Sheet, weights: pd.DataFrame, finder: GeneFinder
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    if _is_long(sheet):
        sheet.reading.layout = "Long table"
        _check_species(sheet, [cells.label(row[sheet.row_names()]) for row in sheet.table.sample], weights)
        return _read(sheet, finder, np.float64)
    down = [cells.label(row[sheet.row_names()]) for row in sheet.table.sample]
    across = list(sheet.headings().values())
    # A few labels may look like genes by chance.
    as_rows, as_columns = (
        share if share > 0.2 else 0 for share in map(finder.share_of_genes, (down, across))
    )
    # The hint decides where nothing is recognised, as with Entrez ids. Over 5,000 columns must be genes.
    hint = sheet.has("gene", "gene_id") or not (sheet.has(*LINE.roles) or len(across) > 5000)
    in_rows = sheet.rows_are("genes", "samples", as_rows=as_rows, as_columns=as_columns, hint=hint)
    _check_species(sheet, down if in_rows else across, weights)
    if in_rows:
        annotations = (
            position for position, name in sheet.headings().items() if _ANNOTATION.fullmatch(key(name))
        )
        sheet.set_aside(annotations, "about the genes, and no samples")
    return _read(sheet, finder, np.float64)


def _is_long(sheet: Sheet) -> bool:
    return sheet.has("gene", "gene_id") and sheet.has(*LINE.roles)


def _check_species(sheet: Sheet, given: list[str], weights: pd.DataFrame) -> None:
    found, expected = genes.species(given), genes.species(weights.index)
    if found and expected and found != expected:
        raise OptionError(
            f"The genes in {sheet.name} ({some(filter(None, given), 3)}) look like {found} "
            f"genes, and the model is for {expected} ones. Choose a {found} model",
            Option("model"),
            ".",
        )


def _without_strangers(
    values: pd.DataFrame, notes: pd.DataFrame | None, report: Report
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Genes that are strong in one sample are strong in all. A column that departs from that is no sample."""
    if values.shape[1] < _GENES_TO_JUDGE_SAMPLES or len(values) <= FEWEST_SAMPLES:
        return values, notes
    ranks = values.rank(axis=1, pct=True).fillna(0.5).to_numpy() - 0.5
    typical = np.median(ranks, axis=0)
    agreement = ranks @ typical / np.maximum(np.linalg.norm(ranks, axis=1) * np.linalg.norm(typical), 1e-12)
    complete = values.notna().mean(axis=1).to_numpy() >= 0.5
    strange = complete & (agreement < 0.25) & (np.median(agreement) > 0.8)
    text = "Unrelated to the expression of all other samples, so not taken as samples"
    report.tally("Pathways", "not samples", text, values.index[strange], warning=True)
    return values[~strange], None if notes is None else notes[~strange]


def _read_long(sheet: Sheet, gene: Callable[[str], str | None]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table with a row for each gene and sample, as samples x genes and the samples' names."""
    if not sheet.has("value"):
        numeric = [p for p in sheet.spare(numeric=True) if not _ANNOTATION.fullmatch(key(sheet.header[p]))]
        if len(numeric) != 1:
            raise sheet.lacks("value", "the expression")
        sheet.assign("value", numeric[0])
    role = "gene" if sheet.has("gene") else "gene_id"
    named = functools.cache(lambda cell: gene(cells.label(cell)))
    notes, values = sheet.records([sheet.roles["value"]], lambda row: named(row[sheet.roles[role]]))
    ids, _ = rosters.enrol(notes, LINE)
    sheet.require_names(ids != "", values)
    keys = pd.DataFrame({"sample": ids, "gene": notes[role]})
    repeats.check_repeats(sheet, keys, sheet.unread())
    # A gene that repeats gets a column for each time, to be averaged once it is on the log scale.
    keys["repeat"] = keys.groupby(["sample", "gene"]).cumcount()
    width = len(keys[["gene", "repeat"]].drop_duplicates())
    limits.check_filled(len(keys), ids.nunique(), width, "samples", "genes")
    table = keys.assign(value=values[:, 0]).pivot(index="sample", columns=["gene", "repeat"], values="value")
    names = notes.set_axis(ids.array).filter(LINE.roles).groupby(level=0).first().loc[table.index]
    return table.droplevel("repeat", axis=1).rename_axis(index=None, columns=None), names.reset_index(
        drop=True
    )


def _read(sheet: Sheet, finder: GeneFinder | None, dtype: type) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Samples x genes, either of which may repeat: the genes that `finder` knows, or all that have a name."""
    gene = finder.find if finder else genes.bare
    notes: pd.DataFrame | None
    if _is_long(sheet):
        values, notes = _read_long(sheet, gene)
    elif sheet.reading.rows == "genes":
        values, notes = sheet.matrix(keep_row=gene, dtype=dtype)[0].T, None
    else:
        values, notes = sheet.matrix(keep_column=gene, dtype=dtype)
    return values.set_axis(pd.Index(list(map(gene, values.columns)), dtype=str), axis=1), notes


def _guess_scale(values: np.ndarray) -> str:
    known = values[~np.isnan(values)]
    if known.min() < 0 or np.quantile(known, 0.99) <= _HIGHEST_LOG:
        return "log"
    # Counts that were estimated, as RSEM's are, have some fractions among them.
    positive = known[known > 0]
    return "counts" if np.mean(positive == positive.round()) > 0.5 else "linear"


def _size_factors(counts: pd.DataFrame) -> np.ndarray:
    logs = np.log(counts.where(counts > 0))
    everywhere = logs.loc[:, logs.notna().mean() >= 0.9]
    return np.asarray(np.exp((everywhere - everywhere.mean()).median(axis=1).fillna(0.0)))


def _to_logs(values: pd.DataFrame, scale: str, sizes: np.ndarray, file: str) -> pd.DataFrame:
    if scale == "log":
        return values
    numbers = values.to_numpy()
    if (numbers < 0).any():
        raise UserError(f"{file} has negative values, so it is on a log scale already, not {scale}.")
    logs = numbers / sizes[:, None].astype(numbers.dtype)
    logs += 1
    return pd.DataFrame(np.log2(logs, out=logs), values.index, values.columns, copy=False)


def _tidy(logs: pd.DataFrame, report: Report) -> pd.DataFrame:
    for labels, code, what in (
        (logs.columns, "repeated genes", "Genes"),
        (logs.index, "repeated samples", "Samples"),
    ):
        text = f"{what} that are listed more than once, averaged on the log scale"
        report.tally("Pathways", code, text, labels[labels.duplicated()])
    logs = _averaged(logs).dropna(axis=1, how="all")
    sparse = logs.notna().mean(axis=1) < 0.5
    text = "Samples that lack most of the genes which others have, so left out"
    report.tally("Pathways", "empty samples", text, logs.index[sparse], warning=True)
    logs = logs[~sparse].dropna(axis=1, how="all")
    gaps = logs.isna()
    # Some files leave out what was too weak to detect. The gene's mean would then be far too high.
    undetected = (
        gaps.any().sum() >= _GENES_TO_JUDGE_GAPS and _rank_correlation(gaps.mean(), logs.mean()) < -0.3
    )
    taken = (
        "mostly of weak genes, so taken as half the lowest level"
        if undetected
        else "taken as the gene's mean"
    )
    report.tally(
        "Pathways", "missing expression", f"Missing expression values, {taken}", int(gaps.sum(axis=None))
    )
    return logs.fillna(logs.min(axis=None) - 1) if undetected else logs


def _rank_correlation(one: pd.Series, other: pd.Series) -> float:
    return float(one.rank().corr(other.rank())) if min(one.nunique(), other.nunique()) > 1 else 0.0


def _averaged(logs: pd.DataFrame) -> pd.DataFrame:
    if not logs.index.is_unique:
        logs = logs.groupby(level=0).mean()
    return logs if logs.columns.is_unique else logs.T.groupby(level=0).mean().T


def _covered(logs: pd.DataFrame, weights: pd.DataFrame, inputs: Inputs) -> list[str]:
    """The pathways that have enough of their genes."""
    report, floor, members = inputs.report, inputs.options.min_coverage, weights != 0
    for pathway, total in members.sum().items():
        found = int(members.loc[logs.columns, pathway].sum())
        kept = found > 0 and found / total >= floor
        report.coverage.append(Coverage(pathway=pathway, found=found, genes=total, kept=kept))
    lost = [entry.pathway for entry in report.coverage if not entry.kept]
    report.tally(
        "Pathways", "low coverage", f"With under {floor:.0%} of their genes, so left out", lost, warning=True
    )
    if len(lost) == len(report.coverage):
        raise UserError(
            f"No pathway has {floor:.0%} of its genes in {inputs.files[EXPRESSION].name}, which has "
            f"{logs.shape[1]:,} of the model's {len(weights):,}. Scoring needs genome-wide expression."
        )
    return [entry.pathway for entry in report.coverage if entry.kept]
