"""Lexical simplification of academic prose by a model-written substitution list.

Substitution ignores context, so the list omits words whose sense or grammar depends on the field, such as
"mechanism" and "multiple".
"""

import re
from collections.abc import Set

from steersum.documents.words import tokenize_content_words
from steersum.steering.normalization import format_sentence

_SUBSTITUTIONS = """
a consequence of=a result of; a plurality of=several; a variety of=a range of
a wide variety of=a wide range of; additional=extra; additionally=also; adjacent to=next to
alterations in=changes in; altered=changed; an important=a key; approximately=roughly; are able to=can
are observed=are seen; are unable to=cannot; ascertain=find out; associated with=linked to; attenuate=weaken
attenuated=weakened; attenuates=weakens; be observed=be seen; been demonstrated=been shown
been observed=been seen; by means of=using; commence=start; components of=parts of; composed of=made of
comprised of=made of; consequently=as a result; critical for=vital for; critical role=key role; currently=now
deleterious=harmful; demonstrate that=show that; demonstrates that=shows that
demonstrating that=showing that; detrimental=harmful; diminish=lessen; diminishes=lessens
dramatically=sharply; due to the fact that=because; elevated levels=high levels; elicit=trigger
elicited=triggered; elicits=triggers; eliminate=remove; eliminated=removed; eliminates=removes
elucidate=explain; elucidated=explained; entire=whole; essential for=vital for; essential role=vital role
exacerbate=worsen; exacerbated=worsened; exacerbates=worsens; exhibits=shows; extensively=widely
facilitate=aid; facilitated=aided; facilitates=aids; facilitating=aiding; frequently=often
fundamental to=central to; generate=make; generated=made; generates=makes; generating=making
has been identified=has been found; has demonstrated=has shown; have been identified=have been found
have demonstrated=have shown; hypothesize=propose; hypothesized=proposed; implicated in=linked to
in order to=to; in the absence of=without; in the vicinity of=near; incompletely understood=not fully known
indicate that=suggest that; indicates that=suggests that; indicating that=suggesting that; induce=trigger
induces=triggers; inhibit=hinder; inhibited=hindered; inhibiting=hindering; inhibits=hinders
initially=at first; initiate=start; initiated=started; initiates=starts; initiating=starting
insufficient to=not enough to; investigate=study; investigated=studied; investigating=studying
investigations=studies; is able to=can; is observed=is seen; is unable to=cannot; markedly=clearly
mechanisms underlying=steps behind; necessary for=needed for; numerous=many; participate in=take part in
participates in=takes part in; pivotal=key; predominantly=mostly; prevalent=common
previous studies=past studies; previous work=past work; primarily=mainly; prior to=before; rapidly=quickly
regulate=control; regulated by=controlled by; regulates=controls; regulating=controlling
remain elusive=are still unclear; remain poorly=are still poorly; remain unclear=are still unclear
remain unknown=are still unknown; remains elusive=is still unclear; remains poorly=is still poorly
remains unclear=is still unclear; remains unknown=is still unknown; require a=need a; require the=need the
required for=needed for; requires a=needs a; requires the=needs the; simultaneously=at the same time
subsequent=later; subsequently=later; substantial=large; sufficient for=enough for; sufficient to=enough to
thereby=thus; these observations=these findings; to date=so far; to determine how=to find out how
to determine if=to find out if; to determine whether=to find out if; transiently=briefly; typically=usually
ultimately=in the end; utilization=use; utilize=use; utilized=used; utilizes=uses; utilizing=using
via=through; was observed=was seen; was unable to=could not; were observed=were seen
were unable to=could not; whereas=while
"""
PLAIN_WORDS = dict(entry.split("=") for entry in re.split(r"; |\n", _SUBSTITUTIONS.strip()))
_ALTERNATIVES = "|".join(sorted(PLAIN_WORDS, key=len, reverse=True))
_PHRASE_PATTERN = re.compile(rf"(?<![\w-])(?<!more |most |less )(an? )?({_ALTERNATIVES})(?![\w-])")


def replace_complex_words(text: str, protected_stems: Set[str]) -> str:
    """Apply `PLAIN_WORDS` to `text`, except to phrases that contain one of `protected_stems`."""

    def replace_match(match: re.Match[str]) -> str:
        article, phrase = match.groups("")
        if tokenize_content_words(phrase) & protected_stems:
            return match[0]
        replacement = PLAIN_WORDS[phrase]
        if article:
            article = "an " if re.match("[aeio]|un", replacement) else "a "
        return article + replacement

    uncapitalized = text[:1].lower() + text[1:]
    simplified = _PHRASE_PATTERN.sub(replace_match, uncapitalized)
    if simplified[:2] == uncapitalized[:2]:  # Restore the case of a first word such as "NASA".
        simplified = text[:1] + simplified[1:]
    return format_sentence(simplified)
