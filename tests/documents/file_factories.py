"""Small model-written documents in each format."""

import gzip
import io
import json

import docx
import openpyxl
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from steersum.documents.loading import load

PROSE = "Pumps move water. Valves stop the flow."

JATS = """<?xml version="1.0"?><!DOCTYPE article SYSTEM "absent.dtd">
<article xmlns:mml="http://www.w3.org/1998/Math/MathML"><front><article-meta>
<title-group><article-title>On <italic>pumps</italic></article-title></title-group>
<pub-date><day>3</day><month>6</month><year>2020</year></pub-date>
<abstract abstract-type="graphical"><p>A picture.</p></abstract>
<abstract><sec><title>Aim</title><p>We pump.</p></sec><sec><p>It works.</p></sec></abstract>
<abstract abstract-type="executive-summary"><title>eLife digest</title><p>Pumps help.</p>
<p><bold>DOI:</bold> <ext-link ext-link-type="doi">10.1/a</ext-link></p></abstract>
</article-meta></front><body><sec><label>1</label><title>Results</title>
<p>The &alpha; pump moves
H<sub>2</sub>O<fig><caption><p>A caption.</p></caption></fig> at <inline-formula><alternatives>
<tex-math>$v$</tex-math><mml:math><mml:mi>v</mml:mi></mml:math></alternatives></inline-formula> knots.</p>
<code><![CDATA[<?xml version="1.0"?><a/>]]></code></sec></body>
<back><ref-list><ref>A book.</ref></ref-list></back>
<sub-article><body><p>Dear authors.</p></body></sub-article></article>"""


def make_patent(number, kind="utility", related=""):
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE us-patent-grant SYSTEM "us-patent-grant-v45.dtd" [ ]>
<us-patent-grant><us-bibliographic-data-grant><publication-reference><document-id><country>US</country>
<doc-number>{number:08}</doc-number><kind>B2</kind><date>20150106</date></document-id></publication-reference>
<application-reference appl-type="{kind}"><document-id><date>20120101</date></document-id>
</application-reference>{related}
<classifications-ipcr><classification-ipcr><section>F</section><class>04</class><subclass>B</subclass>
<main-group>43</main-group><subgroup>12</subgroup></classification-ipcr></classifications-ipcr>
<invention-title>Pump</invention-title>
<assignees><assignee><addressbook><orgname>Owner A</orgname></addressbook></assignee>
<assignee><orgname>Owner B</orgname></assignee></assignees></us-bibliographic-data-grant>
<abstract><p>A pump.</p></abstract><description><?BRFSUM end="lead"?><heading>FIELD</heading>
<p num="0001"><figref>FIG. 1</figref> shows a pump <b>10</b>.<tables><table>1 2</table></tables></p>
</description>
<claims><claim><claim-text>1. (canceled)</claim-text></claim>
<claim><claim-text>2. A pump comprising:<claim-text>a rotor.</claim-text></claim-text></claim></claims>
</us-patent-grant>
"""


def make_docx(*paragraphs, document=None):
    """Return a Word file with `paragraphs`, each the XML content of a <w:p>."""
    document = document or docx.Document()
    for content in paragraphs:
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {nsdecls('w', 'm')}>{content}</w:p>"))
    document.save(data := io.BytesIO())
    return data.getvalue()


def make_workbook(sheets, number_format="General"):
    """Return an Excel file with the rows of each of `sheets`, and `number_format` in its first column."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in sheet["A"]:
            cell.number_format = number_format
    workbook.save(data := io.BytesIO())
    return data.getvalue()


def write_file(path, content):
    """Write a string, or a list of rows as JSON lines."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else "".join(json.dumps(row) + "\n" for row in content)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def make_rows(count, prefix=""):
    return [{"id": f"{prefix}{number}", "text": PROSE} for number in range(count)]


def load_ids(*args, **options):
    return [doc.id for doc in load(*args, **options)]


def load_with_errors(source, **options):
    errors = []
    return load_ids(source, on_error=lambda name, error: errors.append(f"{name}: {error}"), **options), errors
