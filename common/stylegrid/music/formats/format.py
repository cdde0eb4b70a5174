"""All that the rest of the program knows about a file format."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from stylegrid.music.sheet import Sheet


@dataclass(frozen=True)
class Format:
    """
    Attributes:
        name: As it is written in a sentence.
        suffixes: In lower case, each with its dot.
        read: From a file's bytes to its pieces. An InputError gives the cause, without the name.
        most_bytes: The size of the largest file that is read.
        fields: For an idea such as "composer", the header fields that may hold it, best first.
        has_books: Whether a file may hold several pieces, which are then named as in book.abc#2.
        memory: What reading the largest file takes, as a multiple of an ordinary job's memory.
        xml_roots: The root elements by which it is known under the suffix of another XML format.
    """

    name: str
    suffixes: tuple[str, ...]
    read: Callable[[bytes], list[Sheet]]
    most_bytes: int
    fields: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    has_books: bool = False
    memory: int = 1
    xml_roots: tuple[str, ...] = ()
