"""The public files that the product fetches, each pinned by commit and checked by hash."""

import logging
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from macau_explorer.engine import settings
from macau_explorer.engine.errors import UserError

_TIMEOUT_SECONDS = (5, 30)


@dataclass(frozen=True)
class PublicFile:
    path: str
    sha256: str

    def fetch(self) -> Path:
        """The local copy, downloaded unless a sound one is there."""
        import pooch

        pooch.get_logger().setLevel(logging.WARNING)
        mirror = settings.mirror()
        remote = mirror.startswith(("http://", "https://"))
        name = self.path.rpartition("/")[2]
        try:
            return Path(
                pooch.retrieve(
                    f"{mirror.rstrip('/')}/{self.path}",
                    known_hash=self.sha256,
                    fname=f"{self.sha256[:12]}-{name}",
                    path=settings.folder("downloads"),
                    downloader=pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS) if remote else _copy,
                )
            )
        except OSError as error:
            raise UserError(
                f"Could not fetch the public file “{name}” ({error.strerror or type(error).__name__}). "
                "Connect to the internet, or set MACAU_MIRROR to a folder or URL with a copy of it."
            ) from error
        except ValueError as error:
            raise UserError(
                f"The download of “{name}” is corrupt: its SHA-256 is not the expected one, so it was "
                "discarded. Try again, or check the copy that MACAU_MIRROR points to."
            ) from error

    def mirrored_at(self) -> int | None:
        """When its copy was last changed, if the mirror is a folder that has one."""
        try:
            return Path(settings.mirror(), self.path).expanduser().stat().st_mtime_ns
        except OSError:
            return None

    def read_csv(self) -> pd.DataFrame:
        """The file as a table that R wrote, with its row names as text."""
        table = pd.read_csv(self.fetch(), index_col=0)
        return table.set_axis(table.index.astype(str)).rename(columns={"JAK.STAT": "JAK-STAT"})

    def read_r(self) -> dict[str, Any]:
        """The objects of an R data file, by name."""
        import rdata

        parsed = rdata.parser.parse_data(self.fetch().read_bytes(), extension=".rda")
        return dict(rdata.conversion.convert(parsed, default_encoding="latin1"))


def _copy(source: str, destination: str, _pooch: object) -> None:
    shutil.copyfile(Path(source).expanduser(), destination)


_ALMANAC = "scz760904126/HypergraphSynergy/67457477b347b5bf5f2b5e62b18854b05f9388f4/Data/ALMANAC-COSMIC"
_CTRP = "CFBSD-Summer2020/HW05/2348e321443109d9aa953af4fcc15ebee66cb735/CTRP_files"
_INTERACTIONS = "saezlab/Macau_project_1/8369433d6e5d288a9cd3f6c25ef293e8c788ad0a"
_SYNERGY = "saezlab/Macau_Synergy_Prediction/c9ab164b9f3af43c304b15f1593cef5432fb0401"

ALMANAC_DRUGS = PublicFile(
    f"{_ALMANAC}/drug_smiles.csv", "f8a18b21873990e2915e521691d4aa7b51d06a49bc88355a0af75bdf9b04a3ee"
)
ALMANAC_SYNERGY = PublicFile(
    f"{_ALMANAC}/drug_synergy.csv", "800072b63c2828e8799ae98a253b0d2879c2328a96a1c678e05711e06f4f540f"
)
ASTRAZENECA_PATHWAYS = PublicFile(
    f"{_SYNERGY}/DREAM_AZ/DATA/progeny11", "c9ed878d23f37fb088ad36c1488516ee81cd2025a030ba1058ea0c520657e18e"
)
ASTRAZENECA_SYNERGY = PublicFile(
    f"{_SYNERGY}/DREAM_AZ/DATA/SYN_MATRIX", "f1c42994b4b992909730570e687592dfea6a20c72ddaffb3779b3e31aae9166e"
)
ASTRAZENECA_TARGETS = PublicFile(
    f"{_SYNERGY}/DREAM_AZ/DATA/target_combo",
    "fbe0739a3a3e3561df1afb5efa7f4b7152eedafe034705ef6acaebfc18663383",
)
COLON_PATHWAYS = PublicFile(
    f"{_INTERACTIONS}/TISSUE/colon/progeny11",
    "672495cce54e5c5e6acbae1f9c1723ba4cf84be952ee6e4e65bf0a366646801a",
)
COLON_SYNERGY = PublicFile(
    f"{_SYNERGY}/SANGER_DATA/DATA_COMBO/combi_reduce",
    "1c918823d2ff1e1655f08ab3d8325da63265dc0d23a9383fa6c771df2f0be8e9",
)
CTRP_COMPOUNDS = PublicFile(
    f"{_CTRP}/compound_info.csv", "f19d7f8df1c5b014d637eee676915784483f457025359bc48fcbf5a98e80157a"
)
CTRP_EXPERIMENTS = PublicFile(
    f"{_CTRP}/Experiment_info.csv", "32c1ca045ea0e133c246044c98f14f7fa3662726d16e14773bc888cd2c051c60"
)
CTRP_LINES = PublicFile(
    f"{_CTRP}/cancer_cell_line_info.csv", "ba2deef714b73e06517bfc4e08471094dbbb8e312baf35654b7e5b3964efc228"
)
CTRP_RESPONSE_1 = PublicFile(
    f"{_CTRP}/AUC_1.csv", "6d8126b8c80c7e5a9c72940c55c74dc0088ec2ab4d3f57e9ba4637268af674e9"
)
CTRP_RESPONSE_2 = PublicFile(
    f"{_CTRP}/AUC_2.csv", "22234b977b13f2ac1a26db47e85e767fbc76fe654971262b9f5a0bfe08372f2e"
)
GDSC2_RESPONSE = PublicFile(
    "WangHYLab/scPharm/60d7661aa2fbb736998518f4efc3c1323b5852da/data/gdscdata.rda",
    "015bbe4a84c457c60bf92687e273adc4a19a8e442d490e174bedfdeb50abf726",
)
GDSC_DRUGS = PublicFile(
    f"{_INTERACTIONS}/DATA/DRUG_ANALYSIS_SET_update",
    "12e4efcfcaab2697fe321244d4f921c479dee2b0b492a61c016d5f021b87edc6",
)
GDSC_LINES = PublicFile(
    f"{_INTERACTIONS}/DATA/MASTER_LIST_22112013.ro",
    "0273a737eddadc589fb1afe364c3bad141dc5389bed170ac3c4eb726d66f0449",
)
GDSC_MUTATIONS = PublicFile(
    f"{_INTERACTIONS}/DATA/SNP_CNV", "627397be0490c30cd6cce1e5f0cc5e11cbe5cb8e89b931eb71167d9ee067347a"
)
GDSC_PATHWAYS = PublicFile(
    f"{_INTERACTIONS}/DATA/progeny11", "0aa5feda736a562079839bf4e033daf8e14830377e2b3766b9ee03cfa07a261c"
)
GDSC_RESPONSE = PublicFile(
    f"{_INTERACTIONS}/DATA/IC50", "131b2042b484586fbad0398327359b24458fcfd81bed2b64b49a2f483c7b9d4b"
)
GDSC_TARGETS = PublicFile(
    f"{_INTERACTIONS}/DATA/target", "0f65ffa1afba22d3b9db44f7d818655a4d66a1ced6ff655f2e1c63fcbe4b5148"
)
GDSC_TISSUES = PublicFile(
    f"{_INTERACTIONS}/DATA/tissue_label_gdsc_ID",
    "09d2839fd470926716b4227fca2c048b3e3009160c47f761cd342fce4a101979",
)
GENE_IDS = PublicFile(
    "stephenturner/annotables/d2e86c7e2ca024d332e0b77db208ae685f59a527/data/grch38.rda",
    "3bc604e67fb1ae4fd51c47612c7dc38f936dd889905724803290e5ff39634c45",
)
GENE_SYMBOLS = PublicFile(
    "waldronlab/HGNChelper/e485738d1b97a367a7993d4d8c82a3f0543b7df2/data/hgnc.table.rda",
    "dd8f3873c99f3d4eeab498acc91115800d886abd233e19b593d6a125d4205ad1",
)
ONEIL_SYNERGY = PublicFile(
    "qiaoliuhub/drug_combination/d5bba2fd9a655c6e4ce8decd979343d2224c6c66/data/synergy_score/synergy_score.csv",
    "972cfb3490e0611def718d3d07fdf7f46eb0d3dae1292653283aee025f0e40a3",
)
PROGENY_11 = PublicFile(
    "saezlab/progeny/e5551a63a7222cd89d4b4e5f0f8b8aa8bff8c3ae/data/model.rda",
    "d168c9f02c36e2186d198af3c84dc56c2ff57ff421ef86a5173720a2de64f1e5",
)
PROGENY_14 = PublicFile(
    "saezlab/progeny/86c43977a1261c430467b528edd56215c0d11a42/data/models.rda",
    "d1dfbd8654fca30159506009fe2ba1dd6a45097ea6172ceb26a512d5c950dde3",
)
PROGENY_14_MOUSE = PublicFile(
    "saezlab/progeny/cad6be0514c3248b9465e48f1cfd2f6a4c3dfb6f/data/model_mouse_full.rda",
    "574f0c4f0668e8f8d1bb44b7690dbd4b4b5771f53a323f9397f8059faf7ce797",
)
