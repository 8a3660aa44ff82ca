"""No flipped bit in a stored file gives other numbers, and a restored file works at once."""

import json
import random
import shutil
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from macau_explorer.engine import library
from macau_explorer.engine.data import simulation
from macau_explorer.engine.data.dataset import fingerprint_of
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.files import FORMAT_VERSION
from macau_explorer.engine.library import folders, formats
from tests.fixtures.make_home import tables_of
from tests.lab import stored

FIXTURES = Path(__file__).parents[2] / "fixtures"


def dataset_content(folder):
    dataset = formats.read_dataset(folder)
    return fingerprint_of(tables_of(dataset)), dataset.fingerprint, dataset.tissues, dataset.simulated


def combinations_content(folder):
    screen = formats.read_combinations(folder)
    return screen.fingerprint, screen.title, screen.measure, screen.simulated


def samples_content(folder):
    scored = formats.read_samples(folder)
    return scored.fingerprint, scored.title, scored.scaled_against


def flip(path, position, bit):
    content = bytearray(path.read_bytes())
    content[position] ^= 1 << bit
    path.write_bytes(content)


@pytest.mark.parametrize(
    ("version", "folder", "content"),
    [
        (1, "datasets/tiny", dataset_content),
        (FORMAT_VERSION, "datasets/tiny", dataset_content),
        (FORMAT_VERSION, "combinations/pairs", combinations_content),
        (FORMAT_VERSION, "samples/patients", samples_content),
    ],
)
def test_a_flipped_bit_is_refused_or_changes_nothing(version, folder, content, home):
    folder = shutil.copytree(FIXTURES / f"format-{version}" / folder, home / folder)
    sound, rng = content(folder), random.Random(0)
    for path in sorted(folder.iterdir()):
        refused = 0
        for position in rng.sample(range(path.stat().st_size), 60):
            flip(path, position, bit := rng.randrange(7))
            try:
                assert content(folder) == sound, (path.name, position, bit)
            except UserError:
                refused += 1
            flip(path, position, bit)
        assert refused
    assert content(folder) == sound


@pytest.mark.parametrize("version", [1, FORMAT_VERSION])
@pytest.mark.parametrize("name", ["lines.parquet", "about.json"])
def test_a_changed_tissue_is_refused_until_the_file_is_restored(version, name, home):
    shutil.copytree(FIXTURES / f"format-{version}", home)
    path = home / "datasets" / "tiny" / name
    position = path.read_bytes().index(b"skin")
    flip(path, position, 0)
    with pytest.raises(UserError, match=name):
        library.DATASETS.load("tiny")
    flip(path, position, 0)
    dataset = library.DATASETS.load("tiny")
    assert set(dataset.lines.tissue) == set(dataset.tissues) == {"skin"}


@pytest.mark.parametrize("version", [1, FORMAT_VERSION])
def test_a_transcriptome_is_checked_without_being_held_in_memory(version, demo, home):
    lines = demo.dataset.pathways.index
    genes = pd.DataFrame(np.random.default_rng(0).random((len(lines), 20_000)), lines).add_prefix("g")
    folder = library.DATASETS.root / stored(
        demo.dataset, line_features={**demo.dataset.line_features, "g": genes}
    )
    if version == 1:
        as_format_1(folder)
    tracemalloc.start()
    dataset = formats.read_dataset(folder)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < genes.to_numpy().nbytes / 3
    # Narrower labels leave the end of an array unread, which is where its checksum is tested.
    path = folder / "line-features-2.npz"
    flip(path, path.read_bytes().rindex(b"'<U6'") + 3, 1)
    with pytest.raises(UserError, match=path.name):
        dataset.features("line", "g")


def as_format_1(folder):
    about = folders.read_about(folder)
    kept = {key: value for key, value in about.items() if key not in ("sha256", "checksum")}
    (folder / "about.json").write_text(json.dumps(kept | {"format": 1}))


def test_simulated_and_real_combinations_are_offered_only_beside_their_like(demo):
    simulated = library.screen_beside(simulation.DEMO_COMBINATIONS, demo.dataset)
    for name, screen in {
        "made-up": simulated,
        "ours": replace(simulated, title="Ours", simulated=False),
    }.items():
        formats.write_combinations(screen, library.COMBINATIONS.root / name, provenance={})
    real = library.DATASETS.load(stored(demo.dataset))
    assert library.screens_beside(real) == {"ours": "Ours"}
    assert list(library.screens_beside(demo.dataset)) == [simulation.DEMO_COMBINATIONS, "made-up"]
    with pytest.raises(UserError, match="no combination screen “made-up”"):
        library.screen_beside("made-up", real)
    assert library.screen_beside("ours", real).fingerprint == simulated.fingerprint
    assert replace(simulated, scores=simulated.scores[1:]).fingerprint != simulated.fingerprint
