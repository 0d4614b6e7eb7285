-- Columns named *_at hold Unix time. Other times are steady time, which never jumps (see bot/clock.py).

CREATE TABLE bot (
    reader_key BLOB NOT NULL,
    steady REAL NOT NULL DEFAULT 0,
    steady_at REAL,
    last_poll REAL
);
INSERT INTO bot (reader_key) VALUES (randomblob(32));

CREATE TABLE updates (id INTEGER PRIMARY KEY, arrived REAL NOT NULL);

CREATE TABLE outbox (
    id INTEGER PRIMARY KEY,
    chat INTEGER NOT NULL,
    priority INTEGER NOT NULL,
    body TEXT NOT NULL
);

CREATE TABLE editions (
    study TEXT NOT NULL,
    version INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (study, version)
);

CREATE TABLE studies (
    name TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    phase TEXT NOT NULL,
    pilot INTEGER NOT NULL,
    pilot_size INTEGER NOT NULL,
    opened_at REAL,
    planned_sittings INTEGER,
    first_version INTEGER NOT NULL,
    reached_plan INTEGER NOT NULL,
    replanned INTEGER NOT NULL,
    settled INTEGER NOT NULL,
    excluded_questions TEXT NOT NULL,
    FOREIGN KEY (name, version) REFERENCES editions
);

CREATE TABLE people (
    account INTEGER PRIMARY KEY,
    language TEXT NOT NULL,
    telegram_language TEXT NOT NULL,
    muted INTEGER NOT NULL,
    current INTEGER,
    card TEXT,
    due REAL
);
CREATE INDEX people_due ON people (due) WHERE due IS NOT NULL;

-- Without a rowid, so that the order of rows does not tie a hash to an enrolment.
CREATE TABLE met (
    reader BLOB NOT NULL,
    marks TEXT NOT NULL,
    study TEXT NOT NULL,
    PRIMARY KEY (reader, marks)
) WITHOUT ROWID;

CREATE TABLE consents (id INTEGER PRIMARY KEY, wording TEXT NOT NULL UNIQUE);

CREATE TABLE enrolments (
    id INTEGER PRIMARY KEY,
    account INTEGER,
    pseudonym TEXT NOT NULL,
    study TEXT NOT NULL REFERENCES studies,
    round INTEGER NOT NULL,
    version INTEGER NOT NULL,
    simulated INTEGER NOT NULL,
    status TEXT NOT NULL,
    outside_id TEXT NOT NULL,
    consent INTEGER REFERENCES consents,
    consented_at REAL,
    proficiency TEXT NOT NULL,
    intake TEXT NOT NULL,
    languages TEXT NOT NULL,
    quota INTEGER NOT NULL,
    previewed TEXT,
    used_translator INTEGER,
    excluded INTEGER NOT NULL,
    left_out TEXT NOT NULL,
    waited REAL NOT NULL,
    -- What the enrolment claims, so that a restart sums these instead of loading everyone.
    seat INTEGER NOT NULL,
    promised INTEGER NOT NULL,
    unsettled INTEGER NOT NULL,
    busy INTEGER NOT NULL
);
CREATE INDEX enrolments_account ON enrolments (account);

CREATE TABLE sittings (
    enrolment INTEGER NOT NULL REFERENCES enrolments ON DELETE CASCADE,
    number INTEGER NOT NULL,
    text TEXT NOT NULL,
    language TEXT NOT NULL,
    system TEXT NOT NULL,
    measure TEXT NOT NULL,
    deals TEXT NOT NULL,
    scales TEXT NOT NULL,
    limit_seconds REAL NOT NULL,
    started_at REAL NOT NULL,
    status TEXT NOT NULL,
    page INTEGER NOT NULL,
    reading_seconds REAL NOT NULL,
    seconds REAL NOT NULL,
    warned INTEGER NOT NULL,
    outage INTEGER NOT NULL,
    cut TEXT NOT NULL,
    holds_cell INTEGER NOT NULL,
    ended REAL,
    PRIMARY KEY (enrolment, number)
) WITHOUT ROWID;

-- Whether an answer is right is never stored, so a corrected key rescores everything.
CREATE TABLE answers (
    enrolment INTEGER NOT NULL,
    sitting INTEGER NOT NULL,
    number INTEGER NOT NULL,
    question TEXT NOT NULL,
    reply TEXT NOT NULL,
    option INTEGER,
    letter INTEGER,
    seconds REAL,
    PRIMARY KEY (enrolment, sitting, number),
    FOREIGN KEY (enrolment, sitting) REFERENCES sittings ON DELETE CASCADE,
    CHECK ((reply = 'option') = (option IS NOT NULL))
) WITHOUT ROWID;

CREATE TABLE ratings (
    enrolment INTEGER NOT NULL,
    sitting INTEGER NOT NULL,
    number INTEGER NOT NULL,
    scale TEXT NOT NULL,
    rating INTEGER NOT NULL CHECK (rating BETWEEN 1 AND 4),
    seconds REAL NOT NULL,
    PRIMARY KEY (enrolment, sitting, number),
    FOREIGN KEY (enrolment, sitting) REFERENCES sittings ON DELETE CASCADE
) WITHOUT ROWID;

-- Deleted rows that may still have traces in the file, with what to say once they have none.
CREATE TABLE erasures (id INTEGER PRIMARY KEY, confirmation TEXT NOT NULL);

CREATE TABLE researchers (
    number INTEGER PRIMARY KEY,
    -- NULL once their access has been taken away; the log of actions still needs the number.
    account INTEGER UNIQUE,
    label TEXT NOT NULL,
    invited INTEGER NOT NULL,
    awaiting TEXT NOT NULL DEFAULT '',
    has_written INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE invitations (
    digest TEXT PRIMARY KEY,
    label TEXT NOT NULL,
    inviter INTEGER REFERENCES researchers,
    expires_at REAL NOT NULL
);

CREATE TABLE actions (
    id INTEGER PRIMARY KEY,
    done_at REAL NOT NULL,
    -- NULL for the command line, and for what a study does by itself.
    researcher INTEGER REFERENCES researchers,
    action TEXT NOT NULL,
    study TEXT NOT NULL,
    subject TEXT NOT NULL,
    reason TEXT NOT NULL
);

CREATE TABLE digests (
    chat INTEGER PRIMARY KEY,
    researcher INTEGER NOT NULL REFERENCES researchers,
    schedule TEXT NOT NULL,
    next_at REAL,
    seen REAL NOT NULL
);

CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT NOT NULL);
