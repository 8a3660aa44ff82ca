"""The main targets of the drugs in O'Neil's screen and in NCI-ALMANAC. Model-labelled.

Names are the atlas's where it has one. A cytotoxic drug has its class, and any enzyme that it inhibits.
"""

import pandas as pd

from macau_explorer.engine.data import target_lists

# Targets: the drugs that have them, under each screen's own spelling.
_DRUGS = """
ABL, KIT, PDGFR: Imatinib mesylate, Nilotinib
ABL, SRC, KIT, PDGFR, Ephrins: DASATINIB, Dasatinib
ADA: Pentostatin
AKT: MK-2206
AMPK: METFORMIN
AR: MK-4541
AURKA: MK-5108
Antimetabolite, DHFR: METHOTREXATE, Methotrexate, pralatrexate
Antimetabolite, DHFR, TYMS: Pemetrexed Disodium
Antimetabolite, DNMT1: Azacitidine, Decitabine
Antimetabolite, Purine antimetabolite: Mercaptopurine, Nelarabine, Thioguanine
Antimetabolite, Purine antimetabolite, RRM1, POLA1: 2-Fluoro Ara-A, Cladribine, Clofarabine
Antimetabolite, Pyrimidine antimetabolite, POLA1: Cytarabine hydrochloride
Antimetabolite, Pyrimidine antimetabolite, RRM1: GEMCITABINE, Gemcitabine hydrochloride
Antimetabolite, Pyrimidine antimetabolite, TYMS: 5-FU, Capecitabine, Floxuridine, Fluorouracil
Antimetabolite, RRM1: Hydroxyurea
CDK1, CDK2, CDK5, CDK9: DINACICLIB
CHEK1: MK-8776
CRBN: Lenalidomide, Thalidomide
CYP11B1: Mitotane
CYP19A1: Anastrozole, Exemestane, Letrozole
DNA alkylating agent: Altretamine, Dacarbazine, Procarbazine hydrochloride, Streptozocin, Temozolomide
DNA alkylating agent, DNA crosslinker: bendamustine hydrochloride, Busulfan, Carmustine, Chlorambucil
DNA alkylating agent, DNA crosslinker: CYCLOPHOSPHAMIDE, Cyclophosphamide, Ifosfamide, Lomustine
DNA alkylating agent, DNA crosslinker: Mechlorethamine hydrochloride, Melphalan, Pipobroman, Thiotepa
DNA alkylating agent, DNA crosslinker: Triethylenemelamine, Uracil mustard
DNA crosslinker: CARBOPLATIN, Carboplatin, Methoxsalen, Mitomycin, MITOMYCINE, Oxaliplatin
DNA intercalator: Quinacrine hydrochloride
dsDNA break induction: Bleomycin sulfate
EGFR: ERLOTINIB, Gefitinib
EGFR, ERBB2: LAPATINIB, Lapatinib ditosylate
ESR1: Fulvestrant, Raloxifene hydrochloride, Tamoxifen citrate
FDPS: Zoledronic acid
FNTA: L778123
gamma-secretase: MRK-003
HDAC: Vorinostat, ZOLINZA
HDAC1, HDAC2, HDAC3: Romidepsin
HSP90: GELDANAMYCIN
MEK1, MEK2: PD325901
Microtubule destabiliser: VINBLASTINE, Vinblastine sulfate, Vincristine sulfate
Microtubule destabiliser: VINORELBINE, Vinorelbine tartrate
Microtubule stabiliser: Docetaxel, PACLITAXEL, Paclitaxel
MTOR, MTORC1: Everolimus, MK-8669, Sirolimus
NR3C1: DEXAMETHASONE
PARP1, PARP2: ABT-888, MK-4827
PGR: Megestrol acetate
PI3K (class 1), MTOR, MTORC1, MTORC2: BEZ-235
Proteasome: BORTEZOMIB, Bortezomib
PTGS2: Celecoxib
RAF, PDGFR, KIT, VEGFR: SORAFENIB, Sorafenib tosylate
RAR: Tretinoin
RNA polymerase: Dactinomycin, Plicamycin
TLR7: Imiquimod
TOP1: 7-Ethyl-10-hydroxycamptothecin, SN-38, TOPOTECAN, Topotecan hydrochloride
TOP2: Dexrazoxane, ETOPOSIDE, Etoposide, Mitoxantrone, Teniposide
TOP2, Anthracycline: Daunorubicin hydrochloride, DOXORUBICIN, Doxorubicin hydrochloride, Valrubicin
VEGFR, PDGFR, KIT, FLT3, RET, CSF1R: SUNITINIB, Sunitinib (free base)
WEE1: AZD1775
XDH: Allopurinol
"""
_TARGETS = {
    drug: targets.split(", ")
    for targets, drugs in (line.split(": ") for line in _DRUGS.strip().splitlines())
    for drug in drugs.split(", ")
}


def targets_of(drugs: list[str]) -> pd.DataFrame:
    """Drugs x targets. A drug without a known target, such as amifostine, has a row of zeros."""
    return target_lists.as_matrix({drug: _TARGETS.get(drug, []) for drug in drugs})
