"""A visitor to a station's console, without a browser."""

import html
import re

from werkzeug.security import generate_password_hash

from warnd.core.template_cache import TemplateCache
from warnd.web import app as web_app

PASSWORD = "a long wet monsoon"


def give_login(station, name="Aini"):
    """With a cheap hash, as a real one is slow on purpose."""
    station.write("state/logins", f"{name}:{generate_password_hash(PASSWORD, 'scrypt:256:8:1')}\n")


def words_of(response):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def hidden_fields(response):
    pairs = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', response.text)
    return {name: html.unescape(value) for name, value in pairs}


class Visitor:
    def __init__(self, station, address="127.0.0.1", app=None):
        self.app = app or web_app.create_app(station.service.watchlist, lambda: station.now_s)
        # Compiling the pages takes longer than most tests.
        self.app.jinja_env.bytecode_cache = TemplateCache(web_app.__file__)
        self.client = self.app.test_client()
        self.client.environ_base["REMOTE_ADDR"] = address
        self.get, self.post = self.client.get, self.client.post

    def read(self, path):
        response = self.get(path)
        assert response.status_code == 200, words_of(response)
        return words_of(response)

    def submit(self, path, page=None, **fields):
        """Fill in the form of a page, and send it."""
        fields = hidden_fields(page or self.get(path)) | fields
        return self.post(path, data=fields, follow_redirects=True)

    def log_in(self, password=PASSWORD, name="Aini"):
        return self.submit("/login", name=name, password=password)
