"""Reference lists and notes that have no markup."""

import re
from collections.abc import Sequence
from enum import IntEnum
from itertools import groupby

from stylebreak.io.blocks import Block
from stylebreak.io.exclusion.structure import SECTION_NUMBER
from stylebreak.io.punctuation import count_words, ends_sentence

_REFERENCES_HEADING = re.compile(
    rf"{SECTION_NUMBER}(?i:(?:(?:list of|selected?|primary|secondary|annotated"
    r"|verwendete|zitierte|lista de|liste des) )?"
    r"(?:references?(?: list| cited)?|bibliography"
    r"|(?:works?|literature|sources) (?:cited|consulted)|sources|citations"
    r"|further reading)(?: and [\w ]{4,20})?"
    r"|(?:literatur|quellen)(?:verzeichnis|angaben)?|(?:quellen|literatur)- und \w+"
    r"|bibliogra(?:ph|f)i[ea]|bibliografía|(?:références|referencias|referências|riferimenti)"
    r"(?: bibliogr\w+)?|ouvrages cités|obras citadas|opere citate|fuentes|fontes|fonti"
    r"|literatuur(?:lijst)?|bronnen(?:lijst)?|referenties|(?:seznam )?literatur[ay]|piśmiennictwo"
    r"|referenser|källor|källförteckning|referencer|referanser|litteratur(?:liste)?|lähteet"
    r"|irodalom(?:jegyzék)?|(?:список )?(?:литератур[аы]|літератур[аи])|библиография"
    r"|βιβλιογραφία|kaynakça|المراجع|参考文献)"
    r"(?: (?:used|consult\w+|citadas?|sélective|générale))?\s?[:.]?"
)
_NOTES_HEADING = re.compile(
    rf"{SECTION_NUMBER}(?i:(?:end|foot)?notes|anmerkungen|(?:end|fuß)noten|notas|note|noten):?"
)
_ENTRY_MARKER = re.compile(r"(?:\[[\w+]{1,12}\]|\(?\d{1,3}[.)]|\d{1,3}(?=\s)|[-*•])\s*")
_NOTE_MARKER = re.compile(r"\[\^?\w{1,4}\]|[¹²³⁰⁴-⁹]+")

_UPPER = "A-ZÀ-ÖØ-ÞĀ-ŽΑ-ΩЀ-Я"
_NAME = rf"[{_UPPER}][\w'’-]{{1,30}}"
_SURNAME = rf"(?:(?:van|von|de[rn]?|da|di|del|la|le|al|el)[ -]){{0,2}}{_NAME}(?: {_NAME}){{0,2}}"
_INITIALS = rf"(?:[{_UPPER}]\.[ -]?){{1,4}}"
_YEAR = r"(?:(?:1[5-9]|20)\d\d[a-z]?\b|n\.\s?d\.|o\.\s?J\.|s\.\s?[df]\.|in press|forthcoming)"
_DATE = rf"\({_YEAR}[^()]{{0,24}}\)"
_AUTHOR_DATE = re.compile(
    rf"{_SURNAME},? {_INITIALS}(?:[,;&]?\s(?:[{_UPPER}&(][^\s]*|and|et|al\.,?|und|y|e|van|de))*?"
    rf",?\s?(?:{_DATE}[.:,]?|{_YEAR}[.:])\s+[^\sa-z]"
)
"""The unambiguous start of an APA or Harvard entry."""
_AUTHOR = re.compile(
    rf"{_SURNAME}, (?:{_INITIALS}|[{_UPPER}]{{1,3}}[ ,(])"  # APA, Harvard
    rf"|{_SURNAME}, {_NAME}(?: {_NAME}| [{_UPPER}]\b){{0,2}}"  # MLA, Chicago, ISO 690
    rf"(?:[.:;/]|,? (?:and|und|et|y|e|&|/) |, [\"“«„{_UPPER}e]|,? \((?:{_YEAR}|[EeH]))"
    rf"|{_SURNAME} (?:[{_UPPER}]{{1,3}}(?:[,.]| \()|{_INITIALS})"  # Vancouver, GOST
    rf"|{_INITIALS}\s?{_SURNAME}(?:[,.:]| and | et al)"  # IEEE
    rf"|{_NAME}(?: (?:{_NAME}|of|for|and|the|&)){{0,7}}\.? {_DATE}[.:]"  # an organisation
    rf"|{_NAME}(?: [{_UPPER}]\.)? {_NAME}(?:, | and )[^.]{{0,200}}\. {_YEAR}\. "  # ACL, ACM
    r"|[-—_]{3,}[.,]"  # the same author again
)
_NARRATIVE_CITATION = re.compile(rf"[^()]{{1,80}}{_DATE} [a-z]+ ")
"""A citation that is the subject of a sentence, as in "Abbot, C. (1987) argues that"."""
_FIELD_SEPARATOR = re.compile(r"[.,:;] |[(/]")
_HAS_YEAR = re.compile(rf"\b{_YEAR}")
_PUBLICATION = re.compile(
    r"\b(?:pp?|S|[Vv]ol|[Nn]o|Bd|[Cc]h)\. ?\d|\d ?\(\d{1,3}\)|\d[:,] ?\d{1,5}[-–]\d|https?://|www\."
    r"|\b(?:doi|DOI|ISBN|arXiv|Press|Verlag|[ÉE]ditions|Editor(?:ial|a|e)|Publish\w+|Books|Journal"
    r"|Proceedings|Retrieved|Accessed|Available|Hrsg|[Ee]d[sn]?\.|Print\.|Web\.)"
    rf"|[.,] {_NAME}(?: {_NAME})?(?:, [A-Z]{{2}})? ?: {_NAME}|{_NAME}[,;] {_YEAR}\.?$"
)
_MAX_ENTRY_WORDS = 80
_MAX_UNLISTED_LENGTH = 4000


class _Evidence(IntEnum):
    """How strongly a block resembles a reference entry."""

    PROSE = 0
    FRAGMENT = 1
    """Too short to tell."""
    PARTIAL = 2
    """An entry if it is under a references heading or beside other entries."""
    PROBABLE = 3
    """An entry if it has such a neighbour."""
    CERTAIN = 4


def mark_references(blocks: Sequence[Block]) -> None:
    """Mark the entries under a references heading, and runs of entries that have no heading."""
    evidence = [_get_evidence(block) for block in blocks]
    is_in_section = False
    for index, block in enumerate(blocks):
        if block.kind in ("prose", "headings") and _REFERENCES_HEADING.fullmatch(block.text):
            is_in_section = True
            if max(evidence[index + 1 : index + 3], default=0) >= _Evidence.PARTIAL:
                block.kind = "headings"
            evidence[index] = _Evidence.PROSE
        elif block.kind == "headings":
            is_in_section = False
        elif is_in_section and evidence[index] >= _Evidence.PARTIAL:
            evidence[index] = _Evidence.CERTAIN
        elif evidence[index] == _Evidence.PROSE and block.kind == "prose":
            is_in_section = False

    for _, group in groupby(range(len(blocks)), lambda index: evidence[index] > _Evidence.PROSE):
        entries = [index for index in group if evidence[index] >= _Evidence.PARTIAL]
        # A few fragments may lie between two entries; more of them end the list.
        start = 0
        for stop in range(1, len(entries) + 1):
            if stop == len(entries) or entries[stop] - entries[stop - 1] > 3:
                _mark_list(blocks, evidence, entries[start:stop])
                start = stop


def mark_footnotes(blocks: Sequence[Block]) -> None:
    """Mark numbered blocks under a notes heading, and blocks whose marker is cited above them."""
    cited_markers: set[str] = set()
    is_in_section = False
    for index, block in enumerate(blocks):
        if block.kind in ("prose", "headings") and _NOTES_HEADING.fullmatch(block.text):
            is_in_section = index > len(blocks) / 3
        elif block.kind == "prose":
            is_in_section = is_in_section and bool(re.match(r"\[?\d{1,3}[.)\]]?\s", block.text))
            marker = _NOTE_MARKER.match(block.text)
            if is_in_section or (marker and marker[0] in cited_markers):
                block.kind = "footnotes"
                if index and _NOTES_HEADING.fullmatch(blocks[index - 1].text):
                    blocks[index - 1].kind = "headings"
            elif not marker:
                cited_markers.update(_NOTE_MARKER.findall(block.text))


def _mark_list(blocks: Sequence[Block], evidence: list[_Evidence], entries: list[int]) -> None:
    strongest = max(evidence[index] for index in entries)
    if strongest == _Evidence.CERTAIN or (strongest == _Evidence.PROBABLE and len(entries) > 1):
        for block in blocks[entries[0] : entries[-1] + 1]:
            block.kind = "references"


def _get_evidence(block: Block) -> _Evidence:
    if block.kind != "prose":
        return _Evidence.CERTAIN if block.kind == "references" else _Evidence.PROSE
    # Entries that no blank line separates form one block; its start represents it.
    is_multiline = "\n" in block.text
    if len(block.text) > (_MAX_UNLISTED_LENGTH if is_multiline else 12 * _MAX_ENTRY_WORDS):
        return _Evidence.PROSE
    words = block.text.split()
    lowercase_share = sum(map(str.islower, words)) / len(words)
    if len(words) > 25 and lowercase_share > 0.78:
        return _Evidence.PROSE
    text = " ".join(words)
    marker = _ENTRY_MARKER.match(text)
    text = text[marker.end() :] if marker else text
    year_count = len(_HAS_YEAR.findall(text))
    if len(words) > _MAX_ENTRY_WORDS * (max(year_count, 1) if is_multiline else 1):
        return _Evidence.PROSE
    if _AUTHOR_DATE.match(text):
        return _Evidence.CERTAIN
    has_author = bool(_AUTHOR.match(text))
    has_fields = has_author or len(_FIELD_SEPARATOR.findall(text)) > 1
    is_sentence = not has_fields and len(words) > 4 and ends_sentence(text)
    if not marker and (is_sentence or _NARRATIVE_CITATION.match(text)):
        return _Evidence.FRAGMENT if len(words) < 25 else _Evidence.PROSE
    has_publication = bool((has_author or year_count or marker) and _PUBLICATION.search(text))
    is_terse = lowercase_share < 0.6
    if has_author and year_count and has_publication:
        return _Evidence.CERTAIN if is_terse else _Evidence.PROBABLE
    if has_author and is_terse and (year_count or has_publication):
        return _Evidence.PROBABLE
    if has_publication and year_count and marker:
        return _Evidence.PROBABLE if is_terse else _Evidence.PARTIAL
    if (has_author and year_count) or (
        is_terse and (has_author or year_count or _PUBLICATION.search(text))
    ):
        return _Evidence.PARTIAL
    if text.startswith(("http", "www.", "doi:")):
        return _Evidence.PARTIAL
    is_fragment = count_words(text) < 25 and (is_terse or not ends_sentence(text))
    return _Evidence.FRAGMENT if is_fragment else _Evidence.PROSE
