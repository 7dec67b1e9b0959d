"""Screenshots, in the formats that every provider takes. No pixel is decoded here.

A picture cannot be redacted, but it loses what no reader sees: its place, author and comments.
"""

import re
import struct
from typing import NamedTuple

from patchwarden.errors import InvalidInput

PICTURE_BYTES = 3_500_000
"""In base64, this is just under the 5 MB that Anthropic takes."""
_LONGEST_SIDE = 8000

_PNG_KEPT = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_JPEG_METADATA = (0xE1, 0xED, 0xFE)  # Exif and XMP, IPTC, comments
_JPEG_FRAMES = (0xC0, 0xC1, 0xC2)
_JPEG_SCAN = 0xDA
_WEBP_METADATA, _WEBP_METADATA_FLAGS = (b"EXIF", b"XMP "), 0x0C
_OTHER_MEDIA = re.compile(rb"GIF8[79]a|%PDF-|II\*\0|MM\0\*|\x1a\x45\xdf\xa3|\0\0\0.ftyp", re.S)


class Picture(NamedTuple):
    """A whole picture, without its metadata."""

    media_type: str
    content: bytes
    longest_side: int = 0


def read_picture(name: str, content: bytes) -> Picture | None:
    """Return None for what may be text."""
    what = f"The evidence file {name}"
    if _OTHER_MEDIA.match(content):
        raise InvalidInput(
            f"{what} is a video, a document, or a picture of a kind that not every model takes.",
            "Save it as text, PNG, JPEG or WebP.",
        )
    read = next((read for magic, read in _FORMATS.items() if re.match(magic, content, re.S)), None)
    if read is None:
        return None
    crop = "Crop it to what matters."
    if len(content) > PICTURE_BYTES:
        raise InvalidInput(f"{what} is a picture of over {PICTURE_BYTES / 1e6:g} MB.", crop)
    try:
        picture = read(content)
    except (struct.error, ValueError) as error:
        raise InvalidInput(f"{what} is a damaged picture.", "Save it again, whole.") from error
    if picture.longest_side > _LONGEST_SIDE:
        raise InvalidInput(f"{what} is over {_LONGEST_SIDE:,} pixels high or wide.", crop)
    return picture


def _png(content: bytes) -> Picture:
    kept, at, kind = [content[:8]], 8, b""
    while kind != b"IEND":
        size, kind = struct.unpack_from(">I4s", content, at)
        if kind in _PNG_KEPT:
            kept.append(content[at : at + size + 12])
        at += size + 12
    return Picture("image/png", b"".join(kept), max(struct.unpack_from(">II", content, 16)))


def _jpeg(content: bytes) -> Picture:
    kept, at, side = [content[:2]], 2, 0
    while True:
        mark, kind, size = struct.unpack_from(">BBH", content, at)
        if mark != 0xFF:
            raise ValueError
        if kind == _JPEG_SCAN:
            kept.append(content[at : content.index(b"\xff\xd9", at) + 2])
            return Picture("image/jpeg", b"".join(kept), side)
        if kind == 0xFF:  # padding
            at += 1
            continue
        if kind in _JPEG_FRAMES:
            side = max(struct.unpack_from(">HH", content, at + 5))
        if kind not in _JPEG_METADATA:
            kept.append(content[at : at + size + 2])
        at += size + 2


def _webp(content: bytes) -> Picture:
    kept, at, end = bytearray(b"WEBP"), 12, struct.unpack_from("<I", content, 4)[0] + 8
    if end > len(content):
        raise ValueError
    while at < end:
        kind, size = struct.unpack_from("<4sI", content, at)
        chunk = bytearray(content[at : at + 8 + size + size % 2])
        at += len(chunk)
        if kind == b"VP8X" and chunk[8:]:
            chunk[8] &= ~_WEBP_METADATA_FLAGS
        if kind not in _WEBP_METADATA:
            kept += chunk
    return Picture("image/webp", b"RIFF" + struct.pack("<I", len(kept)) + kept)


_FORMATS = {rb"\x89PNG\r\n\x1a\n": _png, rb"\xff\xd8\xff": _jpeg, rb"RIFF....WEBP": _webp}
