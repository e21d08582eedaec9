"""Typeset reports as an ACL paper, and check that everything fits and is legible."""

import json
import math
import re
import shutil
import subprocess
from pathlib import Path

import pypdfium2
import pytest

from steersum.reports.pages import render_template

MIN_FONT_SIZE = 7 * 72 / 72.27 - 0.001  # 7 TeX points in PDF units


def check_reports(report_directories, build_directory, font_package="times"):
    """Compile the tables and figures of each Report directory, and return the path of the PDF."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs pdflatex")
    build_directory = Path(build_directory) / "latex"
    build_directory.mkdir(parents=True)
    notebooks = []
    for index, directory in enumerate(map(Path, report_directories)):
        (build_directory / f"report{index}").symlink_to(directory.resolve())
        notebooks.append(json.loads((directory / "report.json").read_bytes()) | {"name": f"report{index}"})
        for path in directory.glob("*.tex"):
            assert not re.search(r"\\(resizebox|scalebox)", path.read_text(encoding="utf-8")), path
    source = render_template("tables.tex", notebooks=notebooks)
    source = source.replace("{times, ", f"{{{font_package}, " if font_package else "{")
    (build_directory / "tables.tex").write_text(source, encoding="utf-8")

    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "tables.tex"]
    process = subprocess.run(command, cwd=build_directory, capture_output=True, text=True, errors="replace")
    assert process.returncode == 0, process.stdout[-1500:]
    assert not re.findall(r"Overfull \\[hv]box.*|Float too large.*", process.stdout), process.stdout[-3000:]
    pdf_path = build_directory / "tables.pdf"
    small_text = "".join(character for character, size in iter_font_sizes(pdf_path) if size < MIN_FONT_SIZE)
    assert not small_text, f"Text under 7 pt: {small_text}"
    figure_paths = build_directory.glob("*/*.pdf", recurse_symlinks=True)
    assert not [path for path in figure_paths if b"/Type3" in path.read_bytes()]
    return pdf_path


def iter_font_sizes(pdf_path):
    """Yield each visible character of a PDF with its printed font size."""
    matrix = pypdfium2.raw.FS_MATRIX()
    with pypdfium2.PdfDocument(pdf_path) as document:
        for page in document:
            text_page = page.get_textpage()
            for index in range(text_page.count_chars()):
                character = chr(pypdfium2.raw.FPDFText_GetUnicode(text_page, index))
                if character.isprintable() and not character.isspace():
                    pypdfium2.raw.FPDFText_GetMatrix(text_page, index, matrix)
                    font_size = pypdfium2.raw.FPDFText_GetFontSize(text_page, index)
                    yield character, font_size * math.hypot(matrix.c, matrix.d)
