import json


def list_files(directory):
    return {path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file()}


def read_files(directory):
    return {name: (directory / name).read_bytes() for name in list_files(directory)}


def write_run_rows(directory, rows, settings=()):
    """Write the output directory of a run whose one notebook reported `rows`, and return it."""
    (directory / "notebook").mkdir(parents=True)
    (directory / "notebook/fc_rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    report = {"settings": settings, "items": [{"kind": "file", "files": ["fc_rows.jsonl"]}]}
    (directory / "notebook/report.json").write_text(json.dumps(report))
    manifest = {"run": "toy", "versions": {"steersum": ""}, "notebooks": [{"name": "notebook"}], "files": []}
    (directory / "manifest.json").write_text(json.dumps(manifest))
    return directory
