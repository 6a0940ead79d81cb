import pytest

from tests.planning.team import Team


@pytest.fixture
def team(project):
    return Team(project)


@pytest.fixture
def refused(project):
    """Checks that a call raises the error with this code and changes no file; gives the error."""
    from lifecycle import AdrlError

    def check(code, call, *arguments, **keywords):
        before = project.snapshot()
        with pytest.raises(AdrlError) as raised:
            call(*arguments, **keywords)
        assert raised.value.code == code, raised.value.message
        assert raised.value.hint
        assert project.snapshot() == before
        return raised.value

    return check
