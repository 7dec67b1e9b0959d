"""Small, whole pictures, with a note of their author's in their metadata."""

import base64
import struct
import zlib

HIDDEN = b"taken at home by Ann"


def png(width=1, shade=0, noise=b""):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, 1, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(b"\0" + bytes([shade]) * width) + noise)
    note = chunk(b"tEXt", b"Comment\0" + HIDDEN)
    return b"\x89PNG\r\n\x1a\n" + header + note + pixels + chunk(b"IEND", b"")


def jpeg(width=1):
    def segment(kind, data):
        return struct.pack(">BBH", 0xFF, kind, len(data) + 2) + data

    one_code = b"\x01" + bytes(16)
    return b"".join(
        [
            b"\xff\xd8",
            segment(0xE1, b"Exif\0\0" + HIDDEN),
            segment(0xDB, b"\0" + b"\x01" * 64),
            segment(0xC0, struct.pack(">BHHB", 8, 1, width, 1) + b"\x01\x11\0"),
            segment(0xC4, b"\0" + one_code + b"\x10" + one_code),
            segment(0xDA, b"\x01\x01\0\0\x3f\0"),
            b"\x3f\xff\xd9",
        ]
    )


def webp():
    def chunk(kind, data):
        return kind + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)

    pixels = chunk(b"VP8L", b"\x2f\0\0\0\x10\x07\x10\x11\x11\x88\x88\xfe\x07")
    parts = chunk(b"VP8X", b"\x18" + bytes(9)) + pixels + chunk(b"EXIF", HIDDEN)
    return chunk(b"RIFF", b"WEBP" + parts)


def content_of(evidence):
    return base64.b64decode(evidence.picture.partition(",")[2])
