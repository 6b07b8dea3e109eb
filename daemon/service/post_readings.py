"""`POST /readings`, and the position of an upload that is sent through it in parts."""

import io
import itertools
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel

from daemon.files import read_csv, read_json
from daemon.messages import MOST_MESSAGES, READINGS_SCHEMA
from daemon.service.access import caller_of
from daemon.service.api import Refused
from daemon.service.embedded import Daemon
from daemon.service.intake import OutOfStep, Upload
from daemon.sources.sharing import with_shared_drivers
from stream_ops.errors import UserError

MOST_BYTES = 8 * 2**20

_BODY = {
    "required": True,
    "content": {
        "application/json": {"schema": READINGS_SCHEMA},
        "text/csv": {"schema": {"type": "string"}},
    },
}
Position = Annotated[int, Query(ge=0, le=2**53)]


class Refusal(BaseModel):
    position: int
    """In the array, or the line of the CSV, from 1."""
    reason: str


class Receipt(BaseModel):
    accepted: int
    rejected: list[Refusal]


def readings_routes(daemon: Daemon) -> APIRouter:
    routes = APIRouter()

    def take(request: Request, body: bytes, upload: str | None, start: int, total: int) -> Receipt:
        messages = _messages(body, is_csv="csv" in request.headers.get("content-type", ""))
        shared = with_shared_drivers(messages, daemon.settings.sources)
        part = Upload(upload, start, start + len(messages), total) if upload else None
        try:
            with daemon.counters.intake_seconds.time():
                batch = daemon.intake.accept(
                    upload or "http", shared, part, caller_of(request).role
                )
        except OutOfStep:
            raise HTTPException(409, f"upload {upload} does not stand at {start}") from None
        refusals = [Refusal(position=each.line, reason=each.reason) for each in batch.rejected]
        return Receipt(accepted=batch.accepted, rejected=refusals)

    @routes.post(
        "/readings",
        openapi_extra={"requestBody": _BODY},
        responses={422: {"model": Receipt | Refused}},
    )
    async def post_readings(
        request: Request,
        response: Response,
        upload: Annotated[str | None, Query(max_length=100)] = None,
        start: Position = 0,
        total: Position = 0,
    ) -> Receipt:
        """Store readings. 200 means that they and their alerts are on disk; 422, that none was fit.

        A long history goes in parts, with an `upload` id, the `start` of each part and the `total`
        of messages. Each part is taken once, and only the final state is told live.
        """
        receipt = await run_in_threadpool(take, request, await _body(request), upload, start, total)
        if receipt.rejected and not receipt.accepted:
            response.status_code = 422
        return receipt

    @routes.get("/uploads/{upload}")
    def upload_position(upload: str) -> dict[str, int]:
        """How many messages of an upload are stored."""
        return {"position": daemon.intake.upload_position(upload)}

    return routes


async def _body(request: Request) -> bytes:
    too_large = HTTPException(413, f"a body may be at most {MOST_BYTES // 2**20} MB")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > MOST_BYTES:
            raise too_large
    return bytes(body)


def _messages(body: bytes, is_csv: bool) -> list[tuple[int, object]]:
    try:
        text = body.decode("utf-8-sig")
        found = (
            read_csv(io.StringIO(text, None), "the body") if is_csv else read_json(text, "the body")
        )
        messages = list(itertools.islice(found, MOST_MESSAGES + 1))
    except UnicodeDecodeError:
        raise HTTPException(400, "the body is not UTF-8 text") from None
    except UserError as error:
        raise HTTPException(400, str(error)) from None
    if len(messages) > MOST_MESSAGES:
        raise HTTPException(413, f"a request may hold at most {MOST_MESSAGES} messages")
    return messages
