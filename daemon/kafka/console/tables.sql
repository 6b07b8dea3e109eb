-- What the console keeps beside the archive's own tables.

CREATE TABLE IF NOT EXISTS topic_positions (
    topic TEXT NOT NULL, partition INTEGER NOT NULL, next_offset INTEGER NOT NULL,
    PRIMARY KEY (topic, partition)
);
-- Delivery is at least once.
CREATE TABLE IF NOT EXISTS delivered (id TEXT NOT NULL UNIQUE, received REAL NOT NULL);
CREATE TABLE IF NOT EXISTS board (station INTEGER PRIMARY KEY, status TEXT NOT NULL);
