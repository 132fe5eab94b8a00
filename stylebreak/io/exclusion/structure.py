"""Headings, title pages and tables of contents that have no markup."""

import re
from collections.abc import Sequence
from itertools import islice, takewhile

from stylebreak.io.blocks import Block
from stylebreak.io.pages import ends_in_page_reference
from stylebreak.io.punctuation import LIST_MARKER, count_words, ends_clause, ends_sentence

SECTION_NUMBER = r"(?:#+ )?(?:(?:\d+(?:\.\d+)*|[IVX]+|[A-Z])[.)]?\s+)?"

_MAX_HEADING_WORDS, _MAX_HEADING_LENGTH = 14, 120
_MAX_MARKED_HEADING_WORDS = 30
_MAX_ENTRY_WORDS = 20
_MAX_TITLE_PAGE_BLOCKS = 40
_MIN_BODY_WORDS = 25
_CHAPTER_LABEL = re.compile(
    r"(?i:chapter|part|section|book|appendix|kapitel|teil|chapitre|partie|cap[ií]tulo|capitolo"
    r"|hoofdstuk|rozdział|глава) (?:\d[\d.]*|[IVXLC]+|[A-Z])(?:[.:]|$)|#{1,6} \w|\d+(?:\.\d+)+\.? "
)
_CONVERSATIONAL = re.compile(
    r"\b(?:(?<![A-Z][a-z]{2} )I(?= [a-z]|['’])|me|[Yy]ou|[Ww]e|[Hh]e|[Ss]he|[Tt]hey|him|lol|haha)\b"
    r"|\b(?:[Ii]ch|[Dd]u bist|mich|dich|[Jj]e|[Tt]u|moi|toi|[Yy]o)\b"
    r"|^\w+: [a-z]|n['’]t\b|['’](?:ll|re|ve|m)\b|[:;]-?[()DP]$|[\u2600-\u27bf\U0001f300-\U0001faff]"
    r"|^(?:Hi|Hello|Hey|Dear|Thanks?|Cheers|Yes|Yeah|No|Nope|O[Kk]|Okay|Oh|Sorry|Please|Sure|Maybe"
    r"|Well|Anyway|Sounds|See|Bye|Good (?:luck|night|morning)|(?:Best|Kind) (?:wishes|regards)"
    r"|It|That|This is|There|But|And|So|Just|Not|Me|Hallo|Danke|Ja|Nein|Merci|Oui|Hola|Gracias)\b"
)
_SALUTATION = re.compile(
    r"(?:Hi|Hello|Hey|Dear|Good (?:morning|afternoon|evening)|Hallo|Liebe[rs]?|Sehr geehrte[rs]?"
    r"|Bonjour|Salut|Hola)\b.{0,30}|[^\W\d]+(?: [^\W\d]+)?,"
)
_DIALOGUE = re.compile(r"(?:[\"“„«‘「]|[—–] ?\w|[A-Z]{2,20}: ).{0,160}", re.S)
_TITLE_PAGE_FIELD = re.compile(
    r"[^\W\d][\w .’'/-]{1,30}:\s+[^\sa-z]|\d|\S+@\S+$"
    r"|(?i:by|von|par|por|di|submitted|presented|supervised|vorgelegt|eingereicht|betreut"
    r"|présentée?|sous la direction|presentad[oa]|dirigid[oa])\b"
)
_SUBMISSION_STATEMENT = re.compile(
    r"in (?:partial )?fulfil+ment of|(?:submitted|presented)\b.{0,100}\bfor the degree"
    r"|^(?:an? )?(?:thesis|dissertation|essay|report|paper) (?:submitted|presented)"
    r"|zur Erlangung des|pour l['’]obtention d|para (?:optar al|la obtención del|obtenção do)"
    r"|all rights reserved|^(?:copyright )?©",
    re.I | re.S,
)
_CONTENTS_HEADING = re.compile(
    rf"{SECTION_NUMBER}(?i:(?:table of )?contents|list of (?:figures|tables)"
    r"|inhalt(?:sverzeichnis)?|(?:abbildungs|tabellen)verzeichnis|table des matières|sommaire"
    r"|[ií]ndice|sum[aá]rio|contenidos?|inhoud(?:sopgave)?|spis treści|obsah"
    r"|innehåll|содержание|оглавление|目次|目录):?"
)


def _is_title_case(text: str) -> bool:
    """Whether `text` starts with a capital and so do its words of five letters or more."""
    words = re.findall(r"[^\W\d_][\w’']*", text)
    return bool(words) and all(
        word[0].isupper() for index, word in enumerate(words) if index == 0 or len(word) > 4
    )


def mark_contents(blocks: Sequence[Block]) -> None:
    """Mark lines that end in a leader and a page number, and the entries under "Contents"."""
    is_in_contents = False
    for index, block in enumerate(blocks):
        if block.kind not in ("prose", "headings", "tables", "contents"):
            continue
        if _CONTENTS_HEADING.fullmatch(block.text):
            block.kind, is_in_contents = "contents", True
            continue
        lines = block.text.split("\n")
        has_pages = 2 * sum(ends_in_page_reference(line) for line in lines) > len(lines)
        is_listed = is_in_contents and block.kind != "headings" and all(map(_is_entry, lines))
        if is_listed and len(lines) == 1 and not block.text[-1].isdigit():
            # The last short line before the body is the body's first heading.
            following = blocks[index + 1] if index + 1 < len(blocks) else block
            is_listed = block.is_list_item or _is_entry(following.text.partition("\n")[0])
        if is_listed or (has_pages and block.kind == "prose" and all(map(_is_entry, lines))):
            block.kind = "contents"
        is_in_contents = is_in_contents and block.kind == "contents"


def mark_repeated_headings(blocks: Sequence[Block]) -> None:
    """Mark a table of contents with no heading or page numbers: an opening list that recurs."""
    opening = list(takewhile(lambda block: _is_entry(block.text), blocks))
    later = {block.text: block for block in blocks[len(opening) - 1 :] if len(block.text) < 200}
    pairs = [
        (entry, later[title])
        for entry in opening[:-1]
        if entry.kind == "prose" and (title := LIST_MARKER.sub("", entry.text, 1)) in later
    ]
    if len(pairs) > 1 and any(count_words(block.text) >= _MIN_BODY_WORDS for block in blocks):
        for entry, heading in pairs:
            entry.kind, heading.kind = "contents", "headings"


def mark_title_page(blocks: Sequence[Block]) -> None:
    """Mark the title, names, dates and submission statement before the first body paragraph."""
    candidates: list[Block] = []
    display_count = 0
    for block in islice(blocks, _MAX_TITLE_PAGE_BLOCKS):
        if block.kind in ("headings", "title-page"):
            display_count += 1
        elif block.kind == "prose":
            word_count = count_words(block.text)
            if word_count <= 60 and _SUBMISSION_STATEMENT.search(block.text):
                display_count += 1
            elif word_count >= _MIN_BODY_WORDS and ends_clause(block.text):
                break
            elif all(map(_is_title_page_line, block.text.split("\n"))) and not block.is_list_item:
                display_count += 1 + block.text.count("\n")
            elif (
                not block.text.endswith("?")
                or not block.text[0].isupper()
                or (candidates and not _is_title_case(block.text))
            ):
                continue
            candidates.append(block)
    else:
        return
    if display_count > 1 + any(block.text.endswith("?") for block in candidates):
        for block in candidates:
            block.kind = "title-page"
        # The last line before the body may be the first section's heading.
        for block in candidates[-1:]:
            if block.is_prominent or re.fullmatch(rf"{SECTION_NUMBER}[^\W\d]+", block.text):
                block.kind = "headings"


def mark_headings(blocks: Sequence[Block]) -> None:
    """Mark short unpunctuated blocks that introduce prose. Unmark paragraphs styled as headings."""
    for block in blocks:
        is_long = block.kind == "headings" and count_words(block.text) > _MAX_MARKED_HEADING_WORDS
        if is_long and ends_sentence(block.text):
            block.kind = "prose"
    prose = [block for block in blocks if block.kind == "prose"]
    # In verse, chat and other unpunctuated writing, a short line is no evidence of a heading.
    is_punctuated = sum(len(b.text) * (1 if ends_clause(b.text) else -1) for b in prose) > 0
    is_message = any(_SALUTATION.fullmatch(block.text) for block in prose[:1])
    for index, block in enumerate(prose):
        if len(block.text) > 2 * _MAX_HEADING_LENGTH or block.is_list_item:
            continue
        previous = prose[index - 1].text if index else ""
        following = [block.text for block in prose[index + 1 : index + 4]]
        if (block.is_prominent and not block.text.endswith((".", "!", ","))) or (
            is_punctuated and _is_heading(block.text, previous, following, is_message)
        ):
            block.kind = "headings"


def _is_entry(line: str) -> bool:
    if ends_in_page_reference(line):
        return len(line) < 400
    return count_words(line) <= _MAX_ENTRY_WORDS and (line[-1:] == "?" or not ends_clause(line))


def _is_title_page_line(line: str) -> bool:
    line = line.strip()
    if not line or count_words(line) > _MIN_BODY_WORDS or line.endswith((",", "!")):
        return False
    if ends_clause(line):
        is_abbreviated = bool(re.search(r"\b(?:Ph\.D|[A-Z]|Jr|MSc|BSc|\d{4})\.$", line))
        return (is_abbreviated or line.endswith(":")) and _is_title_case(line)
    return bool(_TITLE_PAGE_FIELD.match(line) and not _CONVERSATIONAL.search(line)) or _is_label(
        line
    )


def _is_label(text: str) -> bool:
    """Whether the unpunctuated `text` resembles a title, and not a message or dialogue."""
    if not text[0].isalnum() or text[0].islower() or text[-1] in '"”»」』':
        return False
    words = text.split()
    is_capitalized = len(words) > 2 and sum(word[0].isupper() for word in words) > 0.6 * len(words)
    return is_capitalized or not _CONVERSATIONAL.search(text)


def _is_heading(text: str, previous: str, following: list[str], is_message: bool) -> bool:
    if len(text) > _MAX_HEADING_LENGTH or count_words(text) > _MAX_HEADING_WORDS:
        return False
    if _CHAPTER_LABEL.match(text) and (not ends_sentence(text) or _is_title_case(text)):
        return True
    if text.isupper() and text[0].isalnum() and text.endswith(".") and len(text) > 5:
        return count_words(text) <= 6 and not _CONVERSATIONAL.search(text.capitalize())
    if ends_clause(text) or previous.endswith((":", ",")) or not following:
        return False
    if LIST_MARKER.match(text) and any(map(LIST_MARKER.match, [previous, following[0]])):
        return False
    if not _is_label(text):
        return False
    is_title = " " in text and _is_title_case(text) and not text.split()[-1].islower()
    if (is_message or _DIALOGUE.fullmatch(previous)) and not is_title:
        return False
    # A heading in sentence case needs a full paragraph below it, after any subheadings.
    body = next((text for text in following if ends_clause(text)), "")
    return count_words(body) >= (1 if _is_title_case(text) else 12)
