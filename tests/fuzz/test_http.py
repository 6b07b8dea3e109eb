"""A real daemon, asked what its own schema allows and what it does not."""

import pytest
import schemathesis
from fuzz import samples
from fuzz.damage import damaged_bytes, damaged_json, effort
from hypothesis import given
from hypothesis import strategies as st
from running import Server
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance

NEVER_ENDS = "/alerts/stream"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzzed")
    with Server(folder) as server:
        bystander = [each | {"site": "bystander"} for each in samples.READINGS]
        server.http.post("/readings", json=samples.READINGS + bystander).raise_for_status()
        place = {"site": "bystander", "station": "A"}
        before = server.http.get("/readings", params=place).json()
        yield server
        assert server.http.get("/readings", params=place).json() == before
        assert server.http.get("/healthz").status_code == 200
    assert "Traceback" not in server.log.read_text()


def test_every_operation_of_the_schema(server):
    schema = schemathesis.openapi.from_dict(server.http.get("/openapi.json").json())
    operations = [each.ok() for each in schema.exclude(path=NEVER_ENDS).get_all_operations()]
    assert len(operations) > 15
    for operation in operations:
        cases = [
            operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode
        ]

        @effort(6)
        @given(st.one_of(cases), st.booleans())
        def ask(case, names_a_station):
            # A made-up name would end nearly every request at its first look-up.
            for given_names in (case.query, case.body):
                if names_a_station and isinstance(given_names, dict):
                    given_names |= {k: v for k, v in samples.AT.items() if k in given_names}
            checks = [not_a_server_error, response_schema_conformance]
            case.call_and_validate(base_url=server.url, checks=checks, timeout=60)

        ask()


def test_whatever_was_stored_can_be_shown(server):
    as_json = st.tuples(st.just("application/json"), damaged_json(samples.READINGS))
    as_csv = st.tuples(st.just("text/csv"), damaged_bytes(samples.CSV.encode()))

    @effort(100)
    @given(as_json | as_csv)
    def post(body):
        kind, content = body
        answer = server.http.post("/readings", content=content, headers={"Content-Type": kind})
        assert answer.status_code in (200, 400, 422)

    post()
    for path in (
        "/alerts",
        "/rejected",
        "/entries",
        "/pages",
        "/metrics",
        "/page/overview",
        "/check",
    ):
        server.http.get(path).raise_for_status()
    stations = server.http.get("/stations").json()
    for place in ({name: each[name] for name in samples.AT} for each in stations):
        for path in ("/readings", "/forecasts", "/page/station", "/page/readings.csv"):
            server.http.get(path, params=place).raise_for_status()
    period = {"site": "hill", "from": "1900-01-01", "to": "2199-12-31"}
    server.http.get("/incident", params=period).raise_for_status()
