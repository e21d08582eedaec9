"""`steersum run`, `init` and `reference`."""

import json
import shutil
import sys
from argparse import ArgumentParser
from pathlib import Path

from steersum.cli import parse_arguments, print_error, strip_control_characters
from steersum.runs.plan import get_bundled_directory, read_plan
lazy from steersum.runs.reference import copy_reference
lazy from steersum.runs.runner import run_dry, run_plan
lazy from steersum.runs.validation import check_inputs

_BUNDLED_FILE_PATTERNS = {"notebooks": "*.ipynb", "params": "**/*.yaml", "samples": "*.*"}


def run_params(parser: ArgumentParser, arguments: list[str]) -> int:
    parser.add_argument("params", help="a YAML file, or the name of one in params/, such as quick")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="set a parameter in every notebook that has it; NAME.KEY=VALUE sets it in one",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="output directory (default: outputs/PARAMS)")
    parser.add_argument(
        "--dry-run", action="store_true", help="show the prompts and count the generations; load no model"
    )
    args = parse_arguments(parser, arguments)
    plan = read_plan(args.params, args.set)
    check_inputs(plan)
    if args.dry_run:
        return 0 if run_dry(plan, _print_request) else 1
    print(run_plan(plan, args.out or Path("outputs", plan.name)))
    return 0


def _print_request(request: dict[str, object]) -> None:
    if sys.stdout.isatty():
        fields = "".join(f"{name}: {value}\n" for name, value in request.items() if value is not None)
        print(strip_control_characters(fields))
    else:
        print(json.dumps(request))


def run_init(parser: ArgumentParser, arguments: list[str]) -> int:
    parser.add_argument(
        "directory", nargs="?", type=Path, default=Path(), help="destination (default: the working directory)"
    )
    output_directory = parse_arguments(parser, arguments).directory
    for name, pattern in _BUNDLED_FILE_PATTERNS.items():
        bundled_directory = get_bundled_directory(name)
        for source in sorted(bundled_directory.glob(pattern)):
            destination = output_directory / name / source.relative_to(bundled_directory)
            if destination.exists():
                print_error(f"{destination} already exists and was not changed.")
            else:
                destination.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, destination)
        print(output_directory / name)
    return 0


def run_reference(parser: ArgumentParser, arguments: list[str]) -> int:
    parser.add_argument("run", type=Path, help="the output directory of a finished run")
    parser.add_argument(
        "--out", type=Path, default=Path("outputs/reference"), metavar="DIR", help="default: %(default)s"
    )
    args = parse_arguments(parser, arguments)
    print(*copy_reference(args.run, args.out), sep="\n")
    return 0
