"""The command line. Each command calls the function of its name, and only that imports the engine."""

import sys
from typing import Annotated

import typer
from pydantic import ValidationError

import macau_explorer
from macau_explorer.cli import analyses, data, evidence, measured_pairs, predicted_pairs, saved, small_screens
from macau_explorer.engine.errors import Option, OptionError, UserError, explain

commands = typer.Typer(
    help="Which active pathway makes cells sensitive to drugs against which target. With no command, serves the app.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=1, max=65535)]
Precompute = Annotated[bool, typer.Option(help="Queue the findings and the fits of all tissues at start.")]


@commands.callback(invoke_without_command=True)
def _default(
    context: typer.Context, host: Host = "127.0.0.1", port: Port = 8050, precompute: Precompute = True
) -> None:
    if context.invoked_subcommand is None:
        serve(host, port, precompute)


@commands.command()
def serve(host: Host = "127.0.0.1", port: Port = 8050, precompute: Precompute = True) -> None:
    """Serve the app."""
    macau_explorer.serve(host=host, port=port, precompute=precompute)


commands.command()(evidence.findings)
commands.command()(small_screens.resembles)
commands.command()(small_screens.predict)
commands.command()(analyses.fit)
commands.command()(analyses.validate)
commands.command()(measured_pairs.combinations)
commands.command()(predicted_pairs.combine)
commands.command()(analyses.synergy)
commands.command()(analyses.stratify)
commands.command()(analyses.precompute)
commands.command()(analyses.recompute)
commands.command()(saved.report)
commands.command("import")(data.import_)
commands.command()(data.curves)
commands.command()(data.score)
commands.command()(data.pool)
commands.command()(data.datasets)
commands.command()(data.export)
commands.command()(data.delete)
commands.command()(data.mirror)


def run() -> None:
    try:
        commands(prog_name="macau-explorer")
    except OptionError as error:
        sys.exit(f"Error: {error.naming(Option.as_flag)}")
    except UserError as error:
        sys.exit(f"Error: {error}")
    except ValidationError as error:
        sys.exit(f"Error: {explain(error)}")
    except OSError as error:
        sys.exit(f"Error: {error.strerror}: {error.filename}" if error.filename else f"Error: {error}")
