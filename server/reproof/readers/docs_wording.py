"""What a page's prose says about the commands near it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from reproof.model import paths

_HISTORY = re.compile(
    r"(?i)(?<![a-z])(?:change[-_ ]?logs?|changes|history|release[-_ ]?notes?|releases|what'?s[-_ ]?new|news|blog"
    r"|migrat\w+|upgrading|deprecated|archived?|legacy)(?![a-z])|^\[?v?\d+\.\d+\.\d+"
)
_INSTALLING = re.compile(
    r"(?i)install|set[- ]?up|get(?:ting)?[-_ ]started|quick[- ]?start|requirements|dependenc|prerequisite|environment"
)
_OTHER_TASK = re.compile(
    r"(?i)develop|contribut|test|\bdoc|optional|extra|troubleshoot|faq|issue|problem|example|benchmark|demo|plugin"
    r"|integrat|advanced|notebook|evaluat|deploy|release"
)
_OPTION = re.compile(
    r"(?i)optional|\bif\b|\bextras?\b|to enable|recommend|\b(?:may|might|can also|could)\b|alternativ|\bonly\b"
    r"|(?:^|[.:] )(?:for|to (?:use|run|build|get|speed))\b(?! (?:this|the (?:code|project|package)|it)\b)"
    r"|\bfor [\w -]+ support|in case|otherwise"
)
_READERS_PROJECT = re.compile(
    r"(?i)\byour (?:own |existing |new |python )?(?:project|app|application|script|code|package|module|program|plugin"
    r"|librar|repo)|\bsuppose\b|\bimagine\b|let[’']s say"
)
_THIS_REPOSITORY = re.compile(r"(?i)\b(?:clon\w+|download|fork) (?:this|our) (?:git(?:hub)? )?(?:repo|project|code)")
_WARNING = re.compile(
    r"(?i)(?:\bdo not|don[’']t|never|instead of|no longer|rather than|used to|previously|formerly|avoid)\b"
)
_UNPACKING = re.compile(r"(?i)\b(?:unzip|unpack|untar|decompress|extract (?:it|them|the (?:archive|zip|tar|files)))")

_NAME = r"([\w./-]*\w)"
_FILLER = r"(?:(?:an?|the|your|own|new|empty|simple|python|yaml|config\w*|file|script|folder|directory) )"
_LEFT_TO_READER = re.compile(
    rf"(?i)\b(?:(?:creat|writ|mak|generat|produc)(?:es?|ing)|download|add|your) {_FILLER}*{_NAME}"
    rf"|\b(?:named|called) {_NAME}"
    rf"|\b(?:sav|past|put|cop[yi]|writ|stor|renam|plac|download)\w* (?:\S+ ){{0,8}}?(?:as|to|in|into) {_FILLER}*{_NAME}"
)
_FILE_NAME = re.compile(r"[\w-]+\.[a-z]{1,5}\b")
_FOLDER = re.compile(
    rf"{_NAME}/? (?:sub-?)?(?:director|folder|dir\b)|(?:directory|folder) {_NAME}"
    rf"|\b(?:[Ii]nside|[Uu]nder|[Ww]ithin|(?:[Gg]o|[Nn]avigate|[Cc]hange|[Mm]ove|[Ss]witch|cd) (?:in)?to) (?:the )?{_NAME}"
    rf"|\b(?:[Ii]n|[Ff]rom) (?:the )?([\w.-]+/[\w./-]*)"
)
_LEAD = 400


@lru_cache(maxsize=1024)
def is_history(name: str) -> bool:
    """Whether a path or a heading is that of a record of the past, whose commands need not work any more."""
    return _HISTORY.search(name) is not None


def is_about_installing(path: str, sections: Sequence[str]) -> bool:
    """`sections` are the headings above a command, without the page's title."""
    if any(map(_OTHER_TASK.search, sections)):
        return False
    if paths.is_readme(path):
        return not sections or any(map(_INSTALLING.search, sections))
    return _INSTALLING.search(paths.name_of(path)) is not None


def offers_option(lead: str) -> bool:
    return _OPTION.search(lead[-_LEAD:]) is not None


def is_about_the_readers_project(lead: str) -> bool:
    return _READERS_PROJECT.search(lead[-_LEAD:]) is not None


def names_this_repository(lead: str) -> bool:
    return _THIS_REPOSITORY.search(lead[-_LEAD:]) is not None


def warns_off(lead: str) -> bool:
    """Whether the words just before a command say not to run it."""
    clause = re.split(r"[.,;:] (?=\S)", lead[-80:])[-1]
    return _WARNING.search(clause) is not None and "forget" not in clause


def unpacks(prose: str) -> bool:
    return _UNPACKING.search(prose) is not None


def left_to_the_reader(prose: str) -> Iterator[str]:
    """The files and folders that prose tells the reader to make or fetch."""
    for found in _LEFT_TO_READER.finditer(prose):
        yield paths.name_of(found[found.lastindex or 0])


def names_of_listing(lead: str, code: str) -> list[str]:
    """The names that a listing of a file may have: those in the words that introduce it, and in its first comment."""
    first_line = code.partition("\n")[0]
    return _FILE_NAME.findall(lead[-120:] + " " + (first_line[:120] if first_line.startswith("#") else ""))


def folders_named(prose: str) -> Iterator[str]:
    for found in _FOLDER.finditer(prose):
        yield found[found.lastindex or 0]
