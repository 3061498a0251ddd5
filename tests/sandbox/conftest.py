import pytest

from anna_tui.sandbox import bubblewrap


@pytest.fixture(params=[True, False], ids=["bubblewrap", "plain"])
def isolate(request):
    if request.param and not bubblewrap.is_usable():
        pytest.skip("There is no working bubblewrap.")
    return request.param
