"""Whatever the quick reader of front matter takes, it reads as the YAML parser does."""

import random

import pytest

from lifecycle.text.flat_yaml import load_flat_yaml
from lifecycle.text.safe_yaml import load_yaml

STARTS = ["a: ", "b-c: ", "d:", "e: [", "f:\n- ", "g:\n  - ", "  - ", "- ", "null: ", "# ", " ", ""]
PIECES = [
    *"ab1é ,:#-[]{}'\"\\*&!|>%@?~\t\u2028\xa0",
    "word",
    "null",
    '"x, y"',
    "'z'",
    ", ",
    "]",
    "...",
]


@pytest.mark.parametrize(
    "text",
    [
        'status: accepted\ndate: 2016-01-17\nscope: ["src/a,b/**", lib/*.py]',
        "# Optional\nstatus: 'superseded by [ADR-5](5.md)'\n\nconsulted:\ninformed: null",
        'deciders:\n  - Zoë Smith\n  - "Lee: QA"\ntags: []\nlink: https://example.org/a#b  ',
    ],
)
def test_usual_front_matter_needs_no_parser(text):
    assert load_flat_yaml(text) == load_yaml(text, "It")


def test_what_it_takes_it_reads_as_the_parser_does():
    choose, taken = random.Random(1), 0
    for _ in range(30_000):
        text = "\n".join(
            choose.choice(STARTS) + "".join(choose.choices(PIECES, k=choose.randrange(5)))
            for _ in range(choose.randint(1, 3))
        )
        if (flat := load_flat_yaml(text)) is not None:
            taken += 1
            assert flat == load_yaml(text, "It"), text
    assert taken > 500


def test_a_long_block_is_left_to_the_parser_and_its_limits():
    assert load_flat_yaml(f"tags: [{'a, ' * 5000}a]") is None
