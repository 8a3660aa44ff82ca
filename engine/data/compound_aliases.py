"""Names that mean one compound, where the screens' own synonyms do not say so.

Model-labelled. A prodrug goes with its active form, and a racemate with its enantiomers, since they are not
independent evidence about a target.
"""

_GROUPS = """
5-Fluorouracil, fluorouracil, 5-FU
Adavosertib, MK-1775, AZD1775
Afuresertib, GSK2110183, GSK2110183B
Alpelisib, BYL-719
Alvocidib, flavopiridol
Azacitidine, 5-azacytidine
Barasertib, AZD1152
Berzosertib, VE-822
Bleomycin, bleomycin A2
Buparlisib, BKM120
BX795, BX796
Capivasertib, AZD5363
CAY10603, ISOX
Ceralasertib, AZD6738
Dactinomycin, actinomycin D
EPZ004777, BRD-A02303741
Eprenetapopt, PRIMA-1MET, APR-246
Foretinib, GSK1363089
Galunisertib, LY-2157299
GSK-LSD1, GSK-LSD1-2HCl
GSK2830371, GSK2830371A
Ixazomib, MLN2238
Lestaurtinib, Lestauritinib
MIM1, BRD-K35604418
MIRA-1, NSC19630
Mitomycin-C, mitomycin
Molibresib, I-BET-762, GSK525762, GSK525762A
Nutlin-3a (-), nutlin-3a, nutlin-3
Onalespib, AT13387
Osimertinib, AZD9291
Panobinostat, LBH-589
Pinometostat, EPZ5676
Rapamycin, sirolimus
SB-525334, SB52334
SN-38, irinotecan
Sonidegib, erismodegib, LDE225
Telomerase Inhibitor IX, MST-312
Tipifarnib, tipifarnib-P1, tipifarnib-P2
Vemurafenib, PLX-4032
Venetoclax, ABT-199
Vistusertib, AZD2014
Wee1 Inhibitor, 681640
"""

SAME_COMPOUND = tuple(tuple(group.split(", ")) for group in _GROUPS.strip().splitlines())
