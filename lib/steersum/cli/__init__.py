"""The `steersum` command. A subcommand's module is imported only when that subcommand runs."""

import os
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import NamedTuple
lazy from importlib.metadata import version

lazy from steersum.cli.compare import run_compare
lazy from steersum.cli.documents import run_read
lazy from steersum.cli.runs import run_init, run_params, run_reference
lazy from steersum.cli.score import run_score
lazy from steersum.cli.summarize import run_summarize


class Command(NamedTuple):
    # Returns a function that takes the subcommand's parser and arguments, and returns the exit status.
    load_function: Callable[[], Callable[[ArgumentParser, list[str]], int | None]]
    help: str


COMMANDS = {
    "run": Command(lambda: run_params, "run the notebooks of a params file and write a report"),
    "summarize": Command(lambda: run_summarize, "summarise files, directories or data sets"),
    "score": Command(lambda: run_score, "score summaries from any system"),
    "compare": Command(lambda: run_compare, "test the differences between runs or systems"),
    "read": Command(lambda: run_read, "show the text that is read from files"),
    "init": Command(lambda: run_init, "copy out the notebooks, params and samples for editing"),
    "reference": Command(lambda: run_reference, "copy a run's tables, figures and scores, without text"),
}
_CONTROL_CHARACTER_PATTERN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # C0 and C1, except tab and newline


def main(argv: Sequence[str] | None = None) -> int:
    """Return the exit status: 0 on success, 1 if some documents failed, 2 if the command failed."""
    try:
        status = _dispatch_command(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()  # A full disk is reported here, and not as a traceback at exit.
        return status
    except BrokenPipeError:  # The consumer, such as `head`, closed the pipe.
        _drop_stdout()
        return 141
    except (ValueError, OSError, ModuleNotFoundError) as error:
        print_error(f"steersum: {error}")
        try:
            sys.stdout.flush()
        except OSError:
            _drop_stdout()
        return 2
    except KeyboardInterrupt:
        print_error("steersum: Interrupted. Finished summaries are in the store.")
        return 130


def _drop_stdout() -> None:
    """Redirect an unwritable standard output, so that Python's flush at exit keeps the exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _dispatch_command(arguments: list[str]) -> int:
    parser = ArgumentParser(prog="steersum", description="Controllable summaries of papers and patents.")
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name, command in COMMANDS.items():
        description = f"{command.help.capitalize()}."
        subparser = subparsers.add_parser(
            name, help=command.help, description=description, allow_abbrev=False
        )
        if arguments[:1] == [name]:
            return command.load_function()(subparser, arguments[1:]) or 0
    if not parser.parse_args(arguments).version:
        parser.print_help(sys.stderr)
        return 2
    print("steersum", version("steersum"))
    return 0


def parse_arguments(parser: ArgumentParser, arguments: list[str]) -> Namespace:
    """Parse options that may come between paths. An unknown option is rejected with its closest match."""
    args, unknown_arguments = parser.parse_known_intermixed_args(arguments)
    if not unknown_arguments:
        return args
    unknown_options = [
        argument.partition("=")[0] for argument in unknown_arguments if argument.startswith("-")
    ]
    argument = (unknown_options or unknown_arguments)[0]
    close_matches = get_close_matches(argument, parser._option_string_actions, n=1, cutoff=0.7)
    hint = f"Did you mean {close_matches[0]}?" if close_matches else f"See {parser.prog} --help."
    raise ValueError(f"Unknown argument {argument}. {hint}")


def format_option(name: str) -> str:
    return "--" + name.replace("_", "-")


def print_error(message: str) -> None:
    """Print to standard error. A parameter of `load` in `message` is shown as its command-line option."""
    message = re.sub(r"`(split|\w+_column)`", lambda match: format_option(match[1]), message)
    print(strip_control_characters(message), file=sys.stderr, flush=True)


def strip_control_characters(text: str) -> str:
    """Replace control characters with U+FFFD, so that a document cannot send terminal escape sequences."""
    return _CONTROL_CHARACTER_PATTERN.sub("\ufffd", text)
