import errno
import shutil

import pytest

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.jobs import runner, store
from tests.engine.jobs.toys import Toy


def values(task, **options):
    return runner.run(task, **options)["values"].tolist()


def batches_run():
    return [index for _, index in Toy.ran]


def fail_at(batch, error):
    def hook(_task, index, _progress):
        if index == batch:
            raise error

    Toy.hooks.append(hook)


@pytest.mark.parametrize("workers", ["1", "2", "7"])
def test_any_number_of_workers_gives_the_same_result(workers, monkeypatch):
    monkeypatch.setenv("MACAU_WORKERS", workers)
    assert values(Toy(parts=9)) == Toy(parts=9).expected()
    assert sorted(batches_run()) == list(range(9))


def test_a_stored_result_is_not_computed_again_and_leaves_no_batches():
    assert values(Toy()) == values(Toy())
    assert batches_run() == [0, 1, 2, 3]
    assert not store.batch_folder(Toy()).exists()


def test_progress_rises_to_one():
    shares = []
    Toy.hooks.append(lambda _task, _index, progress: progress(0.5))
    runner.run(Toy(parts=2), progress=shares.append)
    assert shares == [0, 0.25, 0.5, 0.75, 1, 1]


def test_a_run_resumes_after_an_error():
    fail_at(2, ZeroDivisionError())
    with pytest.raises(ZeroDivisionError):
        runner.run(Toy())
    Toy.hooks.clear()
    assert values(Toy()) == Toy().expected()
    assert batches_run() == [0, 1, 2, 3]


def test_a_longer_run_extends_a_shorter_one():
    for parts in (3, 5, 2):
        task = Toy(parts=parts, extensible=True)
        assert values(task) == task.expected()
    assert batches_run() == [0, 1, 2, 3, 4]


def test_a_run_that_is_always_asked_to_pause_still_advances():
    for turn in range(1, 4):
        with pytest.raises(runner.Paused):
            runner.run(Toy(), pause=lambda: True)
        assert len(Toy.ran) == turn
    assert values(Toy(), pause=lambda: True) == Toy().expected()


def test_prerequisites_run_first():
    runner.run(Toy(parts=1, after="before"))
    assert [name for name, _ in Toy.ran] == ["before"] * 4 + ["toy"]


def test_a_truncated_result_is_computed_again():
    runner.run(Toy())
    path = store.result_path(Toy())
    path.write_bytes(path.read_bytes()[:100])
    assert values(Toy()) == Toy().expected()


def test_only_the_truncated_batches_are_computed_again():
    runner.run(Toy(parts=6, extensible=True))
    for index in (0, 1, 3, 5):
        (store.batch_folder(Toy(extensible=True)) / f"{index}.npz").write_bytes(b"PK")
    assert values(Toy(parts=7, extensible=True)) == Toy(parts=7).expected()
    assert sorted(batches_run()[6:]) == [0, 1, 3, 5, 6]


def test_a_run_survives_another_that_finishes_first_and_clears_the_batches():
    def overtake(task, index, _progress):
        if index == 2:
            Toy.hooks.clear()
            runner.run(task)

    Toy.hooks.append(overtake)
    assert values(Toy()) == Toy().expected()


def test_batches_that_keep_vanishing_end_in_a_message():
    Toy.hooks.append(lambda task, *_: shutil.rmtree(store.batch_folder(task), ignore_errors=True))
    with pytest.raises(UserError, match="keep being deleted"):
        runner.run(Toy())


def test_a_full_disk_within_a_batch_is_explained():
    fail_at(0, OSError(errno.ENOSPC, "No space left on device"))
    with pytest.raises(UserError, match="is full"):
        runner.run(Toy())
