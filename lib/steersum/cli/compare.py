"""`steersum compare`."""

from argparse import ArgumentParser
from pathlib import Path

from steersum.cli import parse_arguments, strip_control_characters
from steersum.reports.tables import format_table
from steersum.runs.comparison import Comparison
from steersum.runs.loading import load_run
from steersum.runs.output_directory import read_manifest
lazy from steersum.runs.plan import make_notebook_plan
lazy from steersum.runs.runner import run_plan

_RUN_NAME = "compare"


def run_compare(parser: ArgumentParser, arguments: list[str]) -> int:
    parser.add_argument(
        "runs", nargs="+", metavar="RUN", help="output directories of runs, or files of scores"
    )
    parser.add_argument("--metrics", help="the columns to compare, separated by commas (default: all scores)")
    parser.add_argument(
        "--by", help="the columns that identify a system, separated by commas (default: inferred)"
    )
    parser.add_argument(
        "--baseline", metavar="LABEL", help="such as lead or guidance=1 (default: the first run or system)"
    )
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="also write a report, with the most different documents"
    )
    args = parse_arguments(parser, arguments)
    manifest = read_manifest(args.out) if args.out else None
    if manifest and manifest["run"] != _RUN_NAME:
        raise ValueError(f"{args.out} contains the run {manifest['run']!r}. Choose another --out.")
    by = [column.strip() for column in args.by.split(",")] if args.by else None
    comparison = Comparison(load_run(args.runs), args.metrics, by, args.baseline)
    print("System minus baseline [95% intervals]")
    for _, cells in format_table(comparison.compute_differences()).iterrows():
        lines = [f"{heading:<32}{cell}" for heading, cell in cells.items()]
        print(strip_control_characters("\n".join(["", *lines])))
    if args.out:
        parameters = {"runs": args.runs, "metrics": comparison.metrics, "by": by, "baseline": args.baseline}
        plan = make_notebook_plan(_RUN_NAME, "Comparison", "13_compare_runs", parameters)
        print(f"\n{run_plan(plan, args.out)}")
    return 0
