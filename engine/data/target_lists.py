"""The public screens' lists of targets, in one vocabulary. The corrections are model-labelled.

A family that GDSC v17 has as a target (PDGFR, VEGFR, PI3K (class 1)) stays one. Other families are spelt out.
"""

from collections.abc import Iterable, Mapping

import pandas as pd

from macau_explorer.engine.data.names import key, target_key

# What a screen writes: what it means. Nothing follows one that is not a target.
_MEANINGS = """
AKT: AKT1, AKT2, AKT3
Alkylating agent: DNA alkylating agent
Amyloid beta20: gamma-secretase
Amyloid beta40: gamma-secretase
anti-oxidant proteins:
APH1A: gamma-secretase
BCL-B: BCL2L10
BCR: ABL
BCR-ABL: ABL
BET: BRD2, BRD3, BRD4
BFL1: BCL2A1
Broad spectrum kinase inhibitor:
BRPF1B: BRPF1
CBP: CREBBP
cIAP: BIRC2, BIRC3
CP11A: DNA alkylating agent
DNA methyltransferases: DNMT1
ESR: ESR1, ESR2
FAK1: FAK
FLT2: FGFR1
FXR: NR1H4
G9a and GLP methyltransferases: EHMT1, EHMT2
GADD34: PPP1R15A
HDAC: HDAC1, HDAC2, HDAC3, HDAC6, HDAC8
HDAC inhibitor Class I: HDAC1, HDAC2, HDAC3, HDAC6, HDAC8
HDAC1-10: HDAC1, HDAC2, HDAC3, HDAC6, HDAC8
HIF-PH: EGLN1
IAP: XIAP, BIRC2, BIRC3
IAP1: BIRC2
IAP2: BIRC3
IDH1 (R132H): IDH1
IDH2 R140Q mutant: IDH2
IGFR1: IGF1R
IIa:
IIb:
Inflammatory related:
IV:
JNK: JNK1, JNK2, JNK3
KDM1: KDM1A
KSP11: KIF11
LSD1: KDM1A
Metabolism:
MRCKB_HUMAN: CDC42BPB
mTORC1: MTORC1
mTORC2: MTORC2
NCSTN: gamma-secretase
not defined:
others:
PI3K (beta sparing): PI3Kalpha, PI3Kgamma, PI3Kdelta
PMRT5: PRMT5
Polybromo 1: PBRM1
PSEN1: gamma-secretase
PSENEN: gamma-secretase
PSMB1: Proteasome
PSMB2: Proteasome
PSMB5: Proteasome
PSMD1: Proteasome
PSMD2: Proteasome
RAR: RARA, RARB, RARG
Retinioic X receptor (RXR) agonist: RXRA, RXRB, RXRG
Retinoic acid: RARA, RARB, RARG
ROCK: ROCK1, ROCK2
SIR2: SIRT2
TAK: TAK1
Telomerase: TERT
TGFB1: TGFBR1
TP53 activation: TP53
VSP34: PIK3C3
"""
_MEANING = {
    key(written): [target for target in meant.strip().split(", ") if target]
    for written, meant in (line.split(":") for line in _MEANINGS.strip().splitlines())
}


def as_matrix(lists: Mapping[str, Iterable[str]]) -> pd.DataFrame:
    """Drugs x targets, from the targets that a screen writes for each drug. A target's first name is kept."""
    names: dict[str, str] = {}
    hits = {}
    for drug, written in lists.items():
        meant = [target for text in written if text for target in _MEANING.get(key(text), [text])]
        hits[drug] = {names.setdefault(target_key(target), target): 1 for target in meant}
    table = pd.DataFrame(list(hits.values()), index=list(hits), columns=sorted(names.values()))
    return table.fillna(0).astype("float32")
