"""A copy of the database that is sound, private, and of no use for acknowledging a warning."""

import sqlite3
from pathlib import Path

from warnd.core.files import replacing
from warnd.store.contents import token_of
from warnd.store.database import Store, StoreError, explained, is_damage
from warnd.store.repair import repair

_NO_TOKEN = "not-kept-in-backups"


def back_up(store: Store, target: Path) -> None:
    """Copy the live database to a file, upgrade and repair the copy, and blank its links."""
    with replacing(target) as draft:
        draft.unlink(missing_ok=True)
        draft.touch(0o600, exist_ok=False)
        try:
            store.copy_to(draft)
            with Store(draft.parent, name=draft.name) as copy:
                if records := repair(copy).records:
                    cause = f"it is damaged, in {', '.join(records)}"
                    raise StoreError(store.path, cause, "Keep your last backup.")
                _remove_tokens(copy)
        except sqlite3.Error as error:
            raise explained(error, store.path if is_damage(error) else target) from None


def _remove_tokens(copy: Store) -> None:
    """Blank the links in a copy's messages.

    A link's last part lets anyone act on the live service, so no byte of it may remain.
    """
    links = copy.execute("SELECT id, link FROM messages WHERE link != ''").fetchall()
    blanking = [{"id": n, "token": token_of(link), "blank": _NO_TOKEN} for n, link in links]
    with copy.transaction():
        for sql in (
            "UPDATE messages SET link = replace(link, :token, :blank) WHERE id = :id",
            "UPDATE message_parts SET own_words = replace(own_words, :token, :blank) "
            "WHERE message = :id",
        ):
            copy.execute_many(sql, blanking)
    if links:
        copy.execute("VACUUM")  # old text lingers in the unused parts of pages
