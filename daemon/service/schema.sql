-- Times are seconds since 1970, UTC.

CREATE TABLE sites (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE stations (
    id INTEGER PRIMARY KEY, site INTEGER NOT NULL, name TEXT NOT NULL, UNIQUE (site, name)
);

-- Every input in the order it was taken, ticks included, and how each reading was judged.
CREATE TABLE inputs (
    position INTEGER PRIMARY KEY,
    kind TEXT NOT NULL, site INTEGER NOT NULL, station INTEGER,
    time REAL NOT NULL, received REAL NOT NULL, settings TEXT,
    sequence INTEGER,  -- A console files readings and ticks from two topics. This is their order.
    minimum_level INTEGER NOT NULL, is_confirmed INTEGER NOT NULL,
    displacement_mm REAL, north_mm REAL, east_mm REAL, up_mm REAL,
    rainfall_mm REAL, rainfall_total_mm REAL, reservoir_level_m REAL,
    rainfall_forecast_mm REAL, reservoir_plan_m REAL, ahead_h REAL,
    flag TEXT, level TEXT, raw_mm REAL, clean_mm REAL, offset_mm REAL,
    velocity_mm_per_day REAL, failure_time REAL
);
CREATE INDEX inputs_by_station ON inputs (station, time) WHERE flag IS NOT NULL;
CREATE INDEX other_inputs_by_site ON inputs (site) WHERE flag IS NULL;
CREATE INDEX drivers_by_site ON inputs (site, time)
    WHERE coalesce(rainfall_mm, rainfall_total_mm, reservoir_level_m) IS NOT NULL;
CREATE TABLE channel_values (
    time REAL NOT NULL, site TEXT NOT NULL, station TEXT, channel TEXT NOT NULL, value REAL NOT NULL,
    received REAL NOT NULL
);
CREATE INDEX channels_by_site ON channel_values (site, station);
CREATE TABLE entries (
    cursor INTEGER PRIMARY KEY, received REAL NOT NULL,
    time REAL NOT NULL, site TEXT NOT NULL, station TEXT, action TEXT NOT NULL,
    name TEXT NOT NULL, note TEXT NOT NULL, token TEXT, level TEXT, hours REAL, confirm INTEGER
);
CREATE TABLE deliveries (
    cursor INTEGER PRIMARY KEY, time REAL NOT NULL, site TEXT, alert TEXT NOT NULL,
    receiver TEXT NOT NULL, purpose TEXT NOT NULL, outcome TEXT NOT NULL
);
CREATE INDEX deliveries_by_site ON deliveries (site);
CREATE TABLE settings (version TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE rejected (
    cursor INTEGER PRIMARY KEY, received REAL NOT NULL,
    source TEXT NOT NULL, line INTEGER NOT NULL, reason TEXT NOT NULL, message TEXT NOT NULL
);
-- Which settings and which bundle were in force from which input on; and backups made and restored.
CREATE TABLE switches (time REAL NOT NULL, after_position INTEGER, what TEXT NOT NULL, value TEXT);

CREATE TABLE alerts (cursor INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, event TEXT NOT NULL);
CREATE INDEX alerts_by_site ON alerts (event ->> 'site');
-- `leads` is little-endian float64: time, p10, p50 and p90 for each lead.
CREATE TABLE forecasts (
    station INTEGER NOT NULL, origin REAL NOT NULL,
    model TEXT NOT NULL, offset_mm REAL NOT NULL, leads BLOB NOT NULL,
    step TEXT NOT NULL,
    is_second INTEGER NOT NULL  -- A monthly one, beside those at the site's own step.
);
CREATE INDEX forecasts_by_station ON forecasts (station, origin);
-- For each table that a retention has cut, the age before which rows may be missing.
CREATE TABLE expired (name TEXT PRIMARY KEY, before REAL NOT NULL);

CREATE TABLE layouts (id INTEGER PRIMARY KEY, layout TEXT NOT NULL UNIQUE);
CREATE TABLE state (
    part TEXT NOT NULL, number INTEGER NOT NULL, layout INTEGER NOT NULL, record BLOB NOT NULL,
    PRIMARY KEY (part, number)
);
CREATE TABLE channel_state (key TEXT PRIMARY KEY, state TEXT NOT NULL);
-- Grid points that the forecaster has yet to take.
CREATE TABLE pending (
    id INTEGER PRIMARY KEY, settings TEXT NOT NULL, layout INTEGER NOT NULL, points BLOB NOT NULL
);
CREATE TABLE uploads (id TEXT PRIMARY KEY, position INTEGER NOT NULL, total INTEGER NOT NULL);
