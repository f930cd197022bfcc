import pytest

from warnd.alerts.wording import shipped_environment


@pytest.mark.parametrize(
    ("expression", "shown"),
    [
        ("59.96 | figure", "59.96"),
        ("59.999 | figure", "59.999"),
        ("0.9996 | figure", "0.9996"),
        ("59.94 | figure", "59.9"),
        ("33.56 | figure", "33.6"),
        ("60.04 | figure", "60"),
        ("(60 - 1e-13) | figure(60)", "60"),
        ("60.04 | figure(60)", "60.04"),
        ("110.16 | figure(70, 110.2)", "110.16"),
    ],
)
def test_a_figure_in_a_message_is_not_rounded_onto_a_threshold(expression, shown):
    assert (
        shipped_environment("UTC", False).from_string(f"{{{{ {expression} }}}}").render() == shown
    )
