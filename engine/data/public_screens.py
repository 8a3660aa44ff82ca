"""GDSC2 and CTRPv2, on those of GDSC's lines that have pathway scores."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from macau_explorer.engine.data import downloads, gdsc, target_lists
from macau_explorer.engine.data.compounds import compounds_of
from macau_explorer.engine.data.dataset import PATHWAYS, SMALLEST_COHORT, TARGETS, Dataset
from macau_explorer.engine.data.names import match_lines
from macau_explorer.engine.data.r_tables import read_data_frame

# Model-labelled, as is the next table. GDSC2 gives AGK2 the targets of GSK2801, and GSK2801 none.
_GDSC2_TARGETS = {"AGK2": "SIRT2", "AMG-319": "PI3Kdelta", "GSK2801": "BAZ2A, BAZ2B"}
# GDSC's name or id for CTRPv2's lines that spelling does not match. KMH2 is the lymphoma, not the thyroid line.
CTRP_LINE_NAMES = {
    "786O": "786-0",
    "CL34": "1290771",
    "EOL1": "EoL-1-cell",
    "H292": "NCI-H292",
    "JIMT1": "1298157",
    "KMH2": "KM-H2",
    "KMS11": "1659817",
    "KP2": "1298218",
    "MOLM16": "1330948",
    "NCIH322": "NCI-H322M",
    "NCIH3255": "H3255",
    "NCIH510": "NCI-H510A",
    "NIHOVCAR3": "OVCAR-3",
    "SNU1": "NCI-SNU-1",
    "SNU16": "NCI-SNU-16",
    "SNU5": "NCI-SNU-5",
    "SR786": "SR",
    "U251MG": "U251",
    "U266B1": "U-266",
    "UO31": "U031",
    "VMRCLCD": "713869",
    "WM793": "WM793B",
}


@dataclass(frozen=True)
class PublicScreen:
    """`read` takes GDSC's lines, and gives a table of drug, line and value, and one of name and targets by drug."""

    name: str
    title: str
    measure: str
    credit: str
    files: tuple[downloads.PublicFile, ...]
    read: Callable[[pd.DataFrame], tuple[pd.DataFrame, pd.DataFrame]]

    def convert(self, panel: gdsc.Panel) -> Dataset:
        """Repeated experiments are averaged."""
        observations, listed = self.read(panel.lines)
        scored = observations[observations.line.isin(panel.features[PATHWAYS].index)].dropna()
        response = (
            scored.groupby(["drug", "line"]).value.mean().unstack().rename_axis(index=None, columns=None)
        )
        listed = listed.loc[response.index]
        drugs = pd.DataFrame({"name": listed["name"], "synonyms": "", "compound": listed["name"]})
        lines = panel.lines.loc[response.columns]
        sizes = lines.tissue.value_counts()
        return Dataset.build(
            name=self.name,
            title=self.title,
            measure=self.measure,
            response=response,
            drugs=drugs.assign(compound=compounds_of(drugs, pd.Series(self.title, drugs.index))),
            lines=lines,
            drug_features={TARGETS: target_lists.as_matrix(listed.targets.to_dict())},
            line_features={
                kind: table[table.index.isin(lines.index)] for kind, table in panel.features.items()
            },
            tissues=[tissue for tissue in gdsc.TISSUES if sizes.get(tissue, 0) >= SMALLEST_COHORT],
            own_subtypes=panel.subtypes,
        )


def _read_gdsc2(_lines: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    columns = {
        "DRUG_ID": "drug",
        "COSMIC_ID": "line",
        "LN_IC50": "value",
        "DRUG_NAME": "name",
        "PUTATIVE_TARGET": "targets",
    }
    rows = read_data_frame(downloads.GDSC2_RESPONSE.fetch(), list(columns)).rename(columns=columns).dropna()
    rows[["drug", "line"]] = rows[["drug", "line"]].astype(int).astype(str)
    drugs = rows.groupby("drug")[["name", "targets"]].first()
    names = drugs["name"].str.strip()
    targets = names.map(_GDSC2_TARGETS).fillna(drugs.targets).str.strip().str.split(r"\s*,\s*")
    return rows[["drug", "line", "value"]], pd.DataFrame({"name": names, "targets": targets})


def _read_ctrpv2(lines: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    # Everything is fetched before anything is read, so that a missing file costs no time.
    first, second, experiments, cells, compounds = (
        pd.read_csv(path, dtype=str) for path in [file.fetch() for file in _CTRP_FILES]
    )
    names = cells.set_index("master_ccl_id").ccl_name.replace(CTRP_LINE_NAMES)
    line_ids = names.map(match_lines(names, lines).matched)
    # An experiment is listed once for each day on which it ran.
    line_of = experiments.drop_duplicates("expt_id").set_index("expt_id").master_ccl_id.map(line_ids)
    compounds = compounds[~compounds.cpd_name.str.contains("mol/mol")].set_index("master_cpd_id")
    rows = pd.concat([first, second], ignore_index=True)
    rows = rows[rows.master_cpd_id.isin(compounds.index)]
    observations = pd.DataFrame(
        {
            "drug": rows.master_cpd_id,
            "line": rows.experiment_id.map(line_of),
            "value": rows.area_under_curve.astype(float),
        }
    )
    targets = compounds.gene_symbol_of_protein_target.fillna("").str.split(";")
    return observations, pd.DataFrame({"name": compounds.cpd_name, "targets": targets})


_CTRP_FILES = (
    downloads.CTRP_RESPONSE_1,
    downloads.CTRP_RESPONSE_2,
    downloads.CTRP_EXPERIMENTS,
    downloads.CTRP_LINES,
    downloads.CTRP_COMPOUNDS,
)
GDSC2 = PublicScreen(
    "gdsc2",
    "GDSC2",
    gdsc.MEASURE,
    "GDSC2 is by the Genomics of Drug Sensitivity in Cancer project (Wellcome Sanger Institute), from the copy "
    "in github.com/WangHYLab/scPharm.",
    (downloads.GDSC2_RESPONSE,),
    _read_gdsc2,
)
CTRPV2 = PublicScreen(
    "ctrpv2",
    "CTRPv2",
    "AUC",
    "CTRPv2 is by the Cancer Therapeutics Response Portal (Broad Institute), from the copy in "
    "github.com/CFBSD-Summer2020/HW05.",
    _CTRP_FILES,
    _read_ctrpv2,
)
SCREENS = {screen.name: screen for screen in (GDSC2, CTRPV2)}
