"""The tables. The format version is the number of migrations applied; a released one is final."""

_CORE = """
CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    feed TEXT NOT NULL,
    step_s INTEGER NOT NULL,          -- its shortest period
    first_start_s INTEGER NOT NULL,
    reached_s INTEGER NOT NULL,       -- the latest instant that its readings show to have passed
    last_arrival INTEGER NOT NULL,
    last_import INTEGER NOT NULL,
    unscored_from_s INTEGER,          -- the start of the oldest new reading that no cycle has seen
    watched_since_s INTEGER           -- until the service has pulled it once, all is history
);
CREATE TABLE arrivals (
    id INTEGER PRIMARY KEY,
    at_s INTEGER NOT NULL,
    origin TEXT NOT NULL,
    written_s REAL                    -- when a file was last changed
);
CREATE INDEX arrivals_by_origin ON arrivals (origin);
CREATE INDEX arrivals_by_writing ON arrivals (written_s) WHERE written_s IS NOT NULL;
CREATE TABLE readings (
    source INTEGER NOT NULL REFERENCES sources,
    start_s INTEGER NOT NULL,
    arrived_s INTEGER NOT NULL,
    length_s INTEGER NOT NULL,
    value INTEGER NOT NULL,
    arrival INTEGER NOT NULL REFERENCES arrivals,
    rank INTEGER NOT NULL,
    quality INTEGER NOT NULL,
    imported INTEGER NOT NULL
);
-- A cache of `readings`, in the same order, that can be rebuilt from them.
CREATE TABLE packed_readings (
    id INTEGER PRIMARY KEY,
    source INTEGER NOT NULL REFERENCES sources,
    last_end_s INTEGER NOT NULL,
    is_full INTEGER NOT NULL,
    readings BLOB NOT NULL
);
CREATE INDEX packed_by_time ON packed_readings (source, last_end_s);
CREATE INDEX packed_with_room ON packed_readings (source) WHERE NOT is_full;

CREATE TABLE receipts (
    feed TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (feed, key)
) WITHOUT ROWID;
CREATE TABLE problems (
    feed TEXT NOT NULL,
    subject TEXT NOT NULL,
    text TEXT NOT NULL,
    since_s INTEGER NOT NULL,
    PRIMARY KEY (feed, subject)
);

-- The settings, packs and model files that have been in force, by their SHA-256.
CREATE TABLE documents (
    digest TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    content BLOB NOT NULL
);
-- Stretches of time in which cycles followed each other under the same settings.
CREATE TABLE uptime (
    id INTEGER PRIMARY KEY,
    first_s INTEGER NOT NULL,
    last_s INTEGER NOT NULL,
    settings TEXT NOT NULL,
    last_arrival INTEGER NOT NULL     -- the newest that the last cycle saw
);
CREATE TABLE places (
    id TEXT PRIMARY KEY,
    is_zone INTEGER NOT NULL,
    level INTEGER NOT NULL,
    data INTEGER NOT NULL,
    since_s INTEGER NOT NULL,
    audience TEXT NOT NULL,           -- JSON: who knows its level, and a mark of their addresses
    outlook_level INTEGER NOT NULL,   -- the last outlook sent, and the end of its day
    outlook_until_s INTEGER NOT NULL,
    report TEXT NOT NULL,             -- JSON
    rule_level INTEGER NOT NULL,      -- it differs from `level` only under an override
    rule_since_s INTEGER NOT NULL,
    told_blind INTEGER NOT NULL,      -- what its recipients believe, which a silence can outdate
    escalation TEXT NOT NULL          -- JSON, or blank
);
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    at_s INTEGER NOT NULL,
    place TEXT NOT NULL,
    kind TEXT NOT NULL,
    level INTEGER NOT NULL,
    previous INTEGER NOT NULL,
    settings TEXT NOT NULL,
    report TEXT NOT NULL              -- JSON, which names the pack's digest
);
CREATE INDEX decisions_by_place ON decisions (place, at_s);
CREATE INDEX decisions_by_time ON decisions (at_s);

CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    at_s INTEGER NOT NULL,
    recipient TEXT NOT NULL,
    kind TEXT NOT NULL,
    level INTEGER NOT NULL,
    subject TEXT NOT NULL,
    text TEXT NOT NULL,
    html TEXT NOT NULL,
    last_decision INTEGER,            -- the newest when it was written
    link TEXT NOT NULL,               -- by which it is acknowledged, or blank
    image BLOB
);
CREATE INDEX messages_by_recipient ON messages (recipient, kind, at_s);
CREATE TABLE message_places (
    place TEXT NOT NULL,
    message INTEGER NOT NULL REFERENCES messages,
    PRIMARY KEY (place, message)
) WITHOUT ROWID;
CREATE INDEX places_by_message ON message_places (message);
CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY,
    message INTEGER NOT NULL REFERENCES messages,
    channel TEXT NOT NULL,
    address TEXT NOT NULL,
    token TEXT NOT NULL,              -- the stable part of its Message-ID
    state TEXT NOT NULL,              -- waiting, sent, refused or superseded
    attempts INTEGER NOT NULL DEFAULT 0,
    answer TEXT NOT NULL DEFAULT '',
    settled_s INTEGER
);
CREATE INDEX deliveries_waiting ON deliveries (channel, address, id) WHERE state = 'waiting';
CREATE INDEX deliveries_refused ON deliveries (settled_s) WHERE state = 'refused';
CREATE INDEX deliveries_by_message ON deliveries (message);

CREATE TABLE actions (
    id INTEGER PRIMARY KEY,
    at_s INTEGER NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    who TEXT NOT NULL,
    why TEXT NOT NULL,
    detail TEXT NOT NULL              -- JSON
);
CREATE INDEX actions_by_subject ON actions (subject, at_s);
"""

# The order in which the console lists places, which an index keeps ready.
# Alerts; then places that cannot be judged; then outlooks; then the nearest to a threshold.
WORST_FIRST = """
    max(level, 0) DESC,
    level < 0 OR data = 2 DESC,
    json_extract(report, '$.outlook.level') = 'warning' DESC,
    json_extract(report, '$.severity') DESC,
    id
"""
_RANKING = f"CREATE INDEX places_worst_first ON places (is_zone, {WORST_FIRST}, level, data);"

_EARTHQUAKES = """
CREATE TABLE earthquakes (
    id INTEGER PRIMARY KEY,
    time_s INTEGER NOT NULL,
    facts TEXT NOT NULL,              -- JSON
    scored TEXT NOT NULL,             -- the ShakeMap and settings last acted on, if any
    standing INTEGER NOT NULL         -- 0 once withdrawn, or merged into another
);
CREATE TABLE earthquake_aliases (
    alias TEXT PRIMARY KEY,
    earthquake INTEGER NOT NULL REFERENCES earthquakes
) WITHOUT ROWID;
-- Only ever added to. A revision with no row for a site says that the site was not shaken.
CREATE TABLE earthquake_revisions (
    id INTEGER PRIMARY KEY,
    earthquake INTEGER NOT NULL REFERENCES earthquakes,
    known_s INTEGER NOT NULL,
    time_s INTEGER NOT NULL,
    title TEXT NOT NULL,
    origin TEXT NOT NULL
);
CREATE INDEX revisions_by_earthquake ON earthquake_revisions (earthquake);
CREATE TABLE shocks (
    site TEXT NOT NULL,
    revision INTEGER NOT NULL REFERENCES earthquake_revisions,
    pgv_cm_s REAL NOT NULL,
    PRIMARY KEY (site, revision)
) WITHOUT ROWID;
CREATE TABLE earthquake_notices (
    earthquake INTEGER NOT NULL REFERENCES earthquakes,
    recipient TEXT NOT NULL,
    picture TEXT NOT NULL,            -- JSON: each site's band and PGV, as last told
    PRIMARY KEY (earthquake, recipient)
) WITHOUT ROWID;
"""

_PUBLIC_ALERTS = """
CREATE TABLE cap_alerts (
    id INTEGER PRIMARY KEY,
    identifier TEXT NOT NULL UNIQUE,
    thread TEXT NOT NULL,
    place TEXT NOT NULL,
    area TEXT NOT NULL,
    level INTEGER NOT NULL,
    sender TEXT NOT NULL,
    status TEXT NOT NULL,
    msg_type TEXT NOT NULL,
    sent_s INTEGER NOT NULL,
    expires_s INTEGER NOT NULL,
    headline TEXT NOT NULL,
    description TEXT NOT NULL,
    xml BLOB NOT NULL
);
CREATE INDEX cap_alerts_by_expiry ON cap_alerts (expires_s);
CREATE TABLE cap_proposals (
    number INTEGER PRIMARY KEY,
    place TEXT NOT NULL,
    level INTEGER NOT NULL,
    since_s INTEGER NOT NULL,
    status TEXT NOT NULL,
    proposed_s INTEGER NOT NULL,
    asked_s INTEGER NOT NULL,         -- when the officers were last asked
    state TEXT NOT NULL,
    lapsed_s INTEGER                  -- when its level ended
);
CREATE INDEX cap_proposals_standing ON cap_proposals (place) WHERE lapsed_s IS NULL;
"""

_ORDERS = """
-- Operators add to these, and a cycle removes those that are over. `actions` keeps the history.
CREATE TABLE orders (
    place TEXT NOT NULL,
    kind TEXT NOT NULL,
    action INTEGER NOT NULL REFERENCES actions,
    level INTEGER NOT NULL,
    alert_s INTEGER,
    until_s INTEGER,
    PRIMARY KEY (place, kind)
) WITHOUT ROWID;
CREATE TABLE links (
    id TEXT PRIMARY KEY,
    recipient TEXT NOT NULL,
    subject TEXT NOT NULL,
    sent_s INTEGER NOT NULL,
    alerts TEXT NOT NULL              -- JSON
);
CREATE INDEX actions_by_kind ON actions (kind);
"""

_PACK = """(
    id INTEGER PRIMARY KEY,           -- in order of arrival; minus its source's, while it is open
    source INTEGER NOT NULL REFERENCES sources,
    first_start_s INTEGER NOT NULL,
    last_end_s INTEGER NOT NULL,
    first_arrival INTEGER NOT NULL,
    last_arrival INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    readings BLOB NOT NULL,
    origins BLOB NOT NULL
)"""

# `upgrade` moves the readings and the bulk of messages into these, and then drops the leftovers.
_FORMAT_2 = f"""
CREATE TABLE packs {_PACK};
CREATE TABLE spare_packs {_PACK};
CREATE INDEX packs_by_time ON packs (source, last_end_s, first_arrival, last_arrival) WHERE id > 0;
CREATE TABLE last_arrival (number INTEGER NOT NULL);
INSERT INTO last_arrival SELECT coalesce(max(id), 0) FROM arrivals;
-- The arrivals that officers typed.
CREATE TABLE entries (
    arrival INTEGER PRIMARY KEY,
    origin TEXT NOT NULL
);
INSERT INTO entries SELECT id, origin FROM arrivals WHERE origin GLOB 'operator''s entry [0-9]*';
ALTER TABLE sources ADD COLUMN last_arrived_s INTEGER NOT NULL DEFAULT 0;
UPDATE sources SET
    last_arrived_s = coalesce((SELECT at_s FROM arrivals WHERE id = sources.last_arrival), 0);

-- With row ids, a value is changed in its place, and only one near a page long needs a second page.
ALTER TABLE receipts RENAME TO old_receipts;
CREATE TABLE receipts (
    feed TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (feed, key)
);
INSERT INTO receipts SELECT * FROM old_receipts;
DROP TABLE old_receipts;

-- Format 1 made these two when they were first needed.
CREATE TABLE IF NOT EXISTS attachments (message, name, content);
CREATE TABLE IF NOT EXISTS forecasts (
    id INTEGER PRIMARY KEY,
    source TEXT NOT NULL,
    last_end_s INTEGER NOT NULL,
    issued_s INTEGER NOT NULL,
    known_s INTEGER NOT NULL,
    periods INTEGER NOT NULL,
    amounts BLOB NOT NULL             -- see `forecasts.encode_amounts`
);
CREATE INDEX IF NOT EXISTS forecasts_by_time ON forecasts (source, last_end_s);

CREATE TABLE contents (
    id INTEGER PRIMARY KEY,
    digest BLOB NOT NULL,             -- SHA-256
    compressed BLOB NOT NULL
);
CREATE INDEX contents_by_digest ON contents (digest);
CREATE TABLE message_parts (
    message INTEGER NOT NULL REFERENCES messages,
    position INTEGER NOT NULL,        -- the text, the HTML, the chart, then each attachment
    name TEXT NOT NULL,               -- of an attachment
    content INTEGER NOT NULL REFERENCES contents,
    own_words TEXT NOT NULL,          -- JSON: what fills the blanks of a text
    PRIMARY KEY (message, position)
) WITHOUT ROWID;

-- On a standby, a delivery may also be held, or left to the primary.
CREATE INDEX deliveries_held ON deliveries (id) WHERE state = 'held';
"""

FORMAT_1_LEFTOVERS = """
DROP TABLE readings;
DROP TABLE arrivals;
DROP TABLE attachments;
CREATE TABLE slim_messages (
    id INTEGER PRIMARY KEY,
    at_s INTEGER NOT NULL,
    recipient TEXT NOT NULL,
    kind TEXT NOT NULL,
    level INTEGER NOT NULL,
    subject TEXT NOT NULL,
    last_decision INTEGER,            -- the newest when it was written
    link TEXT NOT NULL                -- by which it is acknowledged, or blank
);
INSERT INTO slim_messages
    SELECT id, at_s, recipient, kind, level, subject, last_decision, link FROM messages;
DROP TABLE messages;
ALTER TABLE slim_messages RENAME TO messages;
CREATE INDEX messages_by_recipient ON messages (recipient, kind, at_s);
"""

# The script of each format version, in order. To change the schema, add one at the end.
MIGRATIONS = [_CORE + _RANKING + _EARTHQUAKES + _PUBLIC_ALERTS + _ORDERS, _FORMAT_2]
