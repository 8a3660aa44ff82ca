"""Reading uploaded files in a worker. The result is the report, and a draft that waits for confirmation."""

import shutil
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from filelock import FileLock
from pydantic import Field

from macau_explorer.engine import library, settings
from macau_explorer.engine.errors import OptionError, UserError
from macau_explorer.engine.importing import kept, uploads
from macau_explorer.engine.importing.options import Options, Source, shelf_for
from macau_explorer.engine.importing.report import Report
from macau_explorer.engine.jobs import store
from macau_explorer.engine.jobs.effort import SHORT_SECONDS, Effort, Tier
from macau_explorer.engine.jobs.task import Arrays, Batch, Progress, Task

_BYTES_PER_SECOND = 1e8


class ImportTask(Task):
    """Another `attempt` reads the same files afresh, as after a download has failed."""

    # A draft that an earlier reader made may be misread.
    version: ClassVar[int] = 2

    upload: uploads.Id
    files: dict[uploads.Role, uploads.File] = Field(min_length=1, max_length=uploads.MOST_FILES)
    options: Options = Options()
    attempt: int = Field(1, ge=1, le=1000)

    def title(self) -> str:
        return f"Reading {max(self.files.values(), key=lambda file: file.size).name}"

    def effort(self) -> Effort:
        # Whoever sent the files has asked for them to be read, so this never counts as long.
        seconds = 1 + sum(file.size for file in self.files.values()) / _BYTES_PER_SECOND
        return Effort(1, min(seconds, SHORT_SECONDS))

    def tier(self) -> Tier:
        return "files"

    def fingerprint(self) -> str:
        return self.upload

    def batches(self) -> Sequence[Batch]:
        return [self._read]

    def report(self) -> Report | None:
        """The report on the files, or None until the task has run."""
        result = store.find(self)
        return None if result is None else Report.model_validate_json(result["report"].tobytes())

    def confirm(self, name: str, *, title: str = "") -> None:
        """Store the draft that the report describes, and delete the upload. Asking twice is as asking once."""
        shelf, draft = shelf_for(self.files), uploads.draft_folder(self.upload, self.id)
        with FileLock(settings.folder("locks") / "confirming"):
            if not draft.is_dir():
                if shelf.is_stored(name) and shelf.describe(name).upload == self.upload:
                    return
                raise UserError(
                    "These files have been imported already, or were left for over a day. Add them again."
                )
            library.check_name(shelf, name, draft)
            kept.keep(draft, self._sources(), redoes=uploads.history(self.upload).redoes, upload=self.upload)
            library.adopt(shelf, name, draft, title=title)
            uploads.discard(self.upload)

    def _sources(self) -> dict[str, Source]:
        return {role: uploads.source(self.upload, file) for role, file in self.files.items()}

    def _read(self, progress: Progress | None) -> Arrays:
        from macau_explorer.engine.importing.importer import read, write_draft
        from macau_explorer.engine.importing.sheet import Inputs

        report, draft = Report(), uploads.draft_folder(self.upload, self.id)
        shutil.rmtree(draft, ignore_errors=True)
        try:
            uploads.remember(self.upload, options=self.options)
            inputs = Inputs(self._sources(), self.options, report, progress or (lambda _: None))
            write_draft(read(inputs), inputs, draft)
        except OptionError as error:
            report.problem = error.without_options()
            report.remedies = [option.name for option in error.options]
        except UserError as error:
            report.problem = str(error)
        return {"report": np.frombuffer(report.model_dump_json().encode(), np.uint8)}
