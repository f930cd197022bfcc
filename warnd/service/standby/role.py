"""Becoming a standby, and ceasing to be one."""

from warnd.config.loading import LoadedSettings
from warnd.service.standby.higher_levels import keep_levels
from warnd.service.standby.state import (
    KnownPrimary,
    KnownStandby,
    PrimaryAlerts,
    StandbyTrouble,
    forget,
    recall,
)
from warnd.store import standby
from warnd.store.database import Store


def take_role(store: Store, settings: LoadedSettings, now_s: int) -> None:
    """Begin or cease to hold messages back, as the settings say. Call it before any is queued."""
    with store.transaction():
        if settings.is_standby:
            forget(store, KnownStandby, StandbyTrouble)
            if recall(store, KnownPrimary).called_s is None:
                standby.stand_in_for(store, (), False, now_s)
        elif standby.is_standby(store):
            keep_levels(store, settings, 0, now_s)
            forget(store, KnownPrimary, PrimaryAlerts)
            standby.stop_holding(store, settings.routes)
