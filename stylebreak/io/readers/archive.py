"""Size-limited access to the XML parts of a ZIP-based format."""

import zipfile
import zlib
from collections.abc import Iterable
from io import BytesIO

from stylebreak.config.limits import MAX_SEGMENTS, MAX_TAGS, MAX_UNPACKED_BYTES, require_at_most
from stylebreak.io.readers.base import FormatError

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


class Archive:
    """A ZIP archive in memory. The limits apply to the sum of the parts that are read."""

    def __init__(self, content: bytes, description: str) -> None:
        """Open `content`. `description` names the format in errors, as in "a Word document"."""
        self.damage_error = FormatError(f"damaged, or not {description}")
        self._byte_count = self._tag_count = 0
        require_at_most(content.count(b"PK\x01\x02"), MAX_SEGMENTS, "archive members")
        try:
            self._archive = zipfile.ZipFile(BytesIO(content))
        except _ZIP_ERRORS as error:
            raise self.damage_error from error
        self._members = {member.filename.lower(): member for member in self._archive.infolist()}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._members

    def read_parts(self, names: Iterable[str]) -> list[bytes]:
        """Unpack all of `names` before any is parsed, so that a limit is enforced early."""
        return [self.read_part(name) for name in names]

    def read_part(self, name: str) -> bytes:
        """Unpack the member `name`.

        Raises:
            FormatError: The member is missing or damaged.
            TooLargeError: The parts read so far exceed MAX_UNPACKED_BYTES or MAX_TAGS.
        """
        member = self._members.get(name.lower())
        if not member or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self.damage_error
        self._byte_count += member.file_size
        require_at_most(self._byte_count, MAX_UNPACKED_BYTES, "bytes of unpacked XML")
        try:
            with self._archive.open(member) as stream:
                content = stream.read(member.file_size)  # bounded even if the header is false
        except _ZIP_ERRORS as error:
            raise self.damage_error from error
        self._tag_count += content.count(b"<")
        require_at_most(self._tag_count, MAX_TAGS, "tags")
        return content
