"""A plain or zipped XML file as a tree, at a cost that the limits bound."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from html.entities import html5
from typing import Any

from lxml import etree
from lxml.etree import _Element as Element

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.text import one_line

__all__ = ["Element", "OtherRoot", "check_counts", "text_of", "tree_of", "worded"]

# MusicXML's DTD defines the letters of ISO Latin 1 and 2, under the names that HTML has.
_LATIN_ENTITIES = "".join(
    f'<!ENTITY {name[:-1]} "&#{ord(letter)};">'
    for name, letter in html5.items()
    if name[-1] == ";" and len(letter) == 1 and "\xa0" <= letter <= "\u017f"
)
# These spoil no music: a bare &, an unknown entity or prefix, a control character, or padding.
_FLAWS_OF_TEXT = {
    "ERR_NAME_REQUIRED": "xmlParseEntityRef",
    "ERR_ENTITYREF_SEMICOL_MISSING": "",
    "ERR_UNDECLARED_ENTITY": "",
    "WAR_UNDECLARED_ENTITY": "",
    "ERR_INVALID_CHAR": "",
    "ERR_DOCUMENT_END": "",
    "NS_ERR_UNDEFINED_NAMESPACE": "",
}
# After as many, libxml2 reports no more.
_MOST_ERRORS = 100


class OtherRoot(InputError):
    """The file is XML, but of another format."""

    def __init__(self, expected: str, root: str) -> None:
        super().__init__(f"is not {expected}: its root element is <{root[:40]}>")
        self.root = root


class _OwnDtd(etree.Resolver):
    """Stands in for whatever a file refers to, so that no other file or address is opened."""

    def resolve(self, url: str | None, public_id: str | None, context: Any) -> Any:
        return self.resolve_string(_LATIN_ENTITIES, context)


def tree_of(data: bytes, name: str, roots: tuple[str, ...], repairs: list[str]) -> Element:
    """The root of a file in the format `name`, which is one of `roots`. Tags have no namespace."""
    if data.startswith(b"PK"):
        data = _unpacked(data, name)
    root = _parsed(data, name, repairs)
    if (tag := str(root.tag).rpartition("}")[2]) not in roots:
        raise OtherRoot(name, tag)
    if tag != root.tag:
        for element in root.iter(etree.Element):
            element.tag = str(element.tag).rpartition("}")[2].rpartition(":")[2]
    return root


def check_counts(root: Element, notes: str, bars: str, signs: str) -> None:
    """Count what these XPaths find, before the slow work of reading it."""
    for path, limit, what in (
        (notes, limits.NOTES, "notes"),
        (bars, limits.BARS_OF_ALL_PARTS, "bars in all its parts"),
        (signs, limits.SIGNS, "signs"),
    ):
        limits.check(root.xpath(f"count({path})"), limit, what)


def text_of(element: Element | None) -> str:
    """With that of its children, on one line."""
    return "" if element is None else one_line("".join(element.itertext()))


def _parsed(data: bytes, name: str, repairs: list[str]) -> Element:
    # These are looked for in the bytes, since a tree takes many times their memory.
    plain = data.replace(b"\0", b"")
    if b"<!ATTLIST" in plain:
        raise InputError(f"declares XML attributes of its own, which {name} does not use")
    if declares := b"<!E" in plain:
        limits.check_size(
            len(data), limits.XML_BYTES_WITH_ENTITIES, " and declares XML entities or elements"
        )
    if len(data) > limits.XML_TAGS and sum(map(plain.count, (b"<", b"/>", b"="))) > limits.XML_TAGS:
        raise limits.past(limits.XML_TAGS, "XML tags and attributes")
    parser = etree.XMLParser(
        load_dtd=True,
        recover=True,
        remove_blank_text=True,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    parser.resolvers.add(_OwnDtd())
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"is not {name}: {error.msg}") from error
    errors = list(parser.error_log.filter_from_errors())
    # After one error, libxml2 does not say so if the file is cut short, or if an entity stops it.
    is_whole = root is not None and not declares and len(errors) < _MOST_ERRORS
    if errors and is_whole:
        end = plain.find(f"</{str(root.tag).rpartition('}')[2]}>".encode())
        is_whole = end >= 0 and plain.count(b"<", end) == 1
    for flaw in errors:
        if not is_whole or not flaw.message.startswith(_FLAWS_OF_TEXT.get(flaw.type_name, "\0")):
            raise InputError(f"is not {name}: line {flaw.line}: {one_line(flaw.message)}")
    if errors:
        repairs.append(f"left out signs that XML does not allow, first on line {errors[0].line}")
    return root


def _unpacked(data: bytes, name: str) -> bytes:
    def member(path: str) -> bytes:
        limits.check_size(archive.getinfo(path).file_size, limits.XML_BYTES, " unpacked")
        if archive.getinfo(path).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"is not compressed with deflate, as {name} must be")
        with archive.open(path) as packed:
            return packed.read(limits.XML_BYTES)

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        paths = set(archive.namelist())
        is_score = re.compile(r"(?!META-INF|__MACOSX).*(xml|\.mscx|\.mei)$", re.IGNORECASE).match
        scores = sorted(filter(is_score, archive.namelist()), key=lambda path: path.count("/"))
        if len(scores) != 1 and "META-INF/container.xml" in paths:
            container = _parsed(member("META-INF/container.xml")[: limits.MEGABYTE], name, [])
            listed = [one.get("full-path", "") for one in container.iter("{*}rootfile")]
            scores = [
                path for path in listed if path in paths and (is_score(path) or not scores)
            ] + scores
        if not scores:
            raise InputError(f"is an archive with no {name} in it")
        return member(scores[0])
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"is a damaged archive: {error}") from error


@contextmanager
def worded(place: str) -> Iterator[None]:
    """Turn a value that cannot be used into an InputError that says where it is."""
    try:
        yield
    except (ValueError, KeyError, TypeError, ArithmeticError) as error:
        is_worded = isinstance(error, InputError)
        cause = error if is_worded else "a pitch, duration or signature is not valid"
        raise InputError(f"{place}: {cause}") from None
