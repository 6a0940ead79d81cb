import pytest

from lifecycle.core.errors import BadInput
from lifecycle.project.files import decode


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_lines_that_do_not_change_keep_their_own_ends(encoding):
    decoded = decode("café\r\nold\r\nmac\runix\nend\r\n".encode(encoding), "a.md")
    assert decoded.text == "café\nold\nmac\nunix\nend\n"
    written = decoded.encode(decoded.text.replace("old", "new\nnewer"))
    assert written == "café\r\nnew\r\nnewer\r\nmac\runix\nend\r\n".encode(encoding)


@pytest.mark.parametrize("data", [b"a\0\0\0\0b", b"\x1f\x8b\x08\x01\x02\x03"])
def test_binary_data_is_refused(data):
    with pytest.raises(BadInput, match=r"a\.md is not a text file"):
        decode(data, "a.md")


JAPANESE = "# キューを使う\n\n## ステータス\n\n承認済み\n\n## 背景\n\nメールが失われるため。\n"
RUSSIAN = "# Очередь для почты\n\n## Статус\n\nПринято\n"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("shift_jis", JAPANESE),
        ("shift_jis", "# Queue\n\nStatus: Accepted\n\nメールを守るためにキューを使います。\n"),
        ("euc_jp", JAPANESE),
        ("gbk", "# 使用消息队列\n\n## 状态\n\n已接受\n\n## 背景\n\n邮件会丢失。\n"),
        ("big5", "# 使用訊息佇列\n\n## 狀態\n\n已採納\n"),
        ("euc_kr", "# 큐를 사용한다\n\n## 상태\n\n승인됨\n"),
        ("cp1251", RUSSIAN),
        ("koi8_r", RUSSIAN),
        ("cp1253", "# Αποδεκτή απόφαση\n"),
        ("cp1250", "# Usługa była wyłączona\n"),
        ("cp1252", "# Größe élevée, créée à São João — “déjà”… ————\n"),
        ("cp1252", "# It’s “A”’s ‘b’\n"),
    ],
)
def test_an_older_encoding_is_read_and_kept(encoding, text):
    decoded = decode(text.encode(encoding), "a.md")
    assert decoded.text == text
    assert decoded.encode(text + text) == (text + text).encode(encoding)


def test_a_stray_byte_is_not_lost():
    data = "Größe → à\n".encode() + b"it\x92s \x81\n"
    decoded = decode(data, "a.md")
    assert decoded.encode(decoded.text + "more\n") == data + b"more\n"


@pytest.mark.parametrize(
    "text", ["£", "│├──┤\u00a0└─┘", "ÃÂ©", '`<meta charset="koi8-r">` é', "+AGE-"]
)
def test_utf8_is_never_taken_for_another_encoding(text):
    assert decode(text.encode(), "a.md")[:2] == (text, "utf-8")


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-16-le", "utf-32-be", "utf-32-le"])
def test_an_edit_keeps_the_byte_order(encoding):
    decoded = decode("\ufeff# Café\n".encode(encoding), "a.md")
    assert decoded.encode("# Thé\n") == "\ufeff# Thé\n".encode(encoding)
