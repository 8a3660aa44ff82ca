"""What people call PROGENy's pathways and GDSC's tissues and subtypes, for the search. It is model-labelled."""

_NAMES = """
Hypoxia: HIF, HIF1A
JAK-STAT: STAT, interferon, IFN
MAPK: ERK, RAS, MAP kinase, RAS-MAPK, MAPK/ERK
NFkB: NF-kappaB, NF-kappa-B
p53: TP53
PI3K: PI3K-AKT, PI3K/AKT/mTOR
TGFb: TGF-beta, TGF
TNFa: TNF-alpha, TNF
Trail: TNFSF10
aero_dig_tract: upper aerodigestive tract
biliary_tract: bile duct, cholangiocarcinoma
brain: CNS, central nervous system
breast: mammary
cervix: cervical
colon: colorectal, CRC, bowel, large intestine
endometrium: endometrial, uterine
kidney: renal, RCC
leukemia: blood
liver: hepatocellular, HCC, hepatic
lung_NSCLC: lung, NSCLC, non-small cell lung
lung_SCLC: lung, SCLC, small cell lung
myeloma: multiple myeloma
ovary: ovarian
pancreas: pancreatic, PDAC
skin: cutaneous
soft_tissue: sarcoma
stomach: gastric
acute_myeloid_leukaemia: AML
B_cell_leukemia: B-ALL
B_cell_lymphoma: DLBCL
chronic_myeloid_leukaemia: CML
ewings_sarcoma: Ewing, Ewing sarcoma
glioma: glioblastoma, GBM
head_and_neck: HNSCC, head & neck
lung_NSCLC_adenocarcinoma: lung adenocarcinoma, LUAD
lung_NSCLC_squamous_cell_carcinoma: lung squamous, LUSC
lymphoblastic_leukemia: ALL, acute lymphoblastic leukemia
lymphoblastic_T_cell_leukaemia: T-ALL
oesophagus: oesophageal
"""
OTHER_NAMES = {
    name: tuple(others.split(", "))
    for name, others in (line.split(": ") for line in _NAMES.strip().splitlines())
}
