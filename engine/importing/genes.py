"""Recognising a gene by its symbol, old or new, or by its Ensembl or Entrez id."""

import functools
import re
import warnings
from collections.abc import Callable, Iterable

import pandas as pd

from macau_explorer.engine import settings
from macau_explorer.engine.data import downloads
from macau_explorer.engine.files import staged

# TSPAN6 (7105) in DepMap, TSPAN6|7105 in TCGA, ENSG00000000003.15 anywhere.
_DECORATED = re.compile(r"(ENS[A-Z]*G\d+)(?:[._|].*)?|(.+?)(?: \(\w+\)|\|.*)")
_MOUSE = re.compile(r"[A-Z][a-z]{2}[a-z0-9]*|ENSMUSG.*")
_HUMAN = re.compile(r"[A-Z]{3}[A-Z0-9]*")
# HGNC lists MPP6 under two genes. PROGENy's is the one that had it as its approved symbol.
_SETTLED = {"MPP6": "PALS2"}


def bare(label: str) -> str:
    """A gene's symbol or id without what files add to it."""
    found = _DECORATED.fullmatch(label)
    if found is None:
        return label
    return found[1] or found[2]


def species(labels: Iterable[str]) -> str | None:
    """Human symbols are in capitals, and those of the mouse have only the first."""
    genes = [bare(label) for label in labels if label]
    for name, pattern in (("mouse", _MOUSE), ("human", _HUMAN)):
        if 2 * sum(bool(pattern.fullmatch(gene)) for gene in genes) > len(genes):
            return name
    return None


class GeneFinder:
    """Finds a model's genes under other names. Without `aliases` it needs no download."""

    def __init__(self, genes: Iterable[str], *, aliases: bool) -> None:
        self._exact = {bare(gene).upper(): gene for gene in genes}
        self._aliases = aliases
        self._by_approved = {self._approved(name): gene for name, gene in self._exact.items()}

    def find(self, label: str) -> str | None:
        name = bare(label).upper()
        return self._exact.get(name) or self._by_approved.get(self._approved(name))

    def share_of_genes(self, labels: Iterable[str]) -> float:
        """The share of the labels that look like genes. Numbers do not, since samples are numbered too."""
        names = [bare(label).upper() for label in labels if label]
        known = self._symbols if self._aliases else {}
        genes = (
            name in self._exact or name in known or name.startswith(("ENSG0", "ENSMUSG0")) for name in names
        )
        return sum(genes) / max(len(names), 1)

    def _approved(self, name: str) -> str:
        if not self._aliases:
            return name
        if name.isdecimal() or name.startswith("ENSG0"):
            name = self._ids.get(name, name)
        return self._symbols.get(name, name)

    @functools.cached_property
    def _symbols(self) -> dict[str, str]:
        return _lookup(downloads.GENE_SYMBOLS, _approved_symbols) | _SETTLED

    @functools.cached_property
    def _ids(self) -> dict[str, str]:
        return _lookup(downloads.GENE_IDS, _symbols_of_ids)


def _lookup(file: downloads.PublicFile, convert: Callable[[pd.DataFrame], pd.DataFrame]) -> dict[str, str]:
    """Name -> symbol. R's format takes seconds to read, so the two columns are kept."""
    path = settings.folder("downloads") / f"{file.sha256[:12]}-symbols.parquet"
    if not path.exists():
        with warnings.catch_warnings():
            # rdata reads a data.table or a tibble as the data frame that it is, and warns that it does.
            warnings.filterwarnings("ignore", "Missing constructor")
            (table,) = file.read_r().values()
        with staged(path) as draft:
            convert(table).to_parquet(draft, index=False)
    pairs = pd.read_parquet(path)
    return dict(zip(pairs["name"].tolist(), pairs["symbol"].tolist(), strict=True))


def _approved_symbols(table: pd.DataFrame) -> pd.DataFrame:
    pairs = pd.DataFrame(
        {"name": table["Symbol"].str.upper(), "symbol": table["Approved.Symbol"].str.upper()}
    )
    pairs = pairs.drop_duplicates()
    # An approved symbol means its own gene; an old one that several genes had means none.
    return pairs[(pairs["name"] == pairs["symbol"]) | ~pairs["name"].duplicated(keep=False)]


def _symbols_of_ids(table: pd.DataFrame) -> pd.DataFrame:
    named = table[table["symbol"].fillna("") != ""]
    ids = pd.concat([named["ensgene"], named["entrez"].astype("string")])
    pairs = pd.DataFrame({"name": ids.array, "symbol": pd.concat([named["symbol"].str.upper()] * 2).array})
    return pairs.dropna().drop_duplicates("name")
