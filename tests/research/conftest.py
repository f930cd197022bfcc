import pytest

from tests.support.studies import labelled_axes


@pytest.fixture(scope="module", autouse=True)
def every_figure_has_labelled_axes():
    with labelled_axes():
        yield
