"""MathML, Word's equations (OMML) and LaTeX as one line of plain text: `3×10^6`, `(a+b)/4`, `√(x)`.

The results contain the marks of `notation`, for the caller to resolve.
"""

import re
from functools import cache

lazy from lxml.etree import _Element as Element
lazy from pylatexenc import latex2text, latexwalker, macrospec

from steersum.documents.notation import SOFT_SPACE, group_operand, mark_subscript

IMAGE_PLACEHOLDER = "[formula]"  # stands for a formula that the file holds only as a picture
INVISIBLE_OPERATORS = dict.fromkeys(range(0x2061, 0x2065), SOFT_SPACE)
LATEX_FRACTIONS = ("frac", "dfrac", "tfrac", "nicefrac", "sfrac")
# Macros that pylatexenc would drop, although they carry meaning.
LATEX_SYMBOLS = {"lt": "<", "gt": ">", "degree": "°", "textmu": "µ", "micro": "µ", "permil": "‰"}


def get_local_name(element: Element) -> str:
    """Return the tag of `element` without its namespace, or "" for an entity or comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def format_scripts(base: str, subscript: str = "", superscript: str = "") -> str:
    if subscript.isdigit():
        base += mark_subscript(subscript)  # as in CO2
    elif subscript:
        base += "_" + group_operand(subscript)
    if superscript in ("∘", "°", "○"):
        return base + "°"
    if any(map(str.isalnum, superscript)):
        return f"{base}^{group_operand(superscript)}{SOFT_SPACE}"
    return base + superscript + SOFT_SPACE


def format_fraction(numerator: str, denominator: str) -> str:
    if re.fullmatch(r"\d+[^\W\d]+", denominator):
        denominator = f"({denominator})"  # 1/2n would read as n/2
    return f"{SOFT_SPACE}{group_operand(numerator)}/{group_operand(denominator)}{SOFT_SPACE}"


def format_root(radicand: str, degree: str = "") -> str:
    return format_scripts(f"({radicand})", "", f"1/{degree}") if degree else f"√({radicand})"


def format_mathml(element: Element, operands: list[str]) -> str:
    """Return the text of a MathML `element`, given the text of each of its children."""
    match get_local_name(element), operands:
        case "msup" | "mover", [base, superscript]:
            return format_scripts(base, "", superscript)
        case "msub" | "munder", [base, subscript]:
            return format_scripts(base, subscript)
        case "msubsup" | "munderover", [base, subscript, superscript]:
            return format_scripts(base, subscript, superscript)
        case "mmultiscripts", [base, *scripts]:
            names = [name for name in map(get_local_name, element) if name][1:]
            prefix_index = names.index("mprescripts") if "mprescripts" in names else len(scripts)
            return " ".join(filter(None, scripts[prefix_index:])) + format_scripts(
                base, *scripts[:prefix_index][:2]
            )
        case "mfrac", [numerator, denominator]:
            return format_fraction(numerator, denominator)
        case "mroot", [radicand, degree]:
            return format_root(radicand, degree)
        case "msqrt", _:
            return format_root("".join(operands))
        case "mfenced", _:
            separator = element.get("separators", ",")[:1]
            return element.get("open", "(") + separator.join(operands) + element.get("close", ")")
        case "mtable", _:
            return "; ".join(operands)
        case "mtr" | "mlabeledtr", _:
            return " ".join(operands)
        case "mspace", _:
            return " "
        case "mphantom" | "annotation" | "annotation-xml", _:
            return ""
    return "".join(operands).translate(INVISIBLE_OPERATORS)


def format_omml(element: Element) -> str:
    """Return the text of an element of a Word equation."""
    name = get_local_name(element)
    if name == "t":
        return element.text or ""
    if name.endswith("Pr") or name == "del":
        return ""
    children = [(get_local_name(child), format_omml(child)) for child in element]
    parts = dict.fromkeys(("e", "sub", "sup", "lim", "num", "den", "deg"), "") | dict(children)
    operands = [text for child_name, text in children if child_name in ("e", "mr")]

    def get_character(property_name: str, default: str) -> str:
        setting = element.find(f"{{*}}{name}Pr/{{*}}{property_name}")
        return default if setting is None else "".join(setting.attrib.values())

    match name:
        case "sSup" | "sSub" | "sSubSup" | "limLow":
            return format_scripts(parts["e"], parts["sub"] or parts["lim"], parts["sup"])
        case "nary":
            return format_scripts(get_character("chr", "∫"), parts["sub"], parts["sup"]) + parts["e"]
        case "f":
            return format_fraction(parts["num"], parts["den"])
        case "rad":
            return format_root(parts["e"], parts["deg"])
        case "d":
            content = get_character("sepChr", "|").join(operands)
            return get_character("begChr", "(") + content + get_character("endChr", ")")
        case "m" | "eqArr":
            return "; ".join(operands)
        case "mr" | "func" | "sPre":
            return SOFT_SPACE.join(text for _, text in children)
    return "".join(text for _, text in children)


def format_latex(source: str) -> str:
    """Return the text of a LaTeX formula, which may be wrapped in a whole document as in PubMed Central."""
    formula = source.rpartition(r"\begin{document}")[2].partition(r"\end{document}")[0]
    formula = re.sub(r"(?<!\\)(?:\$|\\[\[\]()])", "", formula)
    formula = re.sub(r"(?<!\\)%", r"\\%", formula)
    formula = re.sub(r"\\[uU]p(?!arrow|lus|silon)(?=[a-z])", r"\\", formula)  # \upmu is an upright \mu
    formula = re.sub(r"\\(?:mbox|hbox|operatorname)\b", r"\\text", formula)
    formula = re.sub(r"\{([^{}]*)\\over\b([^{}]*)\}", r"\\frac{\1}{\2}", formula)
    formula = re.sub(r"(?<!\\)\^", r"\\textsuperscript ", formula)
    formula = re.sub(r"(?<!\\)_", r"\\textsubscript ", formula)
    parser_context, converter = _build_latex_converter()
    return " ".join(converter.latex_to_text(f"${formula}$", latex_context=parser_context).split())


@cache
def _build_latex_converter() -> tuple[macrospec.LatexContextDb, latex2text.LatexNodes2Text]:
    def format_arguments(node: latexwalker.LatexMacroNode, l2tobj: latex2text.LatexNodes2Text) -> str:
        arguments = [l2tobj.nodelist_to_text([argument]).strip("$") for argument in node.nodeargd.argnlist]
        if node.macroname in LATEX_FRACTIONS:
            return format_fraction(*arguments)
        return format_scripts("", **{node.macroname.removeprefix("text"): arguments[0]})

    signatures = dict.fromkeys(LATEX_FRACTIONS, "{{") | {"textsuperscript": "{", "textsubscript": "{"}
    parser_context = latexwalker.get_default_latex_context_db()
    parser_specs = [macrospec.MacroSpec(name, signature) for name, signature in signatures.items()]
    parser_context.add_context_category("steersum", macros=parser_specs, prepend=True)

    replacements = dict.fromkeys(signatures, format_arguments) | LATEX_SYMBOLS
    text_context = latex2text.get_default_latex_context_db()
    text_specs = [latex2text.MacroTextSpec(name, replacement) for name, replacement in replacements.items()]
    text_context.add_context_category("steersum", macros=text_specs, prepend=True)
    return parser_context, latex2text.LatexNodes2Text(text_context)
