"""A message's bulk is stored once, and each recipient's own reads back exactly."""

import random

import pytest

from warnd.core.messages import Attachment, Message
from warnd.store.database import Store
from warnd.store.outbox import enqueue, load_message

CHART, SHEET = random.Random(0).randbytes(30_000), Attachment("sites.csv", b"site\nslope\n")


def message_to(number):
    link_id = f"{number:012x}"
    link = f"https://example.org/ack/{link_id}.1709.s-{number}_g"
    text = f"Rain, 雨 \0 \\1.\r\n{link}\nwarnd ack slope --message {link_id}"
    html = f'<a href="{link}">{link}</a>'
    return Message(5, f"r{number}", "alert", 2, "WARNING", text, html, CHART, link, (), (SHEET,))


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path, durable=False) as store:
        yield store


def test_fifty_recipients_share_four_parts_and_keep_their_own_links(store):
    numbers = [enqueue(store, message_to(n), []) for n in range(50)]
    assert [load_message(store, n) for n in numbers] == [message_to(n) for n in range(50)]
    assert store.value("SELECT count(*) FROM contents") == 4


def test_a_message_with_no_link_and_empty_parts_is_kept_as_it_is(store):
    bare = Message(5, "duty", "digest", 0, "", "", "\0", b"", attachments=(Attachment("a", b""),))
    assert load_message(store, enqueue(store, bare, [])) == bare


def test_damaged_parts_hold_up_no_warning_and_spoil_no_later_one(store):
    first = enqueue(store, message_to(1), [])
    store.execute("UPDATE contents SET compressed = zeroblob(length(compressed))")
    damaged = load_message(store, first)
    assert damaged.text == f"WARNING\n{message_to(1).link}\n" and damaged.text in damaged.html
    assert load_message(store, enqueue(store, message_to(2), [])) == message_to(2)
