"""The names that columns go by, and the public files that are known by theirs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from macau_explorer.engine.data.names import key
from macau_explorer.engine.importing.options import (
    COMBINATIONS,
    DRUGS,
    EXPERIMENTS,
    EXPRESSION,
    LINES,
    RESPONSE,
    TARGETS,
    WEIGHTS,
)

Aliases = Mapping[str, str]

# Column role -> its headers, the preferred first. Case, spaces and punctuation do not count.
_DRUG = {
    "drug_id": "drug_id compound_id cpd_id broad_id master_cpd_id pubchem_id pubchem_cid",
    "drug": "drug drugs drug_name compound compounds compound_name cpd_name treatment inhibitor agent",
}
_LINE = {
    "cosmic_id": "cosmic_id cosmic_identifier cosmic",
    "line_id": "line_id cell_line_id model_id depmap_id sample_id sanger_model_id master_ccl_id",
    "line": "line lines cell_line cell_lines cell_line_name line_name cell cell_name sample sample_name model "
    "model_name primary_cell_line_name ccl_name ccle_name ccle_cell_line_name stripped_cell_line_name organoid "
    "patient",
    "tissue": "tissue tissue_type tissue_name lineage cancer_type oncotree_lineage",
}
_TARGETS = "targets target drug_target drug_targets putative_target target_genes target_gene"
# Further columns of targets have this role with a number after it.
TARGETS_ROLE = "targets"
TARGET_HEADING = re.compile(
    r"(primary|secondary|second|third|other|additional|main|known|gene|protein|drug|putative|molecular|nominal)*"
    r"targets?(name|gene|symbol|protein)*s?(\d*|[a-e])"
)
_DRUG_LIST = {
    "drug_id": f"{_DRUG['drug_id']} id",
    "drug": f"{_DRUG['drug']} name challenge_name",
    "synonyms": "synonyms",
}
_EXPERIMENT = "experiment_id expt_id experiment"
_GENE = {
    "gene": "gene_symbols gene_symbol hugo_symbol hgnc_symbol symbol gene_name gene genes",
    "gene_id": "gene_id ensembl_gene_id ensembl_id ensembl entrez_gene_id entrez_id entrez",
}

ALIASES: Mapping[str, Aliases] = {
    RESPONSE: {
        **_DRUG,
        **_LINE,
        "targets": _TARGETS,
        "dose": "",
        "value": "",
        "unit": "unit units ic50_unit ic50_units value_unit standard_units",
    },
    COMBINATIONS: {
        "drug_a": "drug_a compound_a drug_1 compound_1 drug_row anchor_name",
        "drug_b": "drug_b compound_b drug_2 compound_2 drug_col library_name",
        "pair": "drug_combination combination combo drug_pair pair drugs treatment",
        **_LINE,
        "score": "score synergy synergy_score combo_score value combination_index",
    },
    TARGETS: {**_DRUG_LIST, "targets": f"{_TARGETS} target_official_symbol gene genes gene_symbol"},
    DRUGS: _DRUG_LIST,
    EXPERIMENTS: {"experiment": _EXPERIMENT, **_LINE},
    LINES: {
        **_LINE,
        "line_id": f"{_LINE['line_id']} id",
        "line": f"{_LINE['line']} name",
        "subtype": "subtype cancer_subtype",
        "fit_separately": "fit_separately",
    },
    EXPRESSION: {**_GENE, **_LINE, "value": ""},
    WEIGHTS: {**_GENE, "pathway": "pathway source", "weight": "weight"},
    "drug features": _DRUG_LIST,
    "line features": _LINE,
}


@dataclass(frozen=True)
class Layout:
    """A public file, known by the headers in `signature`.

    columns  column role -> header, where that overrides the aliases
    measure  what to read when the user names none
    values   measure -> header, where the header does not give the unit away
    only     the header and value that mark the rows to use
    heading  a pattern whose first group is the name inside a heading of a wide table
    lineages whether its tissues are broader than GDSC's
    """

    title: str
    files: tuple[str, ...] = ()
    signature: str = ""
    columns: Aliases = field(default_factory=dict)
    measure: str | None = None
    values: Aliases = field(default_factory=dict)
    only: tuple[str, str] | None = None
    heading: re.Pattern[str] | None = None
    lineages: bool = False


PLAIN = Layout("")
_LAYOUTS = (
    Layout("GDSC fitted dose response", (RESPONSE,), "NLME_CURVE_ID DRUG_ID LN_IC50", measure="ln_ic50_um"),
    Layout(
        "GDSC IC50 matrix",
        (RESPONSE,),
        "COSMIC_ID",
        measure="ln_ic50_um",
        heading=re.compile(r"Drug_(\d+)_IC50", re.IGNORECASE),
    ),
    Layout(
        "PRISM secondary screen",
        (RESPONSE,),
        "broad_id depmap_id screen_id auc name",
        columns={"drug": "name", "verified": "passed_str_profiling", "unverified_id": "row_name"},
        measure="auc",
        values={"ic50_um": "ic50"},
    ),
    Layout(
        "CCLE drug data",
        (RESPONSE,),
        "CCLE_Cell_Line_Name Primary_Cell_Line_Name Compound ActArea",
        columns={"other_name": "CCLE_Cell_Line_Name"},
        measure="ic50_um",
        values={"aac": "ActArea"},
    ),
    Layout(
        "CTRPv2 curves",
        (RESPONSE,),
        "experiment_id master_cpd_id area_under_curve",
        columns={"experiment": "experiment_id"},
        measure="auc",
    ),
    Layout("CTRPv2 experiments", (EXPERIMENTS,), "experiment_id master_ccl_id snp_fp_status"),
    Layout(
        "CTRPv2 line list",
        (LINES,),
        "master_ccl_id ccl_name",
        columns={"tissue": "ccle_primary_site cancer_type"},
        lineages=True,
    ),
    Layout("GDSC compound list", (TARGETS, DRUGS), "DRUG_ID SCREENING_SITE DRUG_NAME"),
    Layout(
        "CTRPv2 compound list",
        (TARGETS, DRUGS),
        "master_cpd_id cpd_name gene_symbol_of_protein_target",
        columns={"targets": "gene_symbol_of_protein_target"},
    ),
    Layout(
        "GDSC cell line details",
        (LINES,),
        "Sample_Name COSMIC_identifier GDSC_Tissue_descriptor_1",
        columns={"tissue": "GDSC_Tissue_descriptor_1", "subtype": "GDSC_Tissue_descriptor_2"},
    ),
    Layout(
        "Cell Model Passports model list",
        (LINES,),
        "model_id model_name BROAD_ID CCLE_ID",
        columns={"other_id": "BROAD_ID", "other_name": "CCLE_ID"},
    ),
    Layout(
        "DepMap model list",
        (LINES,),
        "ModelID CellLineName OncotreeLineage",
        columns={
            "tissue": "OncotreeLineage",
            "disease": "OncotreePrimaryDisease",
            "disease_subtype": "OncotreeSubtype",
            "other_id": "SangerModelID",
            "other_name": "CCLEName",
        },
        lineages=True,
    ),
    Layout(
        "GDSC RMA expression",
        (EXPRESSION,),
        "GENE_SYMBOLS GENE_title",
        heading=re.compile(r"DATA\.(\d+)(\.\d+)?", re.IGNORECASE),
    ),
    Layout(
        "DepMap expression",
        (EXPRESSION,),
        "ModelID IsDefaultEntryForModel",
        only=("IsDefaultEntryForModel", "Yes"),
    ),
    Layout(
        "featureCounts",
        (EXPRESSION,),
        "Geneid Chr Start End Length",
        columns={"other_chr": "Chr", "other_start": "Start", "other_end": "End", "other_length": "Length"},
    ),
    Layout("DREAM combinations", (COMBINATIONS,), "COMPOUND_A COMPOUND_B SYNERGY_SCORE QA", only=("QA", "1")),
    Layout(
        "DrugComb summary", (COMBINATIONS,), "drug_row drug_col synergy_zip", columns={"score": "synergy_zip"}
    ),
)
_HEADINGS = {
    key(name) for aliases in ALIASES.values() for names in aliases.values() for name in names.split()
}


def recognise(kind: str, header: list[str]) -> Layout:
    present = set(map(key, header))
    for layout in _LAYOUTS:
        if (
            kind in layout.files
            and present.issuperset(map(key, layout.signature.split()))
            and (layout.heading is None or any(map(layout.heading.fullmatch, header)))
        ):
            return layout
    return PLAIN


def is_heading(cell: str) -> bool:
    return key(cell) in _HEADINGS
