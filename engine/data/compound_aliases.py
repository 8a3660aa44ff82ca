"""Names that mean one compound, where the screens' own synonyms do not say so.

Model-labelled. A prodrug goes with its active form, and a racemate with its enantiomers, since they are not
independent evidence about a target.
"""

_GROUPS = """
5-Fluorouracil, fluorouracil, 5-FU
Abemaciclib, LY2835219
Adavosertib, MK-1775, AZD1775
Afatinib, BIBW2992
Afuresertib, GSK2110183, GSK2110183B
Alisertib, MLN8237
Alpelisib, BYL-719
Alvocidib, flavopiridol
Apitolisib, GDC-0980
Azacitidine, 5-azacytidine
Barasertib, AZD1152
Bemcentinib, R428, BGB324
Berzosertib, VE-822
Binimetinib, MEK162
Birabresib, OTX015
Bleomycin, bleomycin A2
Buparlisib, BKM120
BX795, BX796
Camonsertib, RP-3500
Capivasertib, AZD5363
CAY10603, ISOX
Cediranib, AZD2171
Ceralasertib, AZD6738
Dabrafenib, GSK2118436
Dactinomycin, actinomycin D
Dactolisib, NVP-BEZ235, BEZ235
Degrasyn, WP1130
Doramapimod, BIRB-796
Encorafenib, LGX818
Entinostat, MS-275
Eprenetapopt, PRIMA-1MET, APR-246
EPZ004777, BRD-A02303741
Everolimus, RAD001
Fedratinib, TG-101348
Fexagratinib, AZD4547
Foretinib, GSK1363089
Galunisertib, LY-2157299
Gefitinib, ZD1839
GSK-LSD1, GSK-LSD1-2HCl
GSK2830371, GSK2830371A
Idelalisib, CAL-101
Incyclinide, COL-3
Ipatasertib, GDC-0068
Ixazomib, MLN2238
Laduviglusib, CHIR-99021
Lestaurtinib, Lestauritinib
Linsitinib, OSI-906
Luminespib, AUY922, NVP-AUY922
MIM1, BRD-K35604418
MIRA-1, NSC19630
Mirdametinib, PD0325901
Mitomycin-C, mitomycin
Molibresib, I-BET-762, GSK525762, GSK525762A
Navitoclax, ABT-263
Nutlin-3a (-), nutlin-3a, nutlin-3
Olaparib, AZD2281
Onalespib, AT13387
Osimertinib, AZD9291
Palbociclib, PD-0332991
Panobinostat, LBH-589
Pevonedistat, MLN4924
Pictilisib, GDC-0941
Pinometostat, EPZ5676
Rapamycin, sirolimus
Ribociclib, LEE011
Saracatinib, AZD0530
SB-525334, SB52334
Selisistat, EX-527
Selumetinib, AZD6244
Sepantronium bromide, sepantronium, YM-155
SN-38, irinotecan
Sonidegib, erismodegib, LDE225
Sotorasib, AMG-510
Talazoparib, BMN-673
Tanespimycin, 17-AAG
Telomerase Inhibitor IX, MST-312
Tipifarnib, tipifarnib-P1, tipifarnib-P2
Tirbanibulin, KX2-391
Tovorafenib, MLN2480, TAK-580
Tozasertib, VX-680
Trametinib, GSK1120212
Turofexorate isopropyl, WAY-362450
Veliparib, ABT-888
Vemurafenib, PLX-4032
Venetoclax, ABT-199
Vistusertib, AZD2014
Vorinostat, SAHA
Voxtalisib, XL765
Wee1 Inhibitor, 681640
Xevinapant, AT-406
"""

SAME_COMPOUND = tuple(tuple(group.split(", ")) for group in _GROUPS.strip().splitlines())
