"""The law: what is written reads back exactly. `Shelf.create` and `Shelf.write` assert it."""

import contextlib
import datetime as dt

from hypothesis import given, settings
from hypothesis import strategies as st

from lifecycle.core.adr.model import HistoryEntry, Link
from lifecycle.core.adr.vocabulary import ADRStatus, ADRTrigger, LinkKind
from lifecycle.core.errors import AdrlError
from lifecycle.formats.read.record import read_record
from tests.formats.shelf import STYLE_NAMES, Shelf

PIECES = [
    *("\n", "\n\n", "\r", "\r\n", " ", "    ", "\t", "\0", "\x1b[31m", "\u2028", "\xa0", "\\"),
    *("## Status", "# ", "### Decision", "== Status", "Status\n------", "Status: ", "Date: "),
    *("Accepted", "Rejected", "Superseded by ", "Supersedes ", "ADR-0007", "2020-01-01", "12. "),
    *("---", "+++", "===", "----", "////", "// ", ".. ", "::", "```", "~~~", "<!--", "-->", "*/}"),
    *("|", "* ", "- [x] ", "> ", "`", "**", '"', "'", ": ", ", ", "[a](0001-b.md)", "<pre>", "../"),
    *("<<<<<<< a", ">>>>>>> b", "<!-- adrl: format 1 -->", ".. adrl: format 1", "; reason: "),
    *("* 2031-03-04 10:30:00+00:00 **accept** by eve (proposed to accepted)", "** by ", " ("),
    *('Chosen option: "a", because b', "We will", "never", "N/A", "plain words", "é", "決定", "✅"),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=6).map("".join)
lists = st.lists(texts, max_size=3)
statuses = st.sampled_from(ADRStatus)
moments = st.datetimes(dt.datetime(2000, 1, 1), dt.datetime(2100, 1, 1), timezones=st.just(dt.UTC))
entries = st.builds(
    HistoryEntry,
    **dict.fromkeys(("actor", "event", "reason", "evidence", "key", "was"), texts),
    at=moments,
    from_=st.none(),
    to=statuses,
    caveats=lists.map(tuple),
    targets=lists.map(tuple),
)
targets = st.sampled_from(["ADR-0050", "ADR-0051", "ADR-0099", "sub/ünnumbered (1).md", "gone.md"])
links = st.lists(st.builds(Link, kind=st.sampled_from(LinkKind), target=targets), max_size=4)
fields = st.fixed_dictionaries(
    {},
    optional={
        **dict.fromkeys(("title", "context", "decision", "rationale", "source_task_id"), texts),
        **dict.fromkeys(("alternatives_considered", "consequences", "caveats", "learnings"), lists),
        **dict.fromkeys(("tags", "scope", "deciders"), lists),
        "status": statuses,
        "trigger": st.sampled_from(ADRTrigger),
        "confidence": st.floats(0, 1),
        "date": st.none() | st.dates(dt.date(1850, 1, 1), dt.date(2150, 1, 1)),
        "decided_at": st.none() | moments,
        "history": st.lists(entries, max_size=2),
        "links": links,
    },
)
OTHERS = dict.fromkeys(["0050-a.md", "0051-b.md", "sub/ünnumbered (1).md"], b"")


class Neighbourly(Shelf):
    """Links to a few records that play no part in the folder's style."""

    def target(self, record_id):
        return Shelf(OTHERS | self.files).target(record_id)

    def identify(self, reference):
        return Shelf(OTHERS | self.files).identify(reference)


def changed(record, changes):
    record = record.replace(**changes)
    return record if record.status == "unknown" else record.replace(stated_status="")


@given(st.sampled_from([None, *STYLE_NAMES]), texts, fields, fields)
def test_a_new_record_holds_any_text_and_any_change_to_it(style, title, first, second):
    shelf = Neighbourly.in_style(style) if style else Neighbourly()
    record = shelf.create(**{"title": title, **first})
    shelf.write(changed(record, second))


@given(st.sampled_from(STYLE_NAMES), st.sampled_from(["utf-8", "utf-16", "cp1252"]), fields, fields)
def test_a_hand_written_record_takes_any_change(style, encoding, first, second):
    shelf = Neighbourly.in_style(style)
    path = shelf.records()[-1]
    with contextlib.suppress(UnicodeEncodeError):
        shelf.files[path] = shelf.text(path).encode(encoding)
    record = shelf.write(changed(shelf.read(path), first))
    shelf.write(changed(record, second))


@settings(max_examples=max(400, settings().max_examples))
@given(
    st.lists(texts, max_size=12).map("\n".join).map(str.encode) | st.binary(),
    st.sampled_from(["0001-a.md", "b/index.mdx", "0001-a.rst", "c.adoc"]),
)
def test_any_file_is_read_or_refused_by_name(data, path):
    try:
        parsed = read_record(data, path)
    except AdrlError as error:
        assert path in error.message
    else:
        assert parsed is None or parsed.record.path == path
