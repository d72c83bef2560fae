"""Text as people really save it: with a byte-order mark, in UTF-16, or with CRLF."""

import codecs

# UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def encoding_of(start: bytes) -> str:
    """Name the codec for a file that starts with these bytes. It consumes any mark."""
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    even, odd = start[0:64:2], start[1:64:2]
    if len(odd) >= 2 and not any(odd) and all(even):
        return "utf-16-le"
    if len(odd) >= 2 and not any(even) and all(odd):
        return "utf-16-be"
    return "utf-8"


def decode(data: bytes) -> str:
    """Decode a whole file, with LF line ends. Bytes that are not UTF-8 are read as Latin-1."""
    encoding = encoding_of(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("latin-1" if encoding == "utf-8" else encoding, "replace")
    return text.replace("\r\n", "\n")
