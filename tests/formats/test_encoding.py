import pytest

from lifecycle.core.errors import BadInput
from lifecycle.records.formats.encoding import decode


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_lines_that_do_not_change_keep_their_own_ends(encoding):
    decoded = decode("café\r\nold\r\nmac\runix\nend\r\n".encode(encoding), "a.md")
    assert decoded.text == "café\nold\nmac\nunix\nend\n"
    written = decoded.encode(decoded.text.replace("old", "new\nnewer"))
    assert written == "café\r\nnew\r\nnewer\r\nmac\runix\nend\r\n".encode(encoding)


def test_a_stray_byte_neither_garbles_utf8_nor_is_lost():
    data = "Größe → à\n".encode() + b"it\x92s\n"
    decoded = decode(data, "a.md")
    assert decoded.text.startswith("Größe → à")
    assert decoded.encode(decoded.text + "more\n") == data + b"more\n"


@pytest.mark.parametrize("data", [b"a\0\0\0\0b", b"\xff\xfe\x00\xd8a", b"\x1f\x8b\x08\x01\x02\x03"])
def test_binary_data_is_refused(data):
    with pytest.raises(BadInput, match=r"a\.md is not a text file"):
        decode(data, "a.md")
