"""ABC's m: fields, which put other music in place of a string."""

import re

from stylegrid.music import limits
from stylegrid.music.formats.abc.fields import step_of

_DEFINITION = re.compile(r" *([^=]{0,30}[^= ]) *= *(.{1,200})")
_TEXT = r'"[^"]*"|![^!| ]*!|\[[A-Za-z]:[^][]*\]|%.*'


class Macros:
    """In a target, n is any note. In its replacement, h to w are then the steps around it."""

    def __init__(self, allowance: limits.Allowance) -> None:
        self._allowance = allowance
        self._replacements: dict[re.Pattern[str], str] = {}

    def define(self, field: str) -> None:
        if found := _DEFINITION.match(field):
            self._allowance.spend(self._allowance.TUNE)
            target = re.escape(found[1]).replace("n", "(?P<note>[A-Ga-g][,']{0,4})", 1)
            self._replacements[re.compile(f"{target}(?![0-9/,'])|(?P<text>{_TEXT})")] = found[2]

    def expanded(self, line: str) -> str:
        for pattern, replacement in self._replacements.items():
            self._allowance.spend(1 + len(line) // 10)

            def expand(found: re.Match[str], music: str = replacement) -> str:
                if found["text"]:
                    return found[0]
                self._allowance.spend(len(music))
                note = found.groupdict().get("note")
                return _around(note, music) if note else music

            line = pattern.sub(expand, line)
        return line


def _around(note: str, music: str) -> str:
    def letter(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        octave, place = divmod(step_of(note) + ord(found[1]) - ord("n"), 7)
        return "CDEFGAB"[place] + "'" * octave + "," * -octave

    return re.sub(f"{_TEXT}|([h-w])", letter, music)
