"""Small model-written PDFs.

A page is a list of items: either `(x, y, size, text)`, optionally with a font name from `FONTS` as a fifth
element, or a string of content stream operators.
"""

import io
import textwrap

from steersum.documents.readers.pdf import read_pdf

FONTS = {"regular": "Helvetica", "bold": "Helvetica-Bold", "serif": "Times-Roman", "mono": "Courier"}
SCANNED_PAGE = ["q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"]
PARAGRAPH = (
    "The pump lifts water from a deep well to the fields that lie above the village. It runs on the power of"
    " one small solar panel, and it has no part that needs oil. We tested it on twelve farms during a dry"
    " summer, and the farmers kept a diary of the hours for which it ran."
)
ABSTRACT = (
    "Farms in dry regions need a pump that is cheap to run and easy to repair. We describe a rotary design"
    " that is driven by the sun, and we report on a trial that lasted for one whole season. None of the pumps"
    " failed, and the harvest of the farms rose by a third."
)


def format_item(item):
    if isinstance(item, str):
        return item
    x, y, size, text, font = (*item, "regular")[:5]
    escaped_text = str(text).replace("(", r"\(").replace(")", r"\)")
    return f"BT /{font} {size} Tf {x} {y} Td ({escaped_text}) Tj ET"


def make_pdf(*pages, trailer="", form=()):
    """Return a PDF of `pages`, on which the operator `/Figure Do` draws the items of `form`."""
    fonts = "".join(f"/{name}<</Type/Font/Subtype/Type1/BaseFont/{font}>>" for name, font in FONTS.items())
    resources = f"/Resources<</Font<<{fonts}>>/XObject<</Figure 3 0 R>>>>"

    def format_stream(items, entries=""):
        content = "\n".join(map(format_item, items))
        return f"<<{entries}/Length {len(content)}>>stream\n{content}\nendstream"

    kids = " ".join(f"{5 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 600 800]>>",
        format_stream(form, f"/Subtype/Form/BBox[0 0 600 800]{resources}"),
    ]
    for page in pages:
        objects.append(format_stream(page))
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {len(objects)} 0 R{resources}>>")
    body = "".join(f"{number} 0 obj\n{source}\nendobj\n" for number, source in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF".encode("latin-1")


def read_pages(*pages, **options):
    """Return the Document that the reader gives for a PDF of `pages`."""
    [document] = read_pdf(io.BytesIO(make_pdf(*pages, **options)), {})
    return document


def make_column(x, top, *lines, size=10, font="regular"):
    return [(x, top - 1.2 * size * index, size, line, font) for index, line in enumerate(lines)]


def make_paragraph(x, top, text=PARAGRAPH, width=80, **style):
    """Return `text` wrapped at `width` characters."""
    return make_column(x, top, *textwrap.wrap(text, width), **style)


def make_two_column_paper():
    left = make_column(
        60,
        660,
        "Pumps move water from the wells to the dry",
        "fields, and every rotary pump needs a mech-",
        "anism that is oil-free. Our design is also oil-",
        "free, and it runs for a year on the power of",
    )
    right = make_column(
        310,
        660,
        "one small solar panel that stands beside it.",
        "We tested the pump on twelve farms during",
        "the summer, and none of them broke. The",
        "farmers told us that they would like to keep",
    )
    row_by_row = [line for pair in zip(left, right, strict=True) for line in pair]
    first = [(150, 720, 18, "A quiet pump for dry fields"), (230, 700, 10, "Some Authors")]
    first += [(60, 676, 12, "1 Introduction"), *row_by_row, (60, 130, 8, "This footnote says little.")]
    second = [(60, 700, 10, "Figure 1: The pump, seen from above."), (60, 660, 10, "the pump for good.")]
    second += [(60, 630, 12, "References"), (60, 610, 10, "Some Authors. A book about pumps. 2001.")]
    second += [(60, 580, 12, "A Proofs"), (60, 560, 10, "The proof is short and we leave it out.")]
    margins = [
        [(60, 770, 10, f"Journal of Pumps, page {number} of 2"), (300, 40, 10, number)] for number in (1, 2)
    ]
    return make_pdf(first + margins[0], second + margins[1])
