"""Public corpora, downloaded from pinned files and checked against their SHA-256."""

import csv
import logging
import os
from collections.abc import Callable
from importlib import resources
from pathlib import Path
from urllib.parse import quote, urlsplit

lazy import pooch
lazy import requests

from stylegrid.errors import InputError
from stylegrid.files import replacing

CREDITS = {
    "jazz-classical": """\
jazz: 65 lead sheets from OpenEWLD (github.com/00sapo/OpenEWLD).
  Credit: Federico Simonetta, Filippo Carnovalini, Nicola Orio, Antonio Rodà and the Wikifonia
  transcribers.
  Terms: its makers state that the scores are in the public domain. That has not been checked, and
  several date from the 1930s and 1940s, so they may be in copyright where you are.
classical: 45 songs for voice and piano from OpenScore Lieder (github.com/OpenScore/Lieder).
  Credit: Mark Gotham, Peter Jonas and the OpenScore Lieder transcribers.
  Terms: CC0.""",
    "renaissance": """\
656 movements by seven composers in labels.csv, 192 of them by Josquin and La Rue in masses.csv, and
76 by five others in others.csv, from github.com/josquin-research-project.
  Credit: the Josquin Research Project: Jesse Rodin, Craig Stuart Sapp, and the encoders named in
  each file.
  Terms: CC BY-NC 4.0.""",
    "performances": """\
466 piano performances of seven composers in labels.csv, and 213 MIDI files of their scores in
scores.csv, from github.com/fosfrancesco/asap-dataset.
  Credit: the ASAP dataset, by Francesco Foscarin, Andrew McLeod, Philippe Rigaux, Florent
  Jacquemard and Masahiko Sakai, with performances from the MAESTRO dataset.
  Terms: CC BY-NC-SA 4.0.""",
}
"""The credit and terms of each corpus. Its files are listed in NAME.csv, beside this module."""

type Row = dict[str, str]
type Done = Callable[[], object] | None

_ORIGIN = "https://raw.githubusercontent.com"
_ATTEMPTS = 3
_TIMEOUT_SECONDS = 30
_FAILURES_IN_A_ROW = 3
_UNREACHABLE = "the server cannot be reached"


def pinned_files(name: str) -> list[Row]:
    """For each file of a named corpus: `file`, `repository`, `commit`, `path`, `sha256`, ...

    In the listing, a row with no repository comes from where the one above does.
    """
    if name not in CREDITS:
        raise InputError(f"there is no corpus named {name!r}; choose from {', '.join(CREDITS)}")
    listing = resources.files("stylegrid.corpus") / f"{name}.csv"
    rows = list(csv.DictReader(listing.read_text("utf-8").splitlines()))
    for above, row in zip([rows[0], *rows], rows, strict=False):
        if not row["repository"]:
            row |= {column: above[column] for column in ("folder", "repository", "commit")}
        if "file" not in row:
            row["file"] = row["folder"] + row["path"]
    return rows


def get_corpus(
    name: str, folder: Path, *, mirror: str | None = None, done: Done = None
) -> dict[str, str]:
    """Download a named corpus into `folder`, and return the cause for each file that failed.

    Files that are already there are kept, so a second call fetches only what is missing. A `mirror`
    (by default STYLEGRID_MIRROR) stands in for the origin, and serves REPOSITORY/COMMIT/PATH.
    `done` is called after each file.
    """
    files = pinned_files(name)
    failures = download(files, Path(folder), mirror or os.environ.get("STYLEGRID_MIRROR"), done)
    texts = {"SOURCES.md": f"# Sources of {name}\n\n{CREDITS[name]}\n"}
    for row in files:
        for table in (f"{stem}.csv" for stem in row.get("tables", "").split()):
            line = "{file},{style},{group}\n".format(**row)
            texts[table] = texts.get(table, "file,style,group\n") + line
    for path, text in ((Path(folder) / file, text) for file, text in texts.items()):
        if len(failures) < len(files) and not path.exists():
            with replacing(path) as scratch:
                scratch.write_text(text, "utf-8")
    return failures


def download(
    files: list[Row], folder: Path, mirror: str | None, done: Done = None
) -> dict[str, str]:
    base = (mirror or _ORIGIN).rstrip("/")
    _check_url(base)
    pooch.get_logger().setLevel(logging.WARNING)
    failures, in_a_row = {}, 0
    for row in files:
        url = f"{base}/{quote('{repository}/{commit}/{path}'.format(**row))}"
        target = folder / row["file"]
        if target.is_file():
            # pooch would replace it, and it may be the user's corrected copy.
            same = pooch.file_hash(str(target)) == row["sha256"]
            cause = (
                None if same else "differs from the pinned file, and was kept; delete it to renew"
            )
        elif in_a_row < _FAILURES_IN_A_ROW:
            cause = _fetch(url, row["sha256"], target)
            in_a_row = in_a_row + 1 if cause == _UNREACHABLE else 0
        else:
            cause = _UNREACHABLE
        if cause:
            failures[row["file"]] = cause
        if done:
            done()
    return failures


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise InputError("the mirror must be a URL that starts with https:// or http://")


def _fetch(url: str, sha256: str, target: Path) -> str | None:
    """None, or why the file could not be had. Only a whole, right file ever has its name."""
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
    cause = None
    for _ in range(_ATTEMPTS):
        try:
            pooch.retrieve(url, sha256, target.name, target.parent, downloader=downloader)
        except requests.HTTPError as error:
            status = error.response.status_code if error.response is not None else 500
            cause = f"the server answered {status}"
            if status < 500:
                break
        except requests.Timeout:
            return _UNREACHABLE
        except requests.ConnectionError:
            cause = _UNREACHABLE
        except requests.RequestException:
            cause = "the transfer broke off"
        except ValueError:
            cause = "the download does not match its checksum"
        except OSError as error:
            raise InputError(f"{target}: cannot be written: {error.strerror or error}") from error
        else:
            return None
    return cause
