"""Which columns hold the responses, and in which measure. Where two sources disagree, the user is asked."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from macau_explorer.engine.data.names import key
from macau_explorer.engine.errors import Option, OptionError
from macau_explorer.engine.importing import measures, repeats
from macau_explorer.engine.importing.measures import MEASURES, Measure
from macau_explorer.engine.importing.options import Options
from macau_explorer.engine.importing.sheet import Sheet
from macau_explorer.engine.text import some

_ONLY_A_MEASURE = re.compile(
    r"(mean|neg|minus|ln|log\d*|p)*((ic|ec|gi|gr)50|auc|aac)([pnuμm]?m(ol)?l?)?((rep(licate)?)?\d)?([pnuμm]?m)?"
)
_UNSPECIFIC = re.compile(r"(value|response)s?((rep(licate)?)?\d)?")


def choose(sheet: Sheet, options: Options) -> list[int]:
    """The columns of a long table's values. Several are replicates."""
    if sheet.has("value"):
        return [sheet.roles["value"]]
    name = options.measure or sheet.layout.measure
    candidates = sheet.find(sheet.layout.values.get(name or "", "")) or _candidates(
        sheet, MEASURES.get(name or "")
    )
    # A column that is headed IC50 holds the values even if none can be read, and the refusal should name them.
    candidates = candidates or [p for p in sheet.spare(numeric=False) if measures.stated(sheet.header[p])]
    headers = [sheet.header[position] for position in candidates]
    if not candidates or not repeats.are_replicates(headers):
        if not name and len(set(map(measures.stated, headers)) - {None}) > 1:
            raise _ask_for_measure(f"{sheet.name} has several measures: {some(headers)}.")
        raise sheet.lacks("value", "the responses")
    sheet.roles["value"], sheet.reading.columns["value"] = candidates[0], "”, “".join(headers)
    return candidates


def names_only_a_measure(header: str) -> bool:
    """Unlike "Erlotinib IC50"."""
    return bool(_ONLY_A_MEASURE.fullmatch(key(header)) or _UNSPECIFIC.fullmatch(key(header)))


def settle(sheet: Sheet, options: Options, header: str) -> Measure:
    """The measure of values under `header`, which no column of units qualifies."""
    chosen, said = MEASURES.get(options.measure or ""), measures.stated(header)
    if said == Measure(log="ln"):
        # GDSC's LN_IC50 has made this the custom.
        said = MEASURES["ln_ic50_um"]
    label, disputed = "something else", measures.ruled_out(header)
    if said:
        label, disputed = said.label, [name for name, known in MEASURES.items() if not said.admits(known)]
    if disputed:
        _dispute(sheet, f"the file says {label}", disputed)
    if chosen and options.measure in disputed:
        trouble = f"“{header}” in {sheet.name} says {label}, not {chosen.label}"
        # To name both the column and the measure is to say that the header is wrong.
        _overrule_or_ask(
            sheet, trouble, options.overrule or "value" in options.columns.get(sheet.reading.role, {})
        )
    if chosen:
        return chosen
    if said and said.is_settled:
        return said
    if sheet.layout.measure:
        return MEASURES[sheet.layout.measure]
    raise _ask_for_measure(f"{sheet.name} does not say what its values are.")


def settle_with_units(
    sheet: Sheet, options: Options, header: str, values: np.ndarray, units: pd.Series
) -> tuple[Measure, np.ndarray]:
    """The measure, and the values in it, where each row has a unit."""
    chosen, said = MEASURES.get(options.measure or ""), measures.stated(header)
    written = units[~np.isnan(values).all(axis=1)].unique()
    found = {measures.unit_in(text) or text for text in written} - {""}
    if not found or (chosen or said or Measure()).quantity != "IC50":
        return settle(sheet, options, header), values
    column, listed = sheet.header[sheet.roles["unit"]], " and ".join(sorted(found))[:100]
    unit = min(found) if len(found) == 1 else ""
    # Checked first, since a unit that is unknown would otherwise pass for a disagreement.
    converted = values if options.overrule else measures.in_micromolar(values, units, sheet.name)
    if chosen:
        measure = (
            chosen if said == Measure(log="ln") and chosen.log == "ln" else settle(sheet, options, header)
        )
    else:
        measure = said or Measure()
    disputed = [
        name
        for name, known in MEASURES.items()
        if known.unit != unit or (said and said.unit not in ("", unit))
    ]
    _dispute(sheet, f"the file says {listed}", disputed)
    if measure.unit not in ("", unit):
        source = "the chosen measure" if chosen else f"the header “{header}”"
        trouble = f"The column “{column}” of {sheet.name} says {listed}, and {source} says {measure.unit}"
        _overrule_or_ask(sheet, trouble, options.overrule and chosen is not None)
        return measure, values
    if measure.log == "log" or (measure.log and not unit):
        raise _ask_for_measure(f"{sheet.name} does not say which logs its values are.")
    if unit:
        return replace(measure, unit=unit), values
    text = f"Each value is converted to µM from its own unit ({listed}), which is in the column “{column}”."
    sheet.report.say("Responses", "units", text)
    return MEASURES["ic50_um"], converted


def check_captions(
    sheet: Sheet, options: Options, measure: Measure, header: str, labels: Iterable[str]
) -> None:
    """Where the header leaves the measure open, ask if anything else in the file contradicts the chosen one.

    Titles, footnotes and the `labels` of a matrix are too loose to settle a measure, so they only ever dispute it.
    """
    said = measures.stated(header)
    if (said and said.is_settled) or said == Measure(log="ln") or sheet.has("unit") or sheet.layout.title:
        return
    titles = [cell for row in sheet.table.above for cell in row]
    # A column such as "parameter" names the measure in its cells.
    in_cells = {row[p] for p in sheet.spare(numeric=False) for row in sheet.table.sample}
    named = filter(names_only_a_measure, sorted({*in_cells, *options.where.values()}))
    for text in [header, *labels, *titles, *sheet.table.remarks, *named]:
        if not _allows(text, measure, says_quantity=bool(said)):
            disputed = [
                name for name, known in MEASURES.items() if not _allows(text, known, says_quantity=bool(said))
            ]
            _dispute(sheet, f"the file says {measures.unit_of_values(text) or 'otherwise'}", disputed)
            trouble = f"{sheet.name} says “{text[:100]}”, which does not fit {measure.label}"
            _overrule_or_ask(sheet, trouble, options.overrule, advice="Choose the measure that it says")
            return


def _allows(caption: str, measure: Measure, *, says_quantity: bool) -> bool:
    """With `says_quantity`, the header has told IC50s from areas, and a title may speak of other columns."""
    said, unit = measures.stated(caption), measures.unit_of_values(caption)
    if said and not (says_quantity and said.quantity != measure.quantity):
        return replace(said, unit=unit if said.quantity == "IC50" else "").admits(measure)
    return measure.quantity != "IC50" or unit in ("", measure.unit)


def _candidates(sheet: Sheet, chosen: Measure | None) -> list[int]:
    """The likeliest columns: those whose header fits the measure best, or else those with no other purpose."""
    spare = {position: sheet.header[position] for position in sheet.spare(numeric=True)}
    stated = {
        position: said
        for position, header in spare.items()
        if (said := measures.stated(header)) and not repeats.is_statistic(header)
    }
    # An EC50 beside an IC50 is not what is meant.
    if any("ic50" in key(spare[position]) for position in stated):
        stated = {p: said for p, said in stated.items() if said.quantity != "IC50" or "ic50" in key(spare[p])}
    unspecific = [position for position, header in spare.items() if _UNSPECIFIC.fullmatch(key(header))]
    if not chosen:
        tiers = [[*stated, *unspecific]]
    else:
        fitting = [position for position, said in stated.items() if said.admits(chosen)]
        telling = [position for position in fitting if stated[position] != Measure()]
        alike = [position for position, said in stated.items() if said.quantity == chosen.quantity]
        tiers = [telling, fitting, unspecific, alike, list(stated)]
    measured = {position: header for position, header in spare.items() if not repeats.is_statistic(header)}
    if repeats.are_replicates(list(measured.values())):
        tiers.append(list(measured))
    tiers.append(
        [p for p, header in measured.items() if not repeats.is_bookkeeping(header) or header[-1].isdecimal()]
    )
    return next(filter(None, tiers), [])


def _dispute(sheet: Sheet, reason: str, disputed: list[str]) -> None:
    sheet.report.offers.stated = reason
    sheet.report.offers.disputed += disputed


def _overrule_or_ask(
    sheet: Sheet, trouble: str, overrule: bool, advice: str = "Leave the measure to the file"
) -> None:
    if not overrule:
        raise OptionError(
            f"{trouble}. {advice} or, if the file is wrong, choose it all the same",
            Option("overrule", (True,)),
            ".",
        )
    sheet.report.say("Responses", "overruled", f"{trouble}. Your choice holds.", warning=True)


def _ask_for_measure(trouble: str) -> OptionError:
    return OptionError(f"{trouble} Choose the measure", Option("measure", tuple(MEASURES)), ".")
