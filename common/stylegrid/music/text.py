"""Names and titles, which music files hold in UTF-8 or Latin-1 without saying which."""

_LONGEST_NAME = 80


def name_from(raw: bytes) -> str:
    """One printable line."""
    text = raw[: 4 * _LONGEST_NAME].decode("latin-1")
    if not text.isascii():
        from ftfy import fix_encoding

        text = fix_encoding(text)
    return "".join(filter(str.isprintable, " ".join(text.split())))[:_LONGEST_NAME].strip()
