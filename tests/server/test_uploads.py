import io
import os
import zipfile

import pytest
from flask import Flask

from macau_explorer.engine import library
from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import limits, uploads
from macau_explorer.engine.importing.options import Options
from macau_explorer.engine.importing.task import ImportTask
from macau_explorer.engine.jobs import runner
from macau_explorer.engine.tasks import parse_task
from macau_explorer.server import add_routes
from tests.lab import CLEAN, text_of

UPLOAD = "a" * 24


@pytest.fixture
def client(monkeypatch):
    monkeypatch.setenv("MACAU_URL_PREFIX", "/macau/")
    server = Flask(__name__)
    add_routes(server)
    return server.test_client()


def send(client, role, text, *, name="table.csv", upload=UPLOAD):
    return client.put(f"/macau/uploads/{upload}/{role}", query_string={"name": name}, data=text)


def read(**options):
    task = ImportTask(upload=UPLOAD, files=uploads.files(UPLOAD), options=Options(**options))
    runner.run(parse_task(task.dump()))
    return task


def confirm(client, task, name):
    return client.put("/macau/library", json={"task": task.model_dump(mode="json"), "name": name})


def test_from_upload_to_export_and_deletion(client, home):
    for role, table in CLEAN.items():
        assert send(client, role, text_of(table), name="../../x.csv").status_code == 204
    refused = read()
    assert refused.report().problem.endswith("Choose the measure.")
    assert refused.report().remedies == ["measure"]
    assert confirm(client, refused, "ours").status_code == 400
    task = read(measure="ln_ic50_um")
    assert library.DATASETS.imported() == []
    assert "already" in confirm(client, task, "demo").text
    assert confirm(client, task, "ours").status_code == 204
    assert confirm(client, task, "ours").status_code == 204
    assert "imported already" in confirm(client, task, "again").text
    assert library.DATASETS.load("ours").response.shape == (12, 34)
    assert [*(home / "uploads").iterdir(), *(home / "results").iterdir()] == []
    with client.get("/macau/library/ours.zip") as sent, zipfile.ZipFile(io.BytesIO(sent.data)) as archive:
        assert "response.csv" in archive.namelist()
    assert client.delete("/macau/library/ours").status_code == 204
    assert library.DATASETS.imported() == []


def test_a_replaced_or_removed_file_leaves_the_disk(client, home):
    send(client, "response", "first")
    send(client, "response", "second")
    assert sorted(path.read_text()[:6] for path in (home / "uploads" / UPLOAD).iterdir()) == [
        "second",
        '{"resp',
    ]
    client.delete(f"/macau/uploads/{UPLOAD}/response")
    assert [path.name for path in (home / "uploads" / UPLOAD).iterdir()] == ["files.json"]


def test_what_is_too_large_or_cut_short_is_not_kept(client, home, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    assert "more than 10 bytes" in send(client, "response", "x" * 11).text
    with pytest.raises(UserError, match="Only part"):
        uploads.receive(UPLOAD, "response", "table.csv", io.BytesIO(b"half"), 8)
    assert [path for path in home.rglob("*") if path.is_file()] == []


def test_ids_and_roles_are_never_paths(client):
    assert send(client, "response", "x", upload="..").status_code == 400
    assert send(client, "drug:..", "x").status_code == 400
    assert client.delete("/macau/uploads/..").status_code == 400
    fields = {"upload": UPLOAD, "files": {"response": {"id": "../about.json", "name": "x", "size": 1}}}
    with pytest.raises(UserError, match="pattern"):
        parse_task({"kind": "ImportTask", "fields": fields})


def test_abandoned_uploads_are_swept(client, home):
    send(client, "response", "x")
    os.utime(home / "uploads" / UPLOAD, (0, 0))
    send(client, "response", "x", upload="b" * 24)
    assert [path.name for path in (home / "uploads").iterdir()] == ["b" * 24]
