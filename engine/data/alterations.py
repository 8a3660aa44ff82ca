"""What the name of a mutation or copy-number feature says."""

import functools
import re
from typing import NamedTuple


class Alteration(NamedTuple):
    """`change` is "gain", "loss", "mutation", or "" for a name in another style. A segment may name no genes."""

    change: str
    name: str
    genes: tuple[str, ...]


@functools.lru_cache(maxsize=4096)
def alteration(feature: str) -> Alteration:
    """GDSC writes `TP53_mut`, `BCR-ABL_mut` and `gain:cnaPANCAN301 (CDK12,ERBB2)`."""
    if segment := re.fullmatch(r"(gain|loss):(\S+)(?: \((.+)\))?", feature):
        return Alteration(segment[1], segment[2], tuple(segment[3].split(",")) if segment[3] else ())
    name = feature.removesuffix("_mut") or feature
    return Alteration("mutation" if name != feature else "", name, tuple(name.split("-")))


def is_mutation(feature: str) -> bool:
    return alteration(feature).change == "mutation"
