"""Word documents."""

import docx
from docx.enum.style import WD_STYLE_TYPE

from tests.documents.file_factories import make_docx

SUPERSCRIPT = '<w:vertAlign w:val="superscript"/>'
SYMBOL_FONT = '<w:rFonts w:ascii="Symbol"/>'


def make_run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def make_math_part(tag, text):
    return f"<m:{tag}><m:r><m:t>{text}</m:t></m:r></m:{tag}>"


def test_read_docx_keeps_values_and_drops_hidden_text(load_bytes):
    power = f"<m:sSup>{make_math_part('e', '10')}{make_math_part('sup', '-3')}</m:sSup>"
    fraction = f"<m:f>{make_math_part('num', 'a+b')}{make_math_part('den', '2')}</m:f>"
    expected_by_content = {
        make_run("10") + make_run("1", SUPERSCRIPT) + make_run("2", SUPERSCRIPT): "10^12",
        make_run("2021.") + make_run("8", SUPERSCRIPT) + make_run(" Yes"): "2021 [8]. Yes",
        '<w:r><w:sym w:font="Symbol" w:char="F0A3"/><w:t>7</w:t></w:r>': "≤7",
        make_run("-4 mW", SYMBOL_FONT) + make_run("\uf0b1\uf0b4\uf0d6\uf0e5", SYMBOL_FONT): "−4 µΩ±×√∑",
        "<w:r><w:noBreakHyphen/><w:t>20</w:t></w:r>": "-20",
        f"<m:oMath>{power}</m:oMath>": "10^-3",
        f"<m:oMath><m:d><m:e>{fraction}</m:e></m:d></m:oMath>": "((a+b)/2)",
        make_run("hidden", "<w:vanish/>") + make_run("shown", '<w:vanish w:val="0"/>'): "shown",
        make_run("hidden", '<w:rStyle w:val="Secret"/>') + make_run("shown"): "shown",
        f"<w:del><w:r><w:delText>loud</w:delText></w:r></w:del><w:ins>{make_run('quiet')}</w:ins>": "quiet",
    }
    document = docx.Document()
    document.styles.add_style("Secret", WD_STYLE_TYPE.CHARACTER).font.hidden = True
    paragraphs = [make_run("Observation ") + content for content in expected_by_content]
    [doc] = load_bytes("a.docx", make_docx(*paragraphs, document=document))
    assert doc.text.splitlines() == [f"Observation {text}" for text in expected_by_content.values()]


def test_read_docx_keeps_prose_and_counts_the_rest(load_bytes):
    document = docx.Document()
    document.add_heading("On pumps", 0)
    document.add_heading("Methods", 1)
    document.add_paragraph("Noise fell", "List Bullet")
    document.add_paragraph("Figure 1. A pump.", "Caption")
    value_cell, prose_cell = document.add_table(1, 2).rows[0].cells
    value_cell.text, prose_cell.text = "2.5 litres", "Both seals failed."
    [doc] = load_bytes("a.docx", make_docx(document=document))
    assert (doc.title, doc.text) == ("On pumps", "Methods\n- Noise fell\nBoth seals failed.")
    assert doc.meta == {"unread_characters": len("Figure 1. A pump." + "2.5 litres")}
