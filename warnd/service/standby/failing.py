"""A standby that cannot score: whether that is for it to tell, or for the primary."""

from warnd.config.settings import Settings
from warnd.core.errors import InputError
from warnd.service.standby.calling import ask_primary
from warnd.service.standby.doubts import doubt_of_scoring
from warnd.service.standby.protocol import Call
from warnd.service.standby.setups import address_checksums


def leaves_to_primary(settings: Settings) -> bool:
    """Tell the primary that the standby cannot score, and say whether the primary is working.

    If it is, the sites are being watched, and it reports the standby. This needs no database.
    """
    assert settings.standby
    call = Call(take_over_after_s=settings.standby.take_over_after, can_score=False)
    try:
        answer = ask_primary(settings, call)
    except InputError:
        return False
    is_ours = address_checksums(settings).intersection((answer.setup or {}).get("addresses", ()))
    reaches_some = settings.routes.difference(answer.unsent)
    return bool(is_ours and reaches_some) and not doubt_of_scoring(answer)
