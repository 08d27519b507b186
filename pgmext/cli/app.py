"""The entry point: finds the commands, and turns bad input into one line and status 2."""

import io
import pkgutil
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import pgmext
from pgmext.cli import commands
from pgmext.cli.outputs import check_outputs
from pgmext.core import PgmextError, printable

_UsageError: Any = typer.BadParameter.__base__  # typer does not export it


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Let a repeatable option take several values at once: ``--given C=active B=active``."""
        options = {flag: option for option in self.get_params(ctx) for flag in option.opts}
        spread: list[str] = []
        repeated = None
        for word in args:
            flag = word.partition("=")[0]
            if word.startswith("--") or (word.startswith("-") and flag in options):
                repeated = flag if flag in options and options[flag].multiple else None
            elif repeated and spread[-1] != repeated:
                spread.append(repeated)
            spread.append(word)
        return super().parse_args(ctx, spread)

    def invoke(self, ctx: Any) -> Any:
        check_outputs(ctx.params)
        return super().invoke(ctx)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"pgmext {pgmext.__version__}, with pgmpy {version('pgmpy')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Explain, check and learn Bayesian networks."""


def _application(args: Sequence[str]) -> typer.Typer:
    settings = {"help_option_names": ["-h", "--help"]}
    app = typer.Typer(add_completion=False, rich_markup_mode=None, context_settings=settings)
    app.callback()(_root)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in args[:1] if args and args[0] in names else names:
        app.command(cls=_Command)(getattr(import_module(f"{commands.__name__}.{name}"), name))
    return app


def main(args: Sequence[str] | None = None) -> None:
    """Run a command, and exit with 0, with 1 if a check disagrees, or with 2 for bad input."""
    args = list(sys.argv[1:] if args is None else args) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # reports hold arrows and bars, in any locale
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="pgmpy")
            warnings.showwarning = lambda message, *_, **__: _say("Warning", message)
            command = typer.main.get_command(_application(args))
            sys.exit(command.main(args, prog_name="pgmext", standalone_mode=False) or 0)
    except _UsageError as error:
        message = error.format_message()
        stop = "" if message.endswith((".", "?", "?)")) else "."
        _say(
            "Error",
            f"{message}{stop} See {error.ctx.command_path if error.ctx else 'pgmext'} --help.",
        )
        sys.exit(2)
    except PgmextError as error:
        _say("Error", error)
        sys.exit(2)
    except OSError as error:
        _say("Error", f"{error.filename}: {error.strerror}" if error.filename else error)
        sys.exit(2)


def _say(kind: str, message: object) -> None:
    print(f"{kind}: {printable(str(message))}", file=sys.stderr)
