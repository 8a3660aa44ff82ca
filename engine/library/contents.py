"""The shelves, what comes with the product, and what is on offer."""

import functools
from dataclasses import replace
from typing import Any

from filelock import FileLock

from macau_explorer.engine import settings
from macau_explorer.engine.data import combination_screens, gdsc, simulation
from macau_explorer.engine.data.dataset import CombinationScreen, Dataset
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.library import formats
from macau_explorer.engine.library.shelf import BuiltIn, Item, Shelf


def _gdsc() -> Dataset:
    """It is fetched and converted on first use."""
    if not has_gdsc():
        with FileLock(settings.folder("locks") / gdsc.NAME):
            if not has_gdsc():
                formats.write_gdsc(DATASETS.root / gdsc.NAME)
    return DATASETS.open(gdsc.NAME)


def _simulated_study(name: str) -> BuiltIn[Dataset]:
    return BuiltIn(simulation.STUDIES[name], lambda: simulation.study(name).dataset, simulated=True)


def _public_screen(name: str) -> BuiltIn[CombinationScreen]:
    convert = functools.cache(lambda: combination_screens.convert(name, _gdsc().lines))
    return BuiltIn(combination_screens.TITLES[name], convert)


DATASETS: Shelf[Dataset] = Shelf(
    "datasets",
    "data set",
    formats.read_dataset,
    {name: _simulated_study(name) for name in simulation.STUDIES} | {gdsc.NAME: BuiltIn(gdsc.TITLE, _gdsc)},
)
COMBINATIONS: Shelf[CombinationScreen] = Shelf(
    "combinations",
    "combination screen",
    formats.read_combinations,
    {
        **{name: _public_screen(name) for name in combination_screens.TITLES},
        simulation.DEMO_COMBINATIONS: BuiltIn(
            "Demo combinations (simulated)",
            functools.cache(lambda: simulation.simulate_combinations(simulation.study(simulation.DEMO))),
            simulated=True,
        ),
    },
)
SAMPLES = Shelf("samples", "set of samples", formats.read_samples)
SHELVES: tuple[Shelf[Any], ...] = (DATASETS, COMBINATIONS, SAMPLES)


def has_gdsc() -> bool:
    return DATASETS.is_stored(gdsc.NAME)


def default_dataset() -> str:
    return gdsc.NAME if has_gdsc() else simulation.DEMO


def datasets() -> list[Item]:
    """Those that open without a download, the default first."""
    names = dict.fromkeys([default_dataset(), *DATASETS.imported(), *simulation.STUDIES])
    return [DATASETS.describe(name) for name in names]


def screens_beside(dataset: Dataset) -> dict[str, str]:
    """The titles of the combination screens on offer, by name. Simulated and real data are never mixed."""
    built_in = [simulation.DEMO_COMBINATIONS] if dataset.name == simulation.DEMO else []
    if has_gdsc() and not dataset.simulated:
        built_in = list(combination_screens.TITLES)
    screens = map(COMBINATIONS.describe, [*built_in, *COMBINATIONS.imported()])
    # One that cannot be read stays on offer, so that choosing it says what is wrong with it.
    return {screen.name: screen.title for screen in screens if screen.simulated in (dataset.simulated, None)}


def offers(screen: str, dataset: Dataset) -> bool:
    return COMBINATIONS.is_held(screen) or screen in screens_beside(dataset)


def screen_beside(name: str, dataset: Dataset) -> CombinationScreen:
    if not offers(name, dataset):
        listed = ", ".join(screens_beside(dataset)) or "none; import one on the Data page"
        raise UserError(f"There is no combination screen “{name}” for {dataset.title}. There are: {listed}.")
    return COMBINATIONS.load(name)


def items() -> list[Item]:
    """The built-in data sets that open without a download, and all that was imported."""
    built_in = [replace(item, summary=_size_of(item.name)) for item in datasets() if not item.imported]
    return built_in + [shelf.describe(name) for shelf in SHELVES for name in shelf.imported()]


def find(name: str) -> Shelf[Any]:
    """The shelf that has this name on it."""
    for shelf in SHELVES:
        if shelf.has(name):
            return shelf
    raise UserError(
        f"There is nothing called “{name}”. There are: {', '.join(item.name for item in items())}."
    )


def _size_of(name: str) -> str:
    try:
        drugs, lines = DATASETS.load(name).response.shape
    except UserError as error:
        return str(error)
    return f"{drugs:,} drugs on {lines:,} lines"
