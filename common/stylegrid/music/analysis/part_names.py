"""What a part's name says about its role."""

import re
from functools import lru_cache

_DRUMS = re.compile(
    r"(drums?|drum ?(kit|set)|perc(ussions?)?|batterie|bater.{1,2}a|schlagzeug|"
    r"kick|snare|(bass|kick|snare) ?drum|hi.?hats?|cymbals?)[\W\d]*"
)
# The first match counts, so that "backing vocals" and "countermelody" are no melodies.
_SCORES = [
    (-3.0, r"\bback|\bbg|counter|contre|contra.?canto|harmon(y|ies|ie)\b|accomp|acomp|begleit"),
    (6.0, r"\bm.{1,2}lod(?!ica|ic (tom|drum))|\bmel\b|\b(tune|theme|head|cantus)\b"),
    (-3.0, r"\bbass(o|e|es|i)?\b|\bbajo\b|\b(pads?|comp|comping|left|lh|perc)\b"),
    (-3.0, r"(?<!harpsi)(?<!clavi)chord|arpeg|(?<!steel )(?<!steel)drum"),
    (4.0, r"vocal|voice|\b(vox|vo[cz]e?|voix|canto|chant|singer|gesang|singstimme)\b"),
    (2.5, r"\b(lead|solo|sopran[oi]?)\b|^s$"),
    (1.5, r"\b(right|rh|treble)\b|\bviol[io]n[oe]? ?(i|1)\b|\b(1st|first) viol"),
    (1.0, r"\bsax|trumpet|cornet|flugel"),
]
_TOP_VOICE = (
    r"sopran\w*|superius|suprem\w+|prima vox|(dis)?cantus|canto|treble|dessus|tiple|tripl(um|ex)"
)
_FAMILIES = {
    "strings": r"viol|viola|cell|\bv(l|ln|n|la|a|c|lc)\b|geige|bratsche|contrabass|double bass",
    "voices": rf"\b({_TOP_VOICE}|voice|vo[cx]e?|mean|medius|alt(o|us)?|contra\w*|tenor\w*|taille"
    r"|bariton\w*|bass(e|o|us)?|quint\w+|sext\w+|vagans|mezzo|motetus|haute contre)\b"
    r"|^(\d+ )?[satbc]( ([satb]|\d+|solo))*$",
}
_INSTRUMENT = re.compile(
    r"sax|tromb|trump|clarin|fl[uaû]u?t|flöte|guitar|recorder|horn|\bcorn[oie]|drum|oboe|fagot"
)
_KEY_OF_AN_INSTRUMENT = re.compile(r"\b(in|en) ([a-h]|do|ut|r[eé]|mi|fa|sol|la|si)(b|e?s|is)?\b")
# Old prints have V for U, and editions cut names short.
_V_FOR_U = re.compile(r"(?<=[tsin])v(?=[sm]\b)|(?<=\bs)v(?=p)|(?<=q)v")
_SHORT_NAMES = {
    short: name
    for name, shorts in {
        "cantus": "cant",
        "discantus": "disc discant diskant",
        "superius": "sup super",
        "soprano": "sop sopr",
        "tenor": "ten",
        "contratenor": "ct contr",
    }.items()
    for short in shorts.split()
}
_NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_NUMERALS |= dict.fromkeys(["primus", "primo", "first"], "1")
_NUMERALS |= dict.fromkeys(["secundus", "secondo", "second"], "2")


def names_drums(name: str) -> bool:
    return bool(_DRUMS.fullmatch(name.casefold()))


@lru_cache(1024)
def _spelled_out(name: str) -> str:
    text = _V_FOR_U.sub("u", name.casefold().replace("_", " "))
    return re.sub(r"^\W*([a-z]+)(?=[\W\d]*(i*|prim\w+)\W*$)", _in_full, text)


def _in_full(found: re.Match[str]) -> str:
    return _SHORT_NAMES.get(found[1], found[0])


def words_of(name: str) -> list[str]:
    """In one spelling, so that Violin 1 is Violin I, and CANTVS is Cantus."""
    return [_NUMERALS.get(word, word) for word in re.findall(r"[^\W\d_]+|\d+", _spelled_out(name))]


def name_score(name: str) -> float:
    """The log-odds that it adds for the melody."""
    return next((score for score, sign in _SCORES if re.search(sign, _spelled_out(name))), 0.0)


def family_named(name: str) -> str | None:
    """Whether it is one of the "strings" or the "voices"."""
    text = _KEY_OF_AN_INSTRUMENT.sub("", " ".join(words_of(name))).strip()
    found = (family for family, pattern in _FAMILIES.items() if re.search(pattern, text))
    return None if _INSTRUMENT.search(text) else next(found, None)


def names_top_voice(name: str) -> bool:
    return bool(re.match(rf"({_TOP_VOICE}|[sc])\b", " ".join(words_of(name))))
