"""The ``jaxmh`` command."""

import argparse
import importlib
import os
import sys
from collections.abc import Callable, Sequence

_COMMANDS = ("select", "compare", "report", "algorithms", "audit")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return the exit status."""
    parser = argparse.ArgumentParser(
        prog="jaxmh", description="Population-based optimizers and feature selection on JAX."
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in _COMMANDS:
        command = importlib.import_module(f"jaxmh.cli.{name}")
        subparser = subparsers.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(command=command.run)
    arguments = parser.parse_args(argv)
    return launch(arguments.command, arguments)


def launch(command: Callable[[argparse.Namespace], int], arguments: argparse.Namespace) -> int:
    """Run a command with compiled programs cached on disk, and bad input told in one line."""
    from jaxmh.engine import enable_persistent_cache

    enable_persistent_cache()
    try:
        return command(arguments)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
