import pytest

from tests.formats.shelf import STYLE_NAMES, Shelf


@pytest.fixture(params=STYLE_NAMES)
def styled(request):
    """A folder in each house style in turn."""
    return Shelf.in_style(request.param)
