"""Sentence splitting for papers, patents, lower-cased tokenised corpora and chat models' lists.

A regular expression finds each candidate boundary, which is then classified from a window of bounded size,
so the time is linear in the length of the text.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from steersum.documents.hyphenation import Dehyphenator
from steersum.documents.line_breaks import FUNCTION_WORDS, ends_at_line_break, remove_double_spacing


def _parse_word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Abbreviations, by what can follow them inside a sentence: any word; a number or label; or any word except
# _SENTENCE_STARTERS. An entry with an upper-case letter is matched case-sensitively.
_NONFINAL_ABBREVIATIONS = _parse_word_set(
    """e.g i.e eg ie cf c.f viz vs approx w.r.t a.k.a incl dr drs mr mrs prof Ms Messrs Mt St Pat Pats PAT Ser
    Des Appl Appln Publ Pub Proc Natl Acad Intl Dept Univ Assoc Conf Symp"""
)
_LABEL_ABBREVIATIONS = _parse_word_set(
    """fig figs eq eqs eqn eqns ref refs no nos tab tbl sec secs sect ch chap vol vols pp col cols para art
    ex exp pat ser cat ca ver rev thm prop def alg app suppl supp jan feb mar apr jun jul aug sep sept oct
    nov dec"""
)
_NAME_ABBREVIATIONS = _parse_word_set(
    """al inc ltd corp co jr sr bros spp sp subsp var resp wt mol ed eds phys chem biol biochem lett sci
    acad natl proc soc immunol biophys microbiol physiol pharm pharmacol clin engl nucl virol Am Ann Annu
    Int Med Res Nat Org Opt Trans Eur Exp Rev App Gen Sect Calif Mass Ill Tex Fla Va Md Pa Wis Minn Mich"""
)
_SENTENCE_STARTERS = _parse_word_set(
    """the this these those that it its we our they their there here however thus therefore hence moreover
    furthermore such each both A An In For As If When While Although Also After At To By On With Then Since
    Other Another One All Some Many Most He She His Her But Because Accordingly Alternatively Next Finally"""
)
# Name abbreviations that are also an element or a unit: "made of Co.", "at 10 Pa."
_ELEMENT_SYMBOLS = _parse_word_set("Al Am Co Md Pa Sr")
_UNIT_SYMBOLS = _parse_word_set("mol wt Pa")

_BOUNDARY_PATTERN = re.compile(
    r"""[.!?…।。！？\n](?:
        (?<=\n)
      | (?<=[。！？])[”」』）]*+
      | (?P<closers>[)\]"'”’»*_]*+)
        (?P<citation>\[\d[\d,;\s–-]{0,40}\]|(?<=[a-z)]\.)\d{1,3}(?:[,–-]\d{1,3}){0,9})?(?=\s)
      | (?P<unspaced>(?<=[a-z\d%)\]][.!?]))(?=[A-Z][a-z]*,?\ [a-z\d])
    )""",
    re.VERBOSE,
)
_LONG_WORD_END_PATTERN = re.compile(r"(?<=[a-z]{7})\.\s[A-Z]")  # No abbreviation is this long.
_REVERSED_WORDS_PATTERN = re.compile(r"(?P<space>\ ?)(?P<word>(?:[^\W_]|\.(?=\w))*)\s*(?P<previous_word>\S*)")
_NEXT_WORD_PATTERN = re.compile(r"""\s*+(?P<openers>[(\["'“‘«*_#•¿¡ -]{0,6}+)(?P<word>\w{1,30}|\S?)""")
_LABEL_PATTERN = re.compile(r"\d.*|[A-Za-z]{1,2}\d\w*|[IVX]+|[B-Z]|[ivx]+|@")
# What follows "No." in "No. EP 1 234 567", and "Suppl." in "Suppl. Fig. S4".
_NAMED_LABEL_PATTERN = re.compile(
    r"\s*+(?:[A-Z]{2,4}(?:[ /-]?[A-Z]{0,2} ?\d)|(?:Fig|Tab|Eq|Note|Movie|Video|Data|Sec|Method|Mat|Info)\w*+)"
)
_WORD_SUFFIX_PATTERN = re.compile(r"[a-z]{2,}(?:ed|ly|ion|ment|ness|ity|ous|ive)")  # Not "torch.Tensor".
_NUMBERING_PATTERN = re.compile(
    r"[\s#*_(]*(?:(?:aspect|clause|item|step|table|figure|fig\.) )?"
    r"(?:\d{1,3}(?:\.\d\d?)*|[a-z]|[ivx]{1,5}) ?",
    re.IGNORECASE,
)
_ENUMERATOR_PATTERN = re.compile(r"\s*+\((?:[ivx]{1,4}|[a-z])\) [A-Z]")
_INITIALS_PATTERN = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]")
_ALPHANUMERIC_PATTERN = re.compile(r"[^\W_]")
_LINE_END_HYPHEN_PATTERN = re.compile(r"[-\u2010\xad][ \t\r]*+\n")
_LOOKBEHIND_LENGTH = 40
_MAX_NUMBERING_LENGTH = 15


def split_sentences(text: str) -> list[str]:
    """Return the sentences of `text` with normalised whitespace. A heading or list item is one sentence."""
    return [normalize_sentence(text[start:end]) for start, end in find_sentence_spans(text)]


def normalize_sentence(sentence: str) -> str:
    """Return the stripped `sentence` on one line, dehyphenated, with single spaces."""
    is_normalized = sentence.isprintable() and "  " not in sentence  # Only U+0020 is printable whitespace.
    if is_normalized:
        return sentence
    if _LINE_END_HYPHEN_PATTERN.search(sentence):
        lines = [line.strip() for line in sentence.split("\n") if line.strip()]
        sentence = Dehyphenator("\n".join(lines)).join_lines(lines)
    return " ".join(sentence.split())


def join_sentences(sentences: Sequence[str]) -> str:
    """Return a text that splits into `sentences`, with blank lines wherever a space is not a boundary."""
    text = " ".join(sentences)
    if len(find_sentence_spans(text)) == len(sentences):
        return text
    pieces = list(sentences[:1])
    for previous_sentence, sentence in pairwise(sentences):
        for separator in (" ", "\n\n", "\n\n\n"):
            if len(find_sentence_spans(previous_sentence + separator + sentence)) > 1:
                break
        pieces += [separator, sentence]
    return "".join(pieces)


def find_sentence_spans(text: str) -> list[tuple[int, int]]:
    """Return the (start, end) offsets of each sentence. Together they cover every non-space character."""
    spans: list[tuple[int, int]] = []
    has_seen_word = False
    for start, end in pairwise(_find_boundaries(remove_double_spacing(text))):
        segment = text[start:end]
        stripped_length = len(segment.strip())
        if stripped_length == 0:
            continue
        start += len(segment) - len(segment.lstrip())
        end = start + stripped_length
        has_word = bool(_ALPHANUMERIC_PATTERN.search(segment))
        if spans and not (has_seen_word and has_word):
            start = spans.pop()[0]  # Bare punctuation, such as a Markdown rule, joins the adjacent sentence.
        spans.append((start, end))
        has_seen_word |= has_word
    return spans


def _find_boundaries(text: str) -> list[int]:
    is_uncased = text == text.lower()
    boundaries = [0]
    for candidate in _BOUNDARY_PATTERN.finditer(text):
        if candidate[0] == "\n":
            is_boundary = candidate.start() > boundaries[-1] and ends_at_line_break(text, candidate.start())
        elif candidate["unspaced"] is not None:
            is_boundary = _ends_without_space(text, candidate.start())
        elif candidate["closers"] is None:  # A CJK terminator.
            is_boundary = True
        else:
            is_boundary = _ends_at_terminator(text, candidate, boundaries[-1], is_uncased)
        if is_boundary:
            boundaries.append(candidate.end())
    return [*boundaries, len(text)]


def _ends_without_space(text: str, offset: int) -> bool:
    """Return whether the mark at `offset` ends a sentence ("failed.The"), and is not in an identifier."""
    word = text[max(0, offset - _LOOKBEHIND_LENGTH) : offset].split()[-1]
    next_word = text[offset + 1 : offset + _LOOKBEHIND_LENGTH].split()[0].rstrip(",")
    is_abbreviation = word.lower() in _NONFINAL_ABBREVIATIONS or word.lower() in _LABEL_ABBREVIATIONS
    if is_abbreviation or len(word) < 2 or "/" in word or ("." in word and not word[0].isdigit()):
        return False
    is_starter = next_word in _SENTENCE_STARTERS or next_word.lower() in _SENTENCE_STARTERS
    return is_starter or bool(_WORD_SUFFIX_PATTERN.fullmatch(word))


def _ends_at_terminator(text: str, candidate: re.Match[str], sentence_start: int, is_uncased: bool) -> bool:
    """Return whether the punctuation mark `candidate` ends the sentence that starts at `sentence_start`."""
    offset = candidate.start()
    if _LONG_WORD_END_PATTERN.match(text, offset):
        return True
    left = _REVERSED_WORDS_PATTERN.match(
        text[max(sentence_start, offset - _LOOKBEHIND_LENGTH) : offset][::-1]
    )
    right = _NEXT_WORD_PATTERN.match(text, candidate.end())
    assert left and right
    word, next_word = left["word"][::-1], right["word"]
    if next_word in ",;:.)]":
        return False
    is_near_start = offset - sentence_start <= _MAX_NUMBERING_LENGTH
    if is_near_start and _NUMBERING_PATTERN.fullmatch(text, sentence_start, offset):
        return False
    next_is_lowercase = next_word.isalpha() and next_word.isascii() and next_word.islower()
    if len(word) > 4 and _ENUMERATOR_PATTERN.match(text, candidate.end()):
        return True
    if candidate["closers"]:
        return not next_is_lowercase
    if text[offset] != "." or text[offset - 1 : offset] == ".":
        return not next_is_lowercase or is_uncased

    lowercase_word = word.lower()
    if word in _NONFINAL_ABBREVIATIONS or lowercase_word in _NONFINAL_ABBREVIATIONS:
        return False
    takes_label = lowercase_word in _LABEL_ABBREVIATIONS
    if takes_label and (candidate["citation"] or right["openers"] or _LABEL_PATTERN.fullmatch(next_word)):
        return False
    if takes_label and word[0].isupper() and word not in ("Ca", "No") and next_word == "A":
        return False
    is_label_prefix = lowercase_word in ("no", "nos", "suppl", "supp", "ref", "cat", "app")
    if is_label_prefix and _NAMED_LABEL_PATTERN.match(text, candidate.end()):
        return False
    previous_word = left["previous_word"][::-1]
    is_element = word in _ELEMENT_SYMBOLS and previous_word.islower() and previous_word != "et"
    if is_element or (word in _UNIT_SYMBOLS and previous_word[-1:].isdigit()):
        return next_word[0].isupper() or (is_uncased and next_word in _SENTENCE_STARTERS)
    next_is_starter = next_word in _SENTENCE_STARTERS or (
        next_word.lower() in _SENTENCE_STARTERS and (is_uncased or not next_is_lowercase)
    )
    next_has_period = text[right.end() : right.end() + 1] == "."
    if (
        word in _NAME_ABBREVIATIONS
        or lowercase_word in _NAME_ABBREVIATIONS
        or _INITIALS_PATTERN.fullmatch(word)
    ):
        return next_is_starter and not right["openers"].startswith("(") and not next_has_period
    if len(word) == 1 and word.isalpha():
        if len(next_word) == 1 and next_has_period:
            return False
        return next_is_starter or (next_word[0].isupper() and not _can_precede_name(previous_word))
    is_tokenized = bool(left["space"])  # "word ." in a tokenised corpus
    if takes_label:
        return next_is_starter or next_word[0].isupper()
    if lowercase_word == "etc":
        return next_is_starter or next_word[0].isupper() or (is_tokenized and next_is_lowercase)
    return not next_is_lowercase or is_uncased or is_tokenized or (len(word) > 4 and not right["openers"])


def _can_precede_name(word: str) -> bool:
    """Return whether a letter after `word` is an initial ("by J. Smith"), not a label ("vitamin D.")."""
    return not word or word in FUNCTION_WORDS or word[-1] in ",.(;" or word.istitle()
