"""The ``cellsieve`` command."""

import atexit
import gc
import io
import logging
import sys
from typing import Annotated

import typer

from cellsieve import __version__
from cellsieve.cli import analysing, experiment, images, results, training
from cellsieve.cli.segmenting import segment_command
from cellsieve.cli.terminal import printed_warnings
from cellsieve.engine.errors import InputError, is_out_of_memory
from cellsieve.engine.given.declaration import GIVEN_NUCLEI
from cellsieve.engine.methods import METHODS

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(images.info)
app.command()(training.train)
for method in (*METHODS.values(), GIVEN_NUCLEI):
    app.command(method.name, help=method.summary)(segment_command(method))
app.command()(training.learn_shape)
app.command()(results.track)
app.command()(analysing.analyse)
for command in (experiment.conditions, experiment.gate, experiment.summarise):
    app.command()(command)
app.command()(results.report)
app.command()(experiment.plot)
app.command()(experiment.overlay)
app.command()(results.export)
app.command()(results.score)
app.command()(images.view)


@app.command("compile")
def _compile() -> None:
    """Compile the numerical code now, so that no first run has to wait for it."""
    from cellsieve.api.warming import compile_engine

    compile_engine()


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Outline, classify and count nuclei and cells, from a few clicks or none."""


def main() -> None:
    # Imports make many objects and no garbage; searching them, then and at exit, only costs time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # What tifffile logs about a broken file reaches the user as our own error.
    logging.getLogger("tifffile").disabled = True
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Windows leaves patterns to each program, and here one stands for a movie.
        with printed_warnings():
            app(windows_expand_args=False)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        print("error: the memory ran out: close other programs, or use less data", file=sys.stderr)
        sys.exit(1)
