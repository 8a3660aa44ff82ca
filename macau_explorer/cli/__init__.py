"""The command line. Commands import the engine when they run, so that --help answers at once."""

import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from pydantic import ValidationError

from macau_explorer.cli import common, data, fits, mirror, stratify, validation, views
from macau_explorer.engine.errors import Option, OptionError, UserError, explain

commands = typer.Typer(
    help="Which active pathway makes cells sensitive to drugs against which target. With no command, serves the app.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=1, max=65535)]
Precompute = Annotated[bool, typer.Option(help="Queue the fits of all tissues at start.")]


@commands.callback(invoke_without_command=True)
def _default(
    context: typer.Context, host: Host = "127.0.0.1", port: Port = 8050, precompute: Precompute = True
) -> None:
    context.call_on_close(common.command_scope.close)
    if context.invoked_subcommand is None:
        serve(context, host, port, precompute)


@commands.command()
def serve(
    context: typer.Context, host: Host = "127.0.0.1", port: Port = 8050, precompute: Precompute = True
) -> None:
    """Serve the app."""
    from macau_explorer.server import serving

    serving.serve(context.obj, host=host, port=port, precompute=precompute)


commands.command()(fits.fit)
commands.command()(validation.validate)
commands.command()(fits.synergy)
commands.command()(stratify.stratify)
commands.command()(fits.precompute)
commands.command()(views.recompute)
commands.command("import")(data.import_)
commands.command()(data.score)
commands.command()(data.datasets)
commands.command()(data.export)
commands.command()(data.delete)
commands.command()(mirror.mirror)


def run(build_server: Callable[[], Any]) -> None:
    try:
        commands(obj=build_server, prog_name="macau-explorer")
    except OptionError as error:
        sys.exit(f"Error: {error.naming(Option.as_flag)}")
    except UserError as error:
        sys.exit(f"Error: {error}")
    except ValidationError as error:
        sys.exit(f"Error: {explain(error)}")
    except OSError as error:
        sys.exit(f"Error: {error.strerror}: {error.filename}" if error.filename else f"Error: {error}")
