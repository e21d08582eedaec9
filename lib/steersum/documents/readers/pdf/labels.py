"""Patterns for the conventional wording of a paper's parts, which is the same across publishers."""

import re

_NUMBER = r"(?:(?:\d+(?:\.\d+)*|[IVX]+)\.? ?\|? ?|[■▪] ?)?"

CAPTION_PATTERN = re.compile(
    r"S\d+ (?:Fig|Table|File|Text|Appendix|Data\w*|Video|Movie|Checklist)\.|"
    r"(?:(?:Supplementary|Extended Data|Appendix) )?"
    r"(?:Fig\.?|FIG\.?|Figure|F ?I ?G ?U ?R ?E|Table|T ?A ?B ?L ?E|Scheme|Chart|Algorithm|Listing|Box|Plate)"
    r" ?[A-Z]?\.?(?:\d+(?:[.-]\d+)?|[IVX]+)(?:[:.|](?!\d)| ?[|:—–]| \(?[A-Z]| \([a-z]\) [A-Z]| \(?[Cc]ont|$)"
)
SECTION_NUMBER_PATTERN = re.compile(r"(?:\d{1,2}(?:\.\d{1,2})*\.?|[IVX]+\.|[A-Z](?:\.\d+)*\.) (?:\| )?[A-Z]")
FIRST_SECTION_PATTERN = re.compile(r"(?:1\.?|I\.) [A-Z]")
BULLET_PATTERN = re.compile(r"[•◦▪■●‣∙·\uf0b7\uf0a7] ?")
LIST_ITEM_PATTERN = re.compile(rf"{BULLET_PATTERN.pattern}|[-–] |\(?(?:\d{{1,2}}|[a-z]|[ivx]+)[.)] ")
ABSTRACT_PATTERN = re.compile(
    r"(?:A ?(?i:b ?s ?t ?r ?a ?c ?t)|a b s t r a c t|abstract$|S ?U ?M ?M ?A ?R ?Y|Summary)"
    r"(?:$| ?[.:—–|-] ?| (?=[A-Z\d]))"
)
ABSTRACT_LABEL_PATTERN = re.compile(
    r"(?i:(?:background|introduction|context|importance|objectives?|aims?|purpose|rationale|motivation|design"
    r"|settings?|participants|patients|materials?|methods?|methodology|interventions?|measurements|results?"
    r"|(?:main|primary) outcomes?|measures?|(?:principal |main )?findings|discussion|conclusions?|relevance"
    r"|interpretation|significance|limitations|case (?:presentation|report)|study design)"
    r"(?: and |/|, | & )?){1,3}(?:$| ?[:.—] ?| (?=[A-Z][a-z]* ))"
)
KEYWORDS_PATTERN = re.compile(
    r"(?:K ?(?i:e ?y[- ]?w ?o ?r ?d ?s?)|Index [Tt]erms|INDEX TERMS"
    r"|CCS (?i:concepts)|PACS|JEL|Subject [Tt]erms)"
    r"(?:$| ?[.:—–-]| [A-Z]| (?!(?:\w+ed|were|are|for|such|that)\b)(?=.*[,;·]))"
)
INTRODUCTION_PATTERN = re.compile(
    rf"(?i){_NUMBER}(?:introduction(?: and \w+)?|background|main(?: text)?)[.:]?$"
)
BIBLIOGRAPHY_PATTERN = re.compile(
    rf"(?i){_NUMBER}(?:r ?e ?f ?e ?r ?e ?n ?c ?e ?s(?: and notes| cited)?|notes and references|bibliography"
    r"|(?:literature|works) cited|reference list)[.:]?$"
)
CITATION_PATTERN = re.compile(
    r"(?:\[\d+\]|\d+\.?|\(\d+\))? ?"
    r"(?:[A-Z][\w’'-]+,? (?:[A-Z]\.?[ -]?){1,3}[,.;(&]|(?:[A-Z]\.[ -]?){1,3}[A-Z]\w+,)"
)
FOOTNOTE_PATTERN = re.compile(r"(?:\d{1,2}|[*∗†‡§]+ ?)[A-Z](?:[a-z]| [a-z])")
SUPPLEMENT_PATTERN = re.compile(rf"(?i){_NUMBER}(?:appendi(?:x|ces)\b|(?:\S+ ?|materials and )?methods$)")
PEER_REVIEW_PATTERN = re.compile(
    r"(?i)(?:open peer review|(?:referee|reviewer) reports?|decision letter"
    r"|author response|reporting summary)$"
)
_STATEMENTS = (
    r"acknowledge?ments?|(?:credit )?author(?:s|ship|s[’']|[’']s)? contributions?|contributors"
    r"|(?:declarations? of )?(?:conflicts? of|competing|conflicting)(?: financial)? interests?"
    r"|declarations?(?: of interests?| of generative ai.*)?|(?:financial )?disclosures?|publisher[’']?s note"
    r"|author (?:details|information|affiliations)|authors[’'] information|orcid(?: ids?)?|open access"
    r"|(?:additional|supporting|supplementa(?:ry|l)) (?:information|materials?|files?|data)"
    r"|grant information|associated content|disclaimer(?:/publisher[’']s note)?|provenance and peer review"
)
# These also head subsections of the methods, so they mark back matter only near the end of the paper.
_AMBIGUOUS_STATEMENTS = (
    r"(?:sources? of )?funding(?: information| sources?)?|financial support|(?:list of )?abbreviations"
    r"|(?:data|code|software|data and code) (?:availability|accessibility|sharing)|availability of .{4,30}"
    r"|ethic(?:s|al)(?: approval.*| declarations?)?|(?:informed |patient )?consent(?: for publication)?"
    r"|institutional review board|nomenclature|notes|author(?:s[’'])? notes?"
)
_STATEMENT_END = r"(?: statements?)?)(?:$| ?[.:—]| (?=[A-Z]))"
STATEMENT_PATTERN = re.compile(rf"{_NUMBER}(?=[A-Z])(?i:(?:{_STATEMENTS}){_STATEMENT_END}")
AMBIGUOUS_STATEMENT_PATTERN = re.compile(
    rf"{_NUMBER}(?=[A-Z])(?i:(?:{_AMBIGUOUS_STATEMENTS}){_STATEMENT_END}"
)
NOTICE_PATTERN = re.compile(
    r"[*∗†‡✉\d ]{0,3}(?:©|Ó ?\d{4}|(?i:copyright(?::| ?©| \d{4}| \(c\))|(?:how )?to cite(?: this|:)"
    r"|(?:please )?cite (?:this|as\b)|citation:|correspond(?:ence(?::| to| should| and req)|ing authors?\b)"
    r"|e-?mail(?: address(?:es)?)?:|(?:academic |handling )?editors?:|(?:edited|reviewed) by|doi:"
    r"|(?:manuscript )?(?:received|accepted|published|submitted|revised)(?: online| on)?:? "
    r"(?!(?:in|by|to|since) )(?:\w+ )?\d"
    r"|this (?:is an open[- ]access|(?:article|work) is (?:licen[sc]ed|distributed|an open|protected))"
    r"|this (?:content was |article was )downloaded|downloaded (?:from|by)|permission to make digital"
    r"|(?:arxiv|biorxiv|medrxiv)(?::| preprint)|https?://\S+$|full list of author"
    r"|these authors contributed|all rights reserved))"
)
LICENCE_PATTERN = re.compile(
    r"(?i)(?:under (?:the terms of )?(?:the|an?) (?:creative commons|cc[- ]by)|all rights reserved)"
)
ARTICLE_TYPE_PATTERN = re.compile(
    r"(?i)(?:(?:original|research|review|regular|short|brief|rapid|case|clinical|technical|full|length|open"
    r"|access|article|paper|report|communication|letter|note|study|series|investigation|editorial|perspective"
    r"|commentary|systematic|mini)s?\W*)+$"
)
