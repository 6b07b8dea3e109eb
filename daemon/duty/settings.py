"""Receivers, the heartbeat, tokens and retention. Secrets come from the environment."""

import os
from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self

from pydantic import AnyHttpUrl, Field, model_validator

from daemon.sections import Duration, Section
from daemon.service.settings import Retention
from stream_ops.errors import UserError
from stream_ops.grid import Span
from stream_ops.vocabulary import Kind

Role = Literal["logger", "operator"]
CAP_KINDS: list[Kind] = ["site", "unconfirmed"]


class Receiver(Section):
    type: Literal["alertmanager", "webhook", "cap"]
    url: AnyHttpUrl
    secret_env: str | None = None
    sites: list[str] = ["*"]
    kinds: list[Kind] = ["movement", "site", "unconfirmed", "outlook", "health"]
    from_level: Literal["blue", "yellow", "orange", "red"] = "yellow"
    sender: Annotated[str, Field(pattern=r"^[^\s,<&]{1,200}$")] | None = None
    public: bool = False

    @model_validator(mode="after")
    def _has_what_its_type_needs(self) -> Self:
        if self.type == "webhook" and not self.secret_env:
            raise ValueError(
                "a webhook needs secret_env, the variable that holds its signing secret"
            )
        if self.type == "cap" and not self.sender:
            raise ValueError("CAP needs a sender, such as the address of your duty desk")
        if self.type == "cap" and "kinds" in self.model_fields_set and {*self.kinds} - {*CAP_KINDS}:
            raise ValueError("CAP carries only the kinds site and unconfirmed")
        return self

    def takes(self, kind: str) -> bool:
        return kind in self.kinds and (self.type != "cap" or kind in CAP_KINDS)

    def covers(self, site: str) -> bool:
        return any(site == pattern or fnmatchcase(site, pattern) for pattern in self.sites)

    def hears_red_at(self, site: str) -> bool:
        return self.covers(site) and (self.takes("site") or self.takes("movement"))

    @property
    def secret(self) -> str:
        return os.environ.get(self.secret_env or "", "").strip()


class Heartbeat(Section):
    url: AnyHttpUrl
    every: Duration = Span.parse("1min")


class Token(Section):
    role: Role
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class DutySettings(Section):
    receivers: dict[str, Receiver] = {}
    repeat: Duration = Span.parse("10min")
    heartbeat: Heartbeat | None = None
    tokens: dict[str, Token] = {}
    retention: Retention = Retention()

    def check_secrets(self) -> None:
        for name, receiver in self.receivers.items():
            if receiver.secret_env and not (receiver.secret and receiver.secret.isascii()):
                raise UserError(
                    f"receivers.{name}.secret_env: set the variable {receiver.secret_env} "
                    "to an ASCII secret"
                )

    def receivers_of(self, site: str) -> list[str]:
        """Those that red at this site would be sent to."""
        return [name for name, receiver in self.receivers.items() if receiver.hears_red_at(site)]
