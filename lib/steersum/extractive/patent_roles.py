"""The rhetorical roles of a patent's sentences."""

from dataclasses import replace

from steersum.extractive.roles import Role

_INVENTION = (
    r" (?:inventions?|disclosures?|application|embodiments?|aspects?|technology|subject matter|teachings"
    r"|specification|description|document|herein)"
)
RELATES_CUE = (
    rf"{_INVENTION},? (?:[\w,-]+ ){{0,5}}?(?:relates?|pertains?|concerns?|belongs"
    r"|(?:is|are) (?:\w+ )?(?:directed|related|concerned|in the field)|refers)\b"
)
_PROVIDES = (
    rf"{_INVENTION} (?:\w+ ){{0,3}}?(?:provides?|discloses?"
    r"|teach(?:es)?|describes?|features?|proposes?|presents?|is an?|is based)\b"
    r"| (?:provided|disclosed|described|presented) (?:here(?:in)? )?(?:is|are)\b"
    r"| there (?:is|are) (?:provided|disclosed)"
    r"| (?:is|are) (?:provided|disclosed|described|presented"
    r"|proposed)(?: herein)?(?:[.,:]| that| which| for| compris| includ)"
    r"| we (?:disclose|describe|present|propose|provide)"
)
_COMPRISES = (
    r" (?:compris(?:es?|ing)|includ(?:es?|ing)|consist(?:s|ing)|characteri[sz]ed|having|wherein|involves?)\b"
)
_OBJECT = r" (?:object(?:ive)?|aim|purpose|goal)s? of (?:the|this) | an? (?:\w+ )?object\b"
_SECONDARY = (
    r"^.{0,70}? (?:non-transitory|also|further(?:more)?|another"
    r"|other|preferabl[ey]|preferred|optionally|alternative\w*)\b"
)
_LEGAL = r" (?:claims?|drawings?|scope|limit(?:ed|ing)|skill(?:ed)?|terms?|understood|appreciated|apparent)\b"
PRIOR_ART_CUE = (
    r" (?:conventional\w*|prior art|related art|existing|known|traditional\w*|current(?:ly)?|typical\w*)\b"
)

# Praise and definitions, which say nothing of how the invention works.
VAGUE_CUE = (
    r" (?:(?:solv|overcom|address|meet|ameliorat|fulfil)\w* "
    r"(?:\S+ ){0,4}(?:problems?|needs?|deficienc|drawback|disadvantage)"
    r"|as used herein|the terms? |refers to|stands for|is defined as|by way of)"
)
INVENTION = Role(
    sections={
        "field": (1, 8),
        "abstract": (1.5, 4),
        "summary": (0.7, 15),
        "other": (0.5, 25),
        "background": (0.5, 4),
        "objective": (0, 5),
        "description": (0, 20),
        "embodiments": (0, 10),
    },
    cues={
        RELATES_CUE: 1.5,
        _PROVIDES: 1,
        _OBJECT: 0,
        r"^ (?:in [^,]+, |according to [^,]+, )?an? .{0,250} (?:comprises|includes|comprising)": -1,
    },
    modifiers={
        _SECONDARY: -1.5,
        _LEGAL: -1,
        r" (?:the|technical) field of": -0.4,
        r"^ the (?!(?:\w+ )?(?:present|invent|disclos|subject"
        r"|embodiment|technolog|field|appl|aspect|object))": -2,
        r"^ in [\w ]+ embodiments?,(?! (?:the|this) "
        r"(?:present )?(?:invention|disclosure)| an? | provided)": -3,
    },
    position_penalty=0.1,
    relevance_weight=1.8,
)
FIELD = Role(
    sections={
        "field": (3, 6),
        "other": (1, 8),
        "background": (1, 4),
        "summary": (0, 5),
        "description": (0, 8),
    },
    cues={RELATES_CUE: 2, r" field of": 0},
    modifiers={_SECONDARY: -1.5, _LEGAL: -1},
    position_penalty=0.3,
    relevance_weight=0.2,
    ideal_words=range(15, 40),
    min_novelty=0,
    min_score=1,
)
PROBLEM = Role(
    sections={
        "background": (1, 120),
        "related art": (1, 120),
        "objective": (0.5, 10),
        "summary": (0.5, 15),
        "field": (0.5, 40),
        "other": (0, 50),
        "description": (-0.5, 20),
    },
    cues={
        r" (?:is|exists?|remains?|been) (?:\w+,? ){0,3}(?:need|demand|desire)\b"
        r"|(?<! the) needs? (?:\w+ )?(?:exists?|remains?|for)\b"
        r"| (?:is|are) (?:(?:still|urgently|therefore|thus|highly"
        r"|greatly) )?(?:needed|desired)(?:\.| is| are| in the| that)"
        r"| would be (?:\w+ )?(?:desirable|advantageous|beneficial|useful)": 2,
        r" (?:problem(?:s|atic| (?:with|of|is|that|in|arises))"
        r"|drawback|disadvantage|shortcoming|(?<!without )limitation|unfortunately)": 1.9,
        r" (?:suffer(?!ing)|challeng|difficult|hinder|hamper|obstacle|bottleneck)": 1.6,
        r" (?:cannot|unable|fail|lack(?:s| of|ed)|expensive|costly"
        r"|time.consuming|cumbersome|inefficien|insufficien|inadequa"
        r"|undesirabl|unsatisf|poor|impossible|inconvenien|prone|deteriorat"
        r"|damag|not (?:\w+ )?(?:able|suitable|possible|effective))": 1.2,
        r" (?:object(?:ive)?|aim|purpose|goal) of (?:the|this) (?:present )?(?:invention|disclosure)": 3,
        r"^ however.* (?:not|only|limited|requir|risk|complicated|error|loss|too|high|low)": 0.5,
    },
    modifiers={
        PRIOR_ART_CUE: 0.6,
        r" (?:methods?|approach|systems?|techniques?|devices?|process|treatments?|therap|apparatus)": 0.3,
        r"^ (?:however|but|unfortunately|therefore|thus|accordingly)": 0.4,
        r" (?:invention|disclosure|embodiments?|aspects?|herein)\b": -2,
        r" (?:overcom|solv|address|avoid|eliminat|without the need"
        r"|reduced need|is possible to|has improved|described)": -1,
        r" (?:claims?|drawings?|scope|understood|appreciated)\b": -1.5,
    },
    position_penalty=-0.1,  # The background narrows towards the problem that the invention solves.
    relevance_weight=0.4,
    max_antecedents=1,
    min_novelty=0.1,
    min_score=1.8,
)
# For a patent in which no self-contained passage states the problem.
WEAK_PROBLEM = replace(
    PROBLEM,
    cues={
        **PROBLEM.cues,
        r" (?:desirable|impractical|complex|yet to|waste"
        r"|unclear|unknown|not been|limited|needed|needs?)\b": 0.6,
    },
    allow_dangling=True,
    min_score=1.2,
)
SOLUTION = Role(
    sections={
        "summary": (2, 30),
        "abstract": (2, 5),
        "objective": (0.5, 20),
        "other": (0, 60),
        "description": (0, 30),
        "embodiments": (0, 20),
    },
    cues={
        rf"(?:{_PROVIDES}).*(?:{_COMPRISES}| by \w+ing| using| in which| that )": 1.5,
        r"^ (?:in [^,]+, |according to [^,]+, )?(?:an?"
        rf"|the (?:[\w-]+ ){{0,2}}(?:method|system|apparatus|device|process)) .*{_COMPRISES}": 1.3,
        rf"{_PROVIDES}|{_INVENTION} .*{_COMPRISES}"
        rf"| inventors? (?:\w+ ){{1,3}}(?:found|discovered|developed)": 0.6,
        rf"{RELATES_CUE}|{_INVENTION}|{_COMPRISES}": -0.5,
    },
    modifiers={
        _SECONDARY: -2,
        _LEGAL: -1,
        _OBJECT: -1.5,
        PRIOR_ART_CUE: -0.5,
        r" (?:problems?|needs?)\b": -0.5,
        VAGUE_CUE: -2.5,
    },
    position_penalty=0.3,
    min_score=3.5,
)
BRIEF_SOLUTION = replace(
    SOLUTION,
    position_penalty=0.35,
    relevance_weight=0.7,
    ideal_words=range(35, 150),
    max_antecedents=1,
    min_score=-0.5,
)
_IMPROVES = (
    r" (?:improv|reduc|increas|enhanc|prevent|eliminat|simplif"
    r"|minimi[sz]|avoid|sav|suppress|lower)(?:e?s?|ed|ing|y|ies|ied)\b"
    r"| (?:faster|cheaper|easier|simpler|better|superior"
    r"|excellent|more (?:efficient|accurate|reliable)|low.cost)"
)
BENEFIT = Role(
    sections={
        "summary": (1, 150),
        "abstract": (1, 10),
        "objective": (0.7, 20),
        "other": (0, 60),
        "description": (0, 60),
        "embodiments": (0, 40),
    },
    cues={
        r" (?:advantages?|benefits?|(?:beneficial|advantageous) effects?) "
        r"(?:of [^,.]+? )?(?:is|are|includes?|that|of \w+ing)\b"
        r"|^ advantageously": 1.5,
        rf"(?:{_INVENTION}| thereby| as a result| thus| therefore| accordingly"
        rf"| possible to| advantageous| enables| allows).*(?:{_IMPROVES})": 1,
        r" (?:can|may) be (?:\w+ly )?(?:improved|reduced|enhanced"
        r"|prevented|eliminated|simplified|avoided|suppressed)": 0.5,
    },
    modifiers={
        _IMPROVES: 0.7,
        r" (?:costs?|efficien|accura|reliab|faster|performance"
        r"|safe|without (?:the need|requiring)|compared)": 0.7,
        _LEGAL: -2,
        _COMPRISES: -0.7,
        r" (?:problems?|needs?|however|difficult|disadvantages?|detrimental|undesirable|adverse\w*)\b": -1,
        r" (?:methods?|compositions?|kits?) (?:of|for) ": -1,
    },
    relevance_weight=0.3,
    ideal_words=range(15, 50),
    max_antecedents=1,
    min_score=2.4,
)

# The roles that a summary fills first. The first of them opens it.
SUMMARY_ROLES = (INVENTION, SOLUTION)
