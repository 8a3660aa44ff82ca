"""The shelves, what comes with the product, and what is on offer."""

import functools
from dataclasses import replace
from typing import Any

from macau_explorer.engine.data import (
    atlas,
    combination_screens,
    gdsc,
    public_screens,
    simulated_atlas,
    simulation,
)
from macau_explorer.engine.data.dataset import CombinationScreen, Dataset, Samples
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.library import folders, formats, public
from macau_explorer.engine.library.shelf import BuiltIn, Item, Shelf


def _simulated_study(name: str) -> BuiltIn[Dataset]:
    return BuiltIn(simulation.STUDIES[name], lambda: simulation.study(name).dataset, simulated=True)


def _public_screen(name: str) -> BuiltIn[CombinationScreen]:
    screen = combination_screens.SCREENS[name]
    return BuiltIn(
        screen.title,
        functools.cache(lambda: screen.convert(public.load_gdsc().lines)),
        gives_way=name in combination_screens.GIVING_WAY,
        credits=(screen.credit,),
    )


_PUBLIC_DATASETS = {
    gdsc.NAME: BuiltIn(gdsc.TITLE, public.load_gdsc, credits=(gdsc.CREDIT,)),
    **{
        name: BuiltIn(
            screen.title,
            functools.partial(public.load_screen, name),
            gives_way=True,
            credits=(screen.credit,),
        )
        for name, screen in public_screens.SCREENS.items()
    },
    atlas.NAME: BuiltIn(
        atlas.TITLE,
        public.load_atlas,
        gives_way=True,
        credits=(gdsc.CREDIT, *(screen.credit for screen in public_screens.SCREENS.values())),
    ),
}
DATASETS: Shelf[Dataset] = Shelf(
    "datasets",
    "data set",
    formats.read_dataset,
    {name: _simulated_study(name) for name in simulation.STUDIES}
    | _PUBLIC_DATASETS
    | {
        simulated_atlas.NAME: BuiltIn(
            simulated_atlas.TITLE, simulated_atlas.build, simulated=True, gives_way=True
        )
    },
)
COMBINATIONS: Shelf[CombinationScreen] = Shelf(
    "combinations",
    "combination screen",
    formats.read_combinations,
    {
        **{name: _public_screen(name) for name in combination_screens.SCREENS},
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


def recommended_dataset() -> str:
    """What the app's own links open. A link that names none opens `default_dataset`."""
    has_atlas = DATASETS.is_built_in(atlas.NAME) and public.is_stored(atlas.NAME)
    return atlas.NAME if has_atlas else default_dataset()


def datasets() -> list[Item]:
    """Those that open without a download: the default, then the lab's own, which Compare therefore prefers."""
    fetched = filter(public.is_stored, _PUBLIC_DATASETS)
    names = dict.fromkeys([default_dataset(), *DATASETS.imported(), *fetched, *simulation.STUDIES])
    return [DATASETS.describe(name) for name in names]


def screens_beside(dataset: Dataset) -> dict[str, str]:
    """The titles of the combination screens on offer, by name. Simulated and real data are never mixed."""
    built_in = [simulation.DEMO_COMBINATIONS] if dataset.name == simulation.DEMO else []
    if has_gdsc() and not dataset.simulated:
        built_in = list(filter(COMBINATIONS.is_built_in, combination_screens.SCREENS))
    # A link that names no screen takes the first that fits, so the newer ones follow the lab's own.
    newer = [name for name in built_in if name in combination_screens.GIVING_WAY]
    names = [*(name for name in built_in if name not in newer), *COMBINATIONS.imported(), *newer]
    screens = map(COMBINATIONS.describe, names)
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
    """The shelf that has this name on it. What the lab has stored comes before what is built in."""
    for shelf in sorted(SHELVES, key=lambda shelf: not shelf.is_stored(name)):
        if shelf.has(name):
            return shelf
    raise UserError(
        f"There is nothing called “{name}”. There are: {', '.join(item.name for item in items())}."
    )


def files_of(source: Dataset | CombinationScreen | Samples) -> dict[str, str] | None:
    """The SHA-256 of each file that it was made from, if it is stored."""
    if not isinstance(source, Dataset):
        folder = (SAMPLES if isinstance(source, Samples) else COMBINATIONS).root / source.name
    elif DATASETS.is_built_in(source.name):
        folder = public.folder_of(source.name)
    else:
        folder = DATASETS.root / source.name
    return folders.read_about(folder)["provenance"].get("files") if folder.is_dir() else None


def _size_of(name: str) -> str:
    try:
        dataset = DATASETS.load(name)
    except UserError as error:
        return str(error)
    drugs, lines = dataset.response.shape
    size = f"{drugs:,} drugs on {lines:,} lines"
    return f"{size}. {dataset.caveat}" if dataset.caveat else size
