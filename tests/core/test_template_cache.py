import pytest
from jinja2 import DictLoader, Environment

from warnd.core.template_cache import TemplateCache


@pytest.fixture
def module(tmp_path, monkeypatch):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    (path := tmp_path / "wording.py").write_text("# sets up the environment")
    return path


def render(module, text="Close {{ road }}.", **options):
    """Give the text, as a new process would, and whether it had to be compiled."""
    environment = Environment(
        loader=DictLoader({"alert": text}), bytecode_cache=TemplateCache(str(module)), **options
    )
    compile_afresh, compiled = environment.compile, []
    environment.compile = lambda *given: compiled.append(given) or compile_afresh(*given)
    return environment.get_template("alert").render(road="A&B"), bool(compiled)


def test_a_template_is_compiled_again_only_when_it_or_its_environment_changes(module):
    assert render(module) == ("Close A&B.", True)
    assert render(module, autoescape=True) == ("Close A&amp;B.", True)
    assert render(module) == ("Close A&B.", False)
    module.write_text("# sets it up otherwise")
    assert render(module) == ("Close A&B.", True)
    assert render(module, "Open {{ road }}.") == ("Open A&B.", True)


def test_a_damaged_cache_changes_no_word(module):
    render(module)
    [path] = module.parent.glob("__pycache__/jinja/*")
    path.write_bytes(path.read_bytes().replace(b"Close", b"Cross"))
    assert render(module) == ("Close A&B.", True)
    assert render(module) == ("Close A&B.", False)


def test_it_does_without_folders_that_it_cannot_write(module):
    module.with_name("__pycache__").touch()
    module.with_name("home").touch()
    assert render(module) == render(module) == ("Close A&B.", True)
