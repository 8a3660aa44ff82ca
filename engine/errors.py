"""Errors that interfaces show as they are."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from pydantic import ValidationError


class UserError(Exception):
    """A request that cannot be met. The message names the cause and, where there is one, the remedy."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows. The fault is not in the code, so a traceback would only hide the message."""
        return [f"UserError: {self}"]


@dataclass(frozen=True)
class Option:
    """An option of a command and its function, and the values to choose from.

    `keys` lead into an option that is a mapping: ("response", "drug") is the drug column of the response file.
    """

    name: str
    values: tuple[str | bool, ...] = ()
    keys: tuple[str, ...] = ()

    def as_keyword(self) -> str:
        """As Python callers write it, such as rows={"response": "drugs"}."""
        choices = [{".".join(self.keys): value} if self.keys else value for value in self.values]
        return " or ".join(f"{self.name}={_literal(choice)}" for choice in choices) or f"{self.name}=..."

    def as_flag(self) -> str:
        """As the command line takes it, such as --rows response=drugs."""
        name, values = self.name.replace("_", "-"), list(map(str, self.values))
        if any(isinstance(value, bool) for value in self.values):
            return " or ".join(f"--{name}" if value else f"--no-{name}" for value in self.values)
        if self.keys:
            return f"--{name} {'.'.join(self.keys)}={', or '.join(values)}"
        return f"--{name} {'|'.join(values)}".rstrip()


def _literal(value: object) -> str:
    return repr(value) if isinstance(value, bool) else json.dumps(value, ensure_ascii=False)


class OptionError(UserError):
    """A refusal that an option would settle. Each interface names the option in its own way.

    `parts` are the text of the message, with each option at the place where it is to be named.
    `unnamed` is an option that may help too, but is not likely enough to be named.
    """

    def __init__(self, *parts: str | Option, unnamed: Option | None = None) -> None:
        super().__init__(*parts)
        self.options = [part for part in (*parts, unnamed) if isinstance(part, Option)]

    def __str__(self) -> str:
        return self.naming(Option.as_keyword)

    def naming(self, spell: Callable[[Option], str]) -> str:
        return "".join(part if isinstance(part, str) else f" ({spell(part)})" for part in self.args)

    def without_options(self) -> str:
        """The message for a page, which has a control for each option."""
        return "".join(part for part in self.args if isinstance(part, str))


def explain(error: ValidationError) -> str:
    """Options that were refused, in a sentence each."""
    sentences = []
    for problem in error.errors():
        reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if problem["loc"]:
            sentences.append(f"“{problem['loc'][0]}” cannot be {str(problem['input'])[:60]!r}.")
        sentences.append(f"{reason.replace('Input should', 'It should')}.")
    return " ".join(sentences)
