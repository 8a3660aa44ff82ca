import numpy as np
import pytest

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.files import FORMAT_VERSION
from macau_explorer.engine.jobs import runner, store
from tests.engine.jobs.toys import Toy

ARRAYS = {"weights": np.arange(6.0).reshape(2, 3), "names": np.array(["α", "b"]), "scale": np.array(2.0)}


def test_arrays_come_back_equal_and_read_only(tmp_path):
    store.write(tmp_path / "a.npz", ARRAYS)
    read = store.read(tmp_path / "a.npz")
    np.testing.assert_equal(read, ARRAYS)
    assert not any(array.flags.writeable for array in read.values())


def test_large_results_stay_in_memory_as_far_as_their_bytes_allow(tmp_path, monkeypatch):
    # Each stands for 20 MB, and takes none.
    monkeypatch.setattr(store, "read", lambda _: {"draws": np.broadcast_to(np.int8(0), 20 * 2**20)})
    paths = [tmp_path / f"{tissue}.npz" for tissue in range(32)]
    for path in paths:
        path.touch()
    held = [store._read_once(path) for path in paths]
    assert all(store._read_once(path) is arrays for path, arrays in zip(paths[16:], held[16:], strict=True))
    assert store._read_once(paths[0]) is not held[0]


def test_no_cut_or_changed_byte_gives_other_numbers(tmp_path):
    path = tmp_path / "a.npz"
    store.write(path, ARRAYS)
    sound = path.read_bytes()
    for position in range(len(sound)):
        flipped = sound[:position] + bytes([sound[position] ^ 0x55]) + sound[position + 1 :]
        for damaged in (sound[:position], flipped):
            path.write_bytes(damaged)
            if (read := store.read(path)) is None:
                assert not path.exists()
            else:
                np.testing.assert_equal(read, ARRAYS)


def test_a_pickle_is_never_loaded(tmp_path):
    np.savez(tmp_path / "a.npz", format=FORMAT_VERSION, values=np.array([{"any": "object"}]))
    assert store.read(tmp_path / "a.npz") is None


def test_a_newer_format_is_refused_by_name_and_kept(tmp_path):
    np.savez(tmp_path / "a.npz", unreadable=np.array([{}]), format=FORMAT_VERSION + 1)
    with pytest.raises(UserError, match=rf"a\.npz is stored in format {FORMAT_VERSION + 1}"):
        store.read(tmp_path / "a.npz")
    assert (tmp_path / "a.npz").exists()


def test_require_names_each_missing_task_once():
    runner.run(Toy(name="there"))
    with pytest.raises(store.Pending) as pending:
        store.require(Toy(name="there"), Toy(name="missing"), Toy(name="missing"))
    assert pending.value.tasks == [Toy(name="missing")]


def test_a_result_that_was_read_and_then_forgotten_is_missing():
    runner.run(Toy())
    with store.recording() as used:
        store.find(Toy())
    store.forget(Toy().fingerprint())
    assert (used, store.find(Toy())) == ({Toy().id: Toy()}, None)


def test_a_large_array_whose_header_shrinks_is_not_read_in_part(tmp_path):
    path = tmp_path / "a.npz"
    store.write(path, {"values": np.arange(30_000.0)})
    path.write_bytes(path.read_bytes().replace(b"(30000,)", b"(10000,)"))
    assert store.read(path) is None
