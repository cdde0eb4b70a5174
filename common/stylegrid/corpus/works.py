"""Which pieces are movements of one work, by what their headers say."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

# The St Matthew Passion has 68 numbers.
_MOST_MOVEMENTS = 70
_MOST_OF_A_STYLE = 0.8
_COLLECTION = re.compile(
    r"\b(untitled|collection|anthology|album|recueil|hymnal|\w*sammlung|\w*book|\w*buch"
    r"|chorales|chorale?gesange|\w*songs|\w*tunes|hymns|ballads|airs|carols|canzonets|madrigals"
    r"|motets|\w*lieder\w*|gesange|melodies|chansons|romances|madrigali|canti|canciones)\b"
)
_CATALOGUE = re.compile(r"\b(?:op|opus|kv?|bwv|hwv|rv|woo|(?<!in )d) (\d+)\b")


class Work(NamedTuple):
    """A parent work, spelled so that headers that differ only in form give the same.

    The `composer` is a surname, and the `number` an opus or catalogue number. Either may be "".
    Without `is_parent`, the title is only the piece's own, which others may name as their parent.
    """

    title: str
    composer: str
    number: str
    is_parent: bool = True

    def __str__(self) -> str:
        return ", ".join(self[:3]).rstrip(", ")

    @classmethod
    def named(cls, name: str) -> Work:
        title, composer, number, *_ = *name.split(", "), "", ""
        return cls(title, composer, number)

    def may_be(self, other: Work) -> bool:
        fields = zip(self[:3], other[:3], strict=True)
        return all(own == theirs or not (own and theirs) for own, theirs in fields)


def work_of(header: Mapping[str, str]) -> Work | None:
    """None if the header names none, or only a book of songs or the like."""
    own = _words(header.get("title", ""))
    title = _words(header.get("work", "")) or own
    # With a movement's number and no parent, the title is the parent's.
    is_parent = title != own or bool(header.get("OMV") or header.get("movement-number"))
    if not title or _COLLECTION.search(title):
        return None
    name = re.sub(r"\(.*?\)|\d", "", header.get("COM") or header.get("composer", ""))
    number = re.search(r"(\d+)", header.get("OPS") or header.get("work-number", ""))
    # Some encoders give the number in the title, and others in its own field.
    if inside := _CATALOGUE.search(title):
        title, number = _words(title.replace(inside[0], "", 1)) or title, inside
    surname = _words(name.partition(",")[0]).rpartition(" ")[2]
    if not (is_parent or surname):
        return None
    return Work(title, surname, number[1] if number else "", is_parent)


def group_by_work(works: Sequence[Work | None], styles: Sequence[str]) -> list[list[int]]:
    """The places of each work's pieces, for a work with one piece too.

    A title is a collection's, and groups nothing, if it has more pieces than any work has
    movements, or nearly all of a style.
    """
    named = {place: work for place, work in enumerate(works) if work}
    groups = _split(named, (work.title for work in named.values()))
    for field in ("composer", "number"):
        groups = [
            part
            for group in groups
            for part in _split(group, _filled([getattr(named[place], field) for place in group]))
        ]
    sizes = Counter(styles)

    def is_collection(group: list[int]) -> bool:
        own = Counter(filter(None, (styles[place] for place in group)))
        return len(group) > _MOST_MOVEMENTS or any(
            count > max(_MOST_OF_A_STYLE * sizes[style], 1) for style, count in own.items()
        )

    return [
        group
        for group in groups
        if any(named[place].is_parent for place in group) and not is_collection(group)
    ]


def _split(places: Iterable[int], keys: Iterable[str]) -> list[list[int]]:
    by_key = defaultdict(list)
    for place, key in zip(places, keys, strict=True):
        by_key[key].append(place)
    return list(by_key.values())


def _filled(values: list[str]) -> list[str]:
    """Where all that say anything agree, those that say nothing agree too."""
    return values if len(set(values) - {""}) > 1 else [""] * len(values)


def _words(text: str) -> str:
    """In lower case, with no accents or punctuation."""
    letters = (one for one in unicodedata.normalize("NFKD", text) if not unicodedata.combining(one))
    return " ".join(re.findall(r"\d+|[^\W\d_]+", "".join(letters).casefold()))
