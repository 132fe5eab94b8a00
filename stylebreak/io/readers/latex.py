"""LaTeX. Macros are not expanded: an unknown one is dropped, and its arguments remain as text."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from pylatexenc import latexwalker as walker
from pylatexenc.latex2text import LatexNodes2Text
from pylatexenc.macrospec import EnvironmentSpec, MacroSpec, ParsedVerbatimArgs, VerbatimArgsParser

from stylebreak.config.limits import MAX_BYTES, MAX_MARKUP_CHARACTERS, MAX_SEGMENTS, require_at_most
from stylebreak.errors import TooLargeError
from stylebreak.io.blocks import Block, Location, Reason
from stylebreak.io.paragraphs import require_few_lines
from stylebreak.io.readers.base import FormatError, SourceFile
from stylebreak.io.readers.builder import BlockBuilder, Style
from stylebreak.io.text import read_bytes

logger = logging.getLogger(__name__)


def _map_names(names_by_kind: dict[Reason, str]) -> dict[str, Reason]:
    return {name: kind for kind, names in names_by_kind.items() for name in names.split()}


_BLOCK_MACROS = _map_names(
    {
        "headings": "part chapter section subsection subsubsection paragraph subparagraph",
        "title-page": "title subtitle author date",
        "quotations": "blockquote",
    }
)
_ASIDE_MACROS = _map_names(
    {
        "footnotes": "footnote footnotetext endnote thanks",
        "captions": "caption",
        "comments": "todo marginpar",
    }
)
_PROSE_BLOCK_ENVIRONMENTS = _map_names(
    {
        "quotations": "quote quotation verse displayquote",
        "references": "thebibliography CSLReferences",
        "title-page": "titlepage",
        "captions": "figure wrapfigure table",
    }
)
_SOURCE_ENVIRONMENTS = _map_names(
    {
        "formulas": "equation align alignat gather multline eqnarray displaymath flalign",
        "tables": "tabular tabularx longtable",
        "code": "verbatim Verbatim lstlisting minted algorithm algorithmic tikzpicture Shaded",
        "comments": "comment",
    }
)
"""Environments that are reported as their source text, without being parsed."""
_CITATION_MACROS = "cite citep citet citealp parencite textcite autocite footcite nocite".split()
_SILENT_MACROS = {
    **dict.fromkeys(_CITATION_MACROS, "*[[{"),
    **dict.fromkeys(
        "label ref eqref autoref cref Cref pageref index includegraphics vspace hspace bibitem "
        "bibliography bibliographystyle pagestyle thispagestyle pagenumbering color "
        "hypersetup".split(),
        "*[{",
    ),
    **dict.fromkeys(["setlength", "setcounter", "addtocounter", "markboth", "def", "let"], "{{"),
    **dict.fromkeys(["newcommand", "renewcommand", "providecommand"], "*{[[{"),
    "addcontentsline": "{{{",
    "today": "",
}
_WRAPPER_MACROS = {
    **dict.fromkeys(["href", "hypertarget", "hyperlink", "textcolor", "foreignlanguage"], "{{"),
    **dict.fromkeys(
        "emph textit textbf textsc texttt textsf textrm underline mbox url".split(), "{"
    ),
}
"""Macros whose last argument is the text."""
_ARGUMENTS = {
    **dict.fromkeys([*_BLOCK_MACROS, *_ASIDE_MACROS], "*[{"),
    **_SILENT_MACROS,
    **_WRAPPER_MACROS,
    **dict.fromkeys(["input", "include", "subfile", "enquote"], "{"),
    **dict.fromkeys(["epigraph", "texorpdfstring"], "{{"),
}
_SYMBOL_MACROS = {
    "textless": "<",
    "textgreater": ">",
    "textbar": "|",
    "textquotesingle": "'",
    "textquotedbl": '"',
    "textasciitilde": "~",
    "textasciicircum": "^",
    "LaTeX": "LaTeX",
    "TeX": "TeX",
}
"""Those that pylatexenc drops."""
_OPENING_QUOTE = re.compile(r"(?<!\S)[`']")
_PLAIN_TEXT = re.compile(
    r"(?<=[^\\][\w.,;:)]) (?=\w)(?:[^\\{}\[\]$%~&`'!?-]++|'(?!')|-(?!-)|[!?](?!`))++"
)
"""Text without syntax, from a space between two words: it cannot be a macro's argument."""
_MAX_INCLUDE_DEPTH = 10
_PARAGRAPH_BREAK = re.compile(r"(\n[ \t]*\n\s*)")


def extract_blocks(source: SourceFile) -> list[Block]:
    """Return the blocks of a LaTeX file and of the files that it includes from its directory."""
    reader = _LatexReader(source.directory)
    try:
        reader.read_file(source.decode(), None, Style())
    except RecursionError as error:
        raise TooLargeError(
            "groups are nested too deeply, or a closing brace is missing"
        ) from error
    return reader.builder.build()


class _LatexReader:
    def __init__(self, directory: Path | None) -> None:
        self.builder = BlockBuilder()
        self._directory = directory and directory.resolve()
        self._files: list[tuple[walker.LatexWalker, str | None]] = []
        self._character_count = self._syntax_count = 0
        self._quotes: dict[int, int] = {}  # apostrophes stay straight unless quotes are curly
        self._converter = LatexNodes2Text()
        self._context = walker.get_default_latex_context_db()
        self._context.add_context_category(
            "stylebreak",
            macros=[MacroSpec(name, arguments) for name, arguments in _ARGUMENTS.items()],
            environments=[
                EnvironmentSpec(name, "{") for name in ("thebibliography", "multicols", "spacing")
            ]
            + [
                EnvironmentSpec(name + star, _SourceParser(name + star))
                for name in _SOURCE_ENVIRONMENTS
                for star in ("", "*")
            ],
            prepend=True,
        )

    def read_file(self, text: str, file_name: str | None, style: Style) -> None:
        require_few_lines(text)
        self._character_count += len(text)
        self._syntax_count += sum(map(text.count, "\\{[$%~&`"))
        require_at_most(self._character_count, MAX_BYTES, "characters")
        require_at_most(self._syntax_count, MAX_MARKUP_CHARACTERS, "LaTeX syntax characters")
        require_at_most(len(_PARAGRAPH_BREAK.findall(text)), MAX_SEGMENTS, "paragraphs")
        parser = _Walker(text, self._context, tolerant_parsing=False)
        self._files.append((parser, file_name))
        opening_quotes = _OPENING_QUOTE.findall(text)
        if opening_quotes.count("`") > opening_quotes.count("'"):
            self._quotes = str.maketrans("`'", "‘’")
        start = re.search(r"^[^%\n]*?\\begin\{document\}", text, re.M)
        offset = start.end() - len("\\begin{document}") if start else 0
        self.builder.add_text(text[:offset], Style(aside="front-matter"), self._locate(0))
        try:
            if start:
                nodes = [parser.get_latex_environment(offset)[0]]
            else:
                nodes = parser.get_latex_nodes()[0]
        except walker.LatexWalkerError as error:
            location = self._locate(getattr(error, "pos", None) or len(text))
            cause = getattr(error, "msg", "unexpected end of file")
            raise FormatError(f"invalid LaTeX at {location}: {cause}") from error
        self._read_nodes(nodes, style)
        self._files.pop()

    def _locate(self, offset: int) -> Location:
        parser, file_name = self._files[-1]
        return Location(line=parser.pos_to_lineno_colno(offset)[0], file=file_name)

    def _read_nodes(self, nodes: Sequence[walker.LatexNode | None], style: Style) -> None:
        for node in filter(None, nodes):
            if isinstance(node, walker.LatexCharsNode):
                self._read_characters(node.chars, node.pos, style)
            elif isinstance(node, walker.LatexGroupNode):
                self._read_nodes(node.nodelist, style)
            elif isinstance(node, walker.LatexMacroNode):
                self._read_macro(node, style)
            elif isinstance(node, walker.LatexEnvironmentNode):
                self._read_environment(node, style)
            elif isinstance(node, walker.LatexCommentNode):
                self._add_aside(node.comment, "comments", node)
                if node.comment_post_space.count("\n") > 1:
                    self.builder.end_paragraph(style.aside)
            elif isinstance(node, walker.LatexMathNode) and node.displaytype == "display":
                self._add_aside(node.latex_verbatim(), "formulas", node)
            else:
                self._add_converted(node, style)

    def _read_characters(self, text: str, offset: int, style: Style) -> None:
        for index, part in enumerate(_PARAGRAPH_BREAK.split(text)):
            if index % 2:
                self.builder.end_paragraph(style.aside)
            else:
                location = self._locate(offset + len(part) - len(part.lstrip()))
                self.builder.add_flowed_text(part.translate(self._quotes), style, location)
            offset += len(part)

    def _add_aside(self, text: str, kind: Reason, node: walker.LatexNode) -> None:
        self.builder.add_text(text, Style(aside=kind), self._locate(node.pos))
        self.builder.end_paragraph(kind)

    def _add_converted(self, node: walker.LatexNode, style: Style) -> None:
        """Add an accent, a symbol or inline mathematics as Unicode."""
        try:
            text = self._converter.node_to_text(node)
        except (AttributeError, LookupError, TypeError, ValueError):  # an argument is missing
            text = node.latex_verbatim()
        self.builder.add_flowed_text(text, style, self._locate(node.pos))

    def _read_block(self, nodes: Sequence[walker.LatexNode | None], style: Style) -> None:
        self.builder.end_paragraph(style.aside)
        self._read_nodes(nodes, style)
        self.builder.end_paragraph(style.aside)

    def _read_macro(self, node: walker.LatexMacroNode, style: Style) -> None:
        name = node.macroname
        arguments = node.nodeargd.argnlist if node.nodeargd else []
        if name in _BLOCK_MACROS:
            self._read_block(arguments[-1:], style._replace(kind=_BLOCK_MACROS[name]))
        elif name in _ASIDE_MACROS:
            self._read_block(arguments[-1:], Style(aside=_ASIDE_MACROS[name]))
        elif name == "epigraph":
            for argument in arguments:
                self._read_block([argument], style._replace(kind="quotations"))
        elif name in ("par", "item", "bibitem"):
            self.builder.end_paragraph(style.aside)
            self._read_nodes(arguments if name == "item" else [], style)
            self.builder.add_flowed_text(" ", style)
        elif name in ("\\", "newline"):
            self.builder.add_text("\n", style)
        elif name in ("input", "include", "subfile") and arguments:
            self._include_file(arguments[0].latex_verbatim().strip("{} "), node, style)
        elif name in _CITATION_MACROS:
            self.builder.remove_trailing_space(style.aside)
        elif name in _SYMBOL_MACROS:
            self.builder.add_text(_SYMBOL_MACROS[name], style, self._locate(node.pos))
        elif name == "enquote":
            self.builder.add_text("“", style, self._locate(node.pos))
            self._read_nodes(arguments, style)
            self.builder.add_text("”", style)
        elif name in _WRAPPER_MACROS or name == "texorpdfstring":
            self._read_nodes(arguments[-1:], style._replace(is_bold=name == "textbf"))
        elif name not in _SILENT_MACROS and name != "maketitle":
            self._add_converted(node, style)

    def _read_environment(self, node: walker.LatexEnvironmentNode, style: Style) -> None:
        name = node.environmentname.rstrip("*")
        if name in _SOURCE_ENVIRONMENTS:
            self._add_aside(node.nodeargd.verbatim_text, _SOURCE_ENVIRONMENTS[name], node)
            return
        kind = _PROSE_BLOCK_ENVIRONMENTS.get(name, style.kind)
        if kind == "captions":  # a float, which does not interrupt its paragraph
            style = Style(aside=kind)
        is_list_item = name in ("itemize", "enumerate", "description")
        self._read_block(node.nodelist, style._replace(kind=kind, is_list_item=is_list_item))

    def _include_file(self, name: str, node: walker.LatexNode, style: Style) -> None:
        """Read the file `name` if it is below the main file's directory; otherwise report it."""
        require_at_most(len(self._files), _MAX_INCLUDE_DEPTH, "levels of included files")
        file_name = name if name.endswith(".tex") else f"{name}.tex"
        if path := self._find_file(file_name):
            self._syntax_count += 1000  # bounds the number of includes
            self.read_file(SourceFile(read_bytes(path), str(path)).decode(), file_name, style)
        else:
            logger.warning("%r is not in the document's directory, and is not read", file_name)
            self._add_aside(node.latex_verbatim(), "external-files", node)

    def _find_file(self, file_name: str) -> Path | None:
        if not self._directory:
            return None
        try:
            path = (self._directory / file_name).resolve()
            return path if path.is_relative_to(self._directory) and path.is_file() else None
        except (OSError, RuntimeError, ValueError):
            return None


class _Walker(walker.LatexWalker):
    """Reads plain text in runs. pylatexenc's own tokens are single characters, 10 times slower."""

    def get_token(self, pos: int, *args: object, **kwargs: object) -> walker.LatexToken:
        if match := _PLAIN_TEXT.match(self.s, pos):
            return walker.LatexToken("char", match[0], pos, len(match[0]), pre_space="")
        return super().get_token(pos, *args, **kwargs)


class _SourceParser(VerbatimArgsParser):
    """Takes the body of an environment as text, up to its `\\end`."""

    def __init__(self, environment_name: str) -> None:
        super().__init__(verbatim_arg_type="verbatim-environment")
        self._terminator = f"\\end{{{environment_name}}}"

    def parse_args(self, w: walker.LatexWalker, pos: int, parsing_state: object = None) -> tuple:
        end = w.s.find(self._terminator, pos)
        if end < 0:
            raise walker.LatexWalkerParseError(f"{self._terminator} is missing", w.s, pos)
        node = w.make_node(
            walker.LatexCharsNode,
            parsing_state=parsing_state,
            chars=w.s[pos:end],
            pos=pos,
            len=end - pos,
        )
        return ParsedVerbatimArgs(verbatim_chars_node=node), pos, end - pos
