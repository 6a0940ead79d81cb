import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifecycle.codebase.globs import Scope, anchors, matches, segments


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("src/db/**", "src/db/a/b.py", "src/dbx/a.py"),
        ("src/db", "src/db/a.py", "lib/src/db/a.py"),
        ("./src/db/", "src\\db\\a.py", "src/a.py"),
        ("src/*.py", "src/a.py", "src/db/a.py"),
        ("src/**/*.py", "src/a.py", "src/a.pyc"),
        ("*.sql", "db/x/1.sql", "db/sql"),
        ("Dockerfile", "web/Dockerfile", "web/dockerfile"),
        ("/Makefile", "Makefile", "web/Makefile"),
        ("web/*.{ts,tsx}", "web/a.tsx", "web/a.js"),
        ("app/[id]/**", "app/[id]/page.tsx", "app/x/page.tsx"),
        ("caf\u00e9/**", "cafe\u0301/a", "cafe/a"),
        ("a[", "a[", "a"),
    ],
)
def test_what_a_glob_covers(glob, inside, outside):
    assert (matches(glob, inside), matches(glob, outside)) == (True, False)


def test_a_dot_is_everything_and_an_empty_glob_is_nothing():
    assert (matches(".", "a/b"), matches("", "a/b")) == (True, False)


def test_hostile_globs_end():
    assert not matches("**/a/" * 60 + "b", "a/" * 200)
    assert not matches("{a,b}" * 60, "c")


@given(st.text("ab/*{,}", max_size=10), st.text("ab/", max_size=8))
def test_the_index_can_find_every_match_by_an_anchor(glob, path):
    assert not matches(glob, path) or anchors(glob) & {"", *segments(path)}


def test_exceptions_win_and_alone_mean_everything_else():
    for written in (["!src/legacy", "src/**"], ["!src/legacy"]):
        scope = Scope.of(written)
        assert (scope.covers("src/a.py"), scope.covers("src/legacy/a.py")) == (True, False)
    assert not Scope.of([" "]).covers("a")


@pytest.mark.parametrize(
    ("one", "other", "overlap"),
    [
        ("src/** !src/legacy", "src/db/**", True),
        ("src/** !src/legacy", "src/legacy/**", False),
        ("src/** !src/legacy/**", "src/legacy/a.py", False),
        ("src/** !src/legacy", "src/**", True),
        ("src/**", "web/**", False),
        ("src/**", "*.py", True),
        ("src/*.ts", "*.py", False),
        ("{src,web}/a/**", "web/**", True),
        ("", "**", False),
    ],
)
def test_whether_two_scopes_overlap(one, other, overlap):
    one, other = Scope.of(one.split()), Scope.of(other.split())
    assert one.overlaps(other) is other.overlaps(one) is overlap
