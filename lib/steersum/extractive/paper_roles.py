"""The rhetorical roles of a paper's sentences."""

from steersum.extractive.roles import Role

_THIS_PAPER = (
    r"(?:this|the present|the current|our) (?:[\w-]+ ){0,2}"
    r"(?:study|paper|work|article|report|review|research|trial|letter|note)"
)
AIM_CUE = (
    rf" (?:(?:aim|purpose|objective|goal)s? of {_THIS_PAPER}|we (?:\w+ )?(?:aim|sought|set out)"
    rf"|our (?:\w+ )?(?:aim|goal|objective)|{_THIS_PAPER} (?:\w+ )?(?:aim|present|describ|report|investigat"
    r"|examin|propos|explor|evaluat|assess|introduc|review|sought|address|analy[sz]e|compar|focus|develop"
    r"|was (?:\w+ ){1,2}to))"
)
RESULT_CUE = (
    r" (?:we (?:\w+ ){0,2}(?:show|f[io]u?nd|demonstrat"
    r"|conclud|discover|reveal|observ|establish)\w* (?:here )?"
    r"(?:that|how)|(?:results?|findings?|data|study|work"
    r"|analys[ie]s|experiments?|observations?) (?:\w+ ){0,2}?"
    r"(?:show|demonstrat|reveal|indicat|suggest|establish"
    r"|found|confirm|support|provide\w* (?:\w+ )?evidence))"
)
# A citation in the style of some journals, which cannot be told from a count and so cannot be removed.
ROUND_CITATION = r" \(\d{1,3}(?:[,–-] ?\d{1,3})*\)(?:[.,;]| and )"
_PRIOR_WORK = (
    r" (?:previous(?:ly)?|recent(?:ly)?|earlier|separate"
    r"|future|further (?:stud|work|research)\w*|limitations?"
    r"|implications|his|her|their (?:results|study|work|data)|others)\b"
)
TOPIC = Role(
    sections={
        "abstract": (1.3, 20),
        "introduction": (1, 120),
        "other": (0.8, 100),
        "objective": (1.3, 5),
        "background": (1, 80),
        "summary": (0.8, 10),
        "conclusion": (0.5, 10),
        "discussion": (0.3, 150),
        "results": (-1.3, 300),
    },
    required_words=(" we ", " our ", " this ", " present ", " current "),
    cues={
        rf"{AIM_CUE}| (?:(?:here(?:in)?|in {_THIS_PAPER}) ?,? (?:\w+ )?we|we (?:\w+ ){{1,2}}here)\b": 1.7,
        r" we (?:\w+ ){0,2}(?:present|describe|report|investigate|examine|propose|explore|introduce|stud[yi]"
        r"|develop)": 1,
        r" (?:we (?:\w+ )?(?:show|demonstrate|use|test|analy[sz]e|evaluate|assess|compare|conduct|perform"
        rf"|identif|characteri|ask|address|determine|establish|hypothesi|found|find)|in {_THIS_PAPER}"
        r"|(?:this|our) case)": 0.3,
        r" we ": -0.5,
    },
    modifiers={
        ROUND_CITATION: -1.5,
        _PRIOR_WORK: -1,
        r" (?:also|further|finally|no|not|surprisingly|although|since|organi[sz]ed|section)\b": -1,
    },
    min_score=2.5,
)
FINDING = Role(
    sections={
        "abstract": (1.5, 25),
        "conclusion": (1.8, 20),
        "discussion": (0.7, 200),
        "introduction": (0, 120),
        "summary": (1, 10),
        "other": (0.5, 300),
        "results": (0, 300),
    },
    required_words=(
        " we ",
        " our ",
        " that ",
        " conclu",
        " summary",
        " overall",
        " together",
        " significant",
    ),
    cues={
        RESULT_CUE: 1.3,
        r"^ (?:in (?:conclusion|summary)|to conclude|overall|taken together|conclusions?)\b": 1.2,
        r" (?:we (?:\w+ ){0,2}(?:show|find|found|demonstrate|identif|discover|reveal)"
        r"|it (?:was|is|can be) (?:found|shown|concluded) that)": 0.7,
        r" significant(?:ly)? ": 0,
    },
    modifiers={
        ROUND_CITATION: -2,
        _PRIOR_WORK: -1.2,
        r" (?:also|further|although|however|whether)\b": -0.5,
        r" (?:we|our|this study|the present)\b": 1.0,
        r" (?:et al|\[\d)": -1,
    },
    uncued_sections=("conclusion", "abstract"),
    min_score=3,
)

# The roles that a summary fills first. The first of them opens it.
SUMMARY_ROLES = (TOPIC, FINDING, FINDING)
