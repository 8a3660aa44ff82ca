"""What an import understood, as data for the command line and the page to show."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel

Topic = Literal["Files", "Responses", "Drugs", "Lines", "Pathways", "Tissues"]
TOPICS: tuple[Topic, ...] = ("Files", "Responses", "Drugs", "Lines", "Pathways", "Tissues")
_MOST_NAMES = 2000


class Finding(BaseModel):
    """`code` is stable, for programs; `text` is for people."""

    topic: Topic
    code: str
    text: str
    count: int | None = None
    names: list[str] = []
    warning: bool = False


class FileReading(BaseModel):
    """How one file was read, and the other ways in which it could be."""

    role: str
    name: str
    layout: str = ""
    header: list[str] = []
    columns: dict[str, str] = {}
    rows: str = ""
    row_choices: list[str] = []
    sheet: str = ""
    sheet_choices: list[str] = []

    def describe(self) -> str:
        used = ", ".join(f"{role_label(role)} from “{name}”" for role, name in self.columns.items() if name)
        sheet = f"sheet “{self.sheet}”" if self.sheet else ""
        rows = f"{self.rows} in rows" if self.rows else ""
        return "; ".join(part for part in (self.layout, sheet, rows, used) if part)


class Question(BaseModel):
    """A name that could be any of the candidates (id -> label). It is unmatched until the user chooses."""

    side: Literal["line", "drug"]
    name: str
    label: str = ""
    candidates: dict[str, str]


class Matching(BaseModel):
    """For matching by hand: the screen's names and what they might stand for, both as id -> label."""

    names: dict[str, str] = {}
    unmatched: list[str] = []
    known: dict[str, str] = {}


class Coverage(BaseModel):
    pathway: str
    found: int
    genes: int
    kept: bool


class Offers(BaseModel):
    """What the files leave to choose.

    matching    by side, "line" or "drug"
    stated      what the file says its values are
    disputed    the measures that contradict that
    conditions  header -> the values by which repeated rows differ
    unreadable  the texts that were found among numbers
    """

    matching: dict[str, Matching] = {}
    stated: str = ""
    disputed: list[str] = []
    conditions: dict[str, list[str]] = {}
    unreadable: list[str] = []


class Report(BaseModel):
    """Filled in as the files are read, so that a refusal still shows how far they got."""

    files: list[FileReading] = []
    findings: list[Finding] = []
    questions: list[Question] = []
    coverage: list[Coverage] = []
    summary: str = ""
    problem: str = ""
    # The names of the options that might settle the problem.
    remedies: list[str] = []
    # What the page offers to choose from. None of it is stored with the data.
    offers: Offers = Offers()

    def say(self, topic: Topic, code: str, text: str, *, warning: bool = False) -> None:
        self.findings.append(Finding(topic=topic, code=code, text=text, warning=warning))

    def tally(
        self, topic: Topic, code: str, text: str, what: int | Iterable[str], *, warning: bool = False
    ) -> None:
        """Record a count, or names and their count, unless there are none."""
        names = [] if isinstance(what, int) else list(dict.fromkeys(what))
        count = what if isinstance(what, int) else len(names)
        if count:
            self.findings.append(
                Finding(
                    topic=topic, code=code, text=text, count=count, names=names[:_MOST_NAMES], warning=warning
                )
            )

    def about(self, topic: Topic) -> list[Finding]:
        return [finding for finding in self.findings if finding.topic == topic]


def role_label(role: str) -> str:
    """A column's role as people write it."""
    labels = {"cosmic_id": "COSMIC id", "drug_a": "drug A", "drug_b": "drug B"}
    return labels.get(role, role.replace("_", " "))
