"""An MQTT subscription with a persistent session. A message is acknowledged only once stored.

One thread receives, stores and acknowledges in turn. Whatever fails in between, the broker still
has the message, and sends it again on the next connection.
"""

import codecs
import logging
import os
import ssl
import threading
import time
from typing import Any

from paho.mqtt.client import Client, ConnectFlags, MQTTMessage, error_string
from paho.mqtt.enums import CallbackAPIVersion, MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode
from pydantic_core import from_json

from daemon.messages import Unreadable
from daemon.sources.dp import unframed
from daemon.sources.payloads import PayloadReader
from daemon.sources.settings import Subscription
from daemon.sources.table import Note, Store
from daemon.times import iso
from stream_ops.errors import UserError

log = logging.getLogger(__name__)

LARGEST_PAYLOAD = 2**20
MOST_AT_ONCE = 500
KEEP_ALIVE_S = 60


class Subscriber:
    def __init__(self, subscription: Subscription, store: Store) -> None:
        """Raises UserError if the certificates or the password cannot be had."""
        self._subscription, self._store = subscription, store
        self._reader = PayloadReader(subscription, subscription.format)
        self._tls, self._password = _tls_context(subscription), _password(subscription)
        self._arrived: list[MQTTMessage] = []
        self._refusal: str | None = None
        self._had_session = False
        self._lacking: str | None = None
        """Why not every topic is subscribed to."""

    def run(self, stopping: threading.Event, note: Note) -> None:
        """One connection. Raises OSError when it is refused or lost."""
        client = self._client()
        self._arrived, self._refusal, self._lacking = [], None, "the broker has not answered"
        client.connect(*self._subscription.address, KEEP_ALIVE_S)
        try:
            while not stopping.is_set():
                self._receive(client)
                self._store_arrived()
                for message in self._arrived:
                    client.ack(message.mid, message.qos)
                self._arrived.clear()
                note(self._lacking)
        finally:
            client.disconnect()

    def _receive(self, client: Client) -> None:
        """All that is waiting, so that a backlog costs few writes to the disk."""
        wait_s, count = 0.25, -1
        while count < len(self._arrived) < MOST_AT_ONCE:
            count, outcome = len(self._arrived), client.loop(wait_s)
            if self._refusal or outcome != MQTTErrorCode.MQTT_ERR_SUCCESS:
                # Those sent with QoS 0 will not come again.
                self._store_arrived()
                raise ConnectionError(self._refusal or error_string(outcome))
            wait_s = 0

    def _store_arrived(self) -> None:
        if messages := [(1, m) for each in self._arrived for m in self._messages(each)]:
            self._store(f"mqtt {self._subscription.broker}", messages)

    def _messages(self, arrived: MQTTMessage) -> list[object]:
        payload = bytes(arrived.payload)
        if self._subscription.format == "dp":
            payload = unframed(payload)
        if not payload:
            return []  # Someone cleared a retained message.
        try:
            if len(payload) > LARGEST_PAYLOAD:
                raise ValueError(f"it is over {LARGEST_PAYLOAD // 2**20} MB")
            parsed = from_json(codecs.decode(payload, self._subscription.encoding))
        except ValueError as error:
            text = payload[:1000].decode(errors="replace")
            return [Unreadable(f"the payload on {arrived.topic} is not usable JSON: {error}", text)]
        levels = {f"$topic.{n}": level for n, level in enumerate(arrived.topic.split("/"), start=1)}
        # One that is retained comes at every connection, and would make a dead sensor seem alive.
        if arrived.retain and "$received" in self._subscription.time_from:
            reason = f"it was retained on {arrived.topic}, so when it was sent is not known"
            return [Unreadable(reason, payload[:1000].decode(errors="replace"))]
        received = {} if arrived.retain else {"$received": iso(time.time())}
        return self._reader.messages(parsed, {**levels, **received})

    def _client(self) -> Client:
        wanted = self._subscription
        client = Client(
            CallbackAPIVersion.VERSION2,
            wanted.client_id,
            clean_session=False,
            reconnect_on_failure=False,
            manual_ack=True,
        )
        if self._tls:
            client.tls_set_context(self._tls)
        client.username_pw_set(wanted.username, self._password)
        client.on_connect, client.on_subscribe = self._connected, self._subscribed
        client.on_message = lambda _client, _data, message: self._arrived.append(message)
        return client

    def _connected(
        self, client: Client, _: Any, flags: ConnectFlags, reason: ReasonCode, __: Any
    ) -> None:
        if reason.is_failure:
            self._refusal = f"the broker refused the connection: {reason}"
            return
        if self._had_session and not flags.session_present:
            broker = self._subscription.broker
            log.error("%s has forgotten our session: what was sent meanwhile is lost", broker)
        self._had_session = True
        client.subscribe([(topic, 1) for topic in self._subscription.topics])

    def _subscribed(
        self, _: Client, __: Any, ___: int, grants: list[ReasonCode], ____: Any
    ) -> None:
        broker, self._lacking = self._subscription.broker, None
        for topic, grant in zip(self._subscription.topics, grants, strict=False):
            if grant.is_failure:
                self._lacking = f"{broker} refused the subscription to {topic}"
                log.error(self._lacking)
            else:
                risk = "" if grant.value else ", at QoS 0: what is sent while we are away is lost"
                log.info("Subscribed to %s at %s%s", topic, broker, risk)


def _tls_context(wanted: Subscription) -> ssl.SSLContext | None:
    if not wanted.tls:
        return None
    try:
        context = ssl.create_default_context(cafile=wanted.ca_file)
        if wanted.certificate_file:
            context.load_cert_chain(wanted.certificate_file, wanted.key_file)
    except OSError as error:
        files = filter(None, (wanted.ca_file, wanted.certificate_file, wanted.key_file))
        raise UserError(f"cannot load {', '.join(map(str, files))}: {error}") from None
    return context


def _password(wanted: Subscription) -> str | None:
    password = os.environ.get(wanted.password_variable)
    if wanted.username and password is None:
        raise UserError(f"set {wanted.password_variable} to the password of {wanted.username}")
    return password if wanted.username else None
