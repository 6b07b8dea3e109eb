"""The folders and subscriptions in Kafka mode, where they feed the readings topic.

Only the worker that holds partition 0 runs them. So all workers can share one settings file, and
when that worker dies another takes over its MQTT session.
"""

import asyncio
import time
from collections.abc import Callable

from aiokafka.errors import KafkaError
from pydantic_core import to_json

from daemon.kafka.inbox import LARGEST_MESSAGE
from daemon.kafka.outputs import rejected_message
from daemon.kafka.publisher import Publisher
from daemon.kafka.records import Message, as_arrays
from daemon.kafka.topics import Topic, Topics
from daemon.messages import MOST_MESSAGES, Rejection, Unreadable, site_of
from daemon.settings import Settings
from daemon.sources.feeds import Feeds
from daemon.sources.health import Report

POLL_S = 0.5


class KafkaFeeds:
    def __init__(
        self,
        settings: Settings,
        topics: Topics,
        publisher: Publisher,
        report: Report,
    ) -> None:
        self._topics, self._publisher = topics, publisher
        self._loop, self._feeds = asyncio.get_running_loop(), Feeds(settings, self._store, report)

    async def run_while(self, is_ours: Callable[[], bool]) -> None:
        while True:
            while not is_ours():
                await asyncio.sleep(POLL_S)
            self._feeds.start()
            while is_ours():
                await asyncio.sleep(POLL_S)
            await asyncio.to_thread(self._feeds.stop)
            self._feeds.health.hand_over()

    def _store(self, source: str, messages: list[tuple[int, object]]) -> None:
        sending = self._publisher.send_all(self._records(source, messages))
        try:
            asyncio.run_coroutine_threadsafe(sending, self._loop).result()
        except KafkaError as error:
            raise OSError(f"Kafka did not take the readings: {error}") from None

    def _records(
        self, source: str, messages: list[tuple[int, object]]
    ) -> dict[tuple[Topic, int], list[Message]]:
        by_site: dict[str | None, list[bytes]] = {}
        refused, now = list[Message](), time.time()
        for line, message in messages:
            if not isinstance(message, Unreadable):
                if len(text := to_json(message)) <= LARGEST_MESSAGE:
                    by_site.setdefault(site_of(message), []).append(text)
                    continue
                message = Unreadable(f"longer than {LARGEST_MESSAGE} bytes", text.decode())
            # Its id is made from the source, line and time, and a line may hold many messages.
            received = now + len(refused) / 1000
            refused.append(rejected_message(Rejection(source, line, *message), None, received))

        records: dict[tuple[Topic, int], list[Message]] = {("rejected", 0): refused}
        for site, texts in by_site.items():
            records.setdefault(("readings", self._topics.home_of(site)), []).extend(
                Message(site.encode() if site else None, value)
                for start in range(0, len(texts), MOST_MESSAGES)
                for value in as_arrays(texts[start : start + MOST_MESSAGES])
            )
        return records
