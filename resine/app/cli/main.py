"""The entry point."""

import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from resine import __version__
from resine.core.errors import ResineError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for name in ("convert", "pitch", "analyze", "app", "train", "evaluate", "models", "pretrain"):
    if find_spec(f"resine.app.cli.{name}"):
        app.command(name)(getattr(import_module(f"resine.app.cli.{name}"), name))


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"resine {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Take a recording apart into sinusoids, pitch, harmonics and noise, and build it again."""


def main() -> None:
    try:
        app(prog_name="resine")
    except ResineError as error:
        print(f"resine: {error}", file=sys.stderr)
        sys.exit(1)
