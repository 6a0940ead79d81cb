import pytest

from lifecycle.project.record_names import is_candidate, number_of


@pytest.mark.parametrize(
    "path",
    [
        *("0007-x.md", "7.md", "007_x.MD", "7 x.rst", "0007x.adoc", "sub/0007-2020-plan.md"),
        *("adr-007-x.md", "ADR7.md", "adr_7_x.md", "PAY-ADR-Core-0007-x.md", "SEC-007.md"),
        *("0007-x/README.md", "adr-7/index.md", "0007-x/decision.md", "2021-03-04-adr-7-x.md"),
    ],
)
def test_the_number_comes_from_the_name_of_the_file_or_its_folder(path):
    assert number_of(path) == 7


@pytest.mark.parametrize(
    "path",
    [
        *("20210304-x.md", "2021-03-04-x.md", "2021_03_04_x.md", "202103041200-x.md"),
        *("2021-03-x.md", "adr-2021-03-04-x.md", "04-03-2021-x.md", "2021/index.md"),
        *("use-oauth-2.md", "2fa.md", "use-arc42.md", "1.2-release.md", "SHA-256.md"),
        "0007-x/notes.md",
    ],
)
def test_dates_versions_and_words_are_no_numbers(path):
    assert number_of(path) is None


@pytest.mark.parametrize(
    "path",
    [
        *("README.md", "Index.rst", "readme.de.md", "0001-x.txt", ".drafts/0001-x.md"),
        *("template.md", "sub/adr-template-minimal.md", "0000-TEMPLATE.md", "templates/a.md"),
        *("PAY-ADR-000-template.md", "xxxx-title.md", "_template/index.md", "vorlage.md"),
    ],
)
def test_companions_are_told_by_name(path):
    assert not is_candidate(path)


@pytest.mark.parametrize(
    "path", ["0007-email-template.md", "0007-template.md", "search/README.md", "Übersicht 2.MD"]
)
def test_other_text_files_are_candidates(path):
    assert is_candidate(path)
