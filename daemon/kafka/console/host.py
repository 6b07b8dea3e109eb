"""The console as the duty desk sees it: entries go to the workers, whose progress is watched."""

import asyncio
import time
from collections.abc import Callable, Iterator

from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError
from fastapi import HTTPException
from pydantic_core import to_json

from daemon.alerts import daemon_alert
from daemon.duty.desk import FAILING
from daemon.kafka.connection import client_options
from daemon.kafka.console.filing import Filing
from daemon.kafka.notes import Operated, with_note
from daemon.kafka.publisher import Publisher
from daemon.kafka.topics import Topics
from daemon.service.housekeeping import DISK_LOW
from daemon.service.status import StationStatus
from daemon.settings import Settings

ASK_S = 5.0
SUBMIT_S = 20.0
NOT_EVALUATING = "not_evaluating"


class ConsoleHost:
    def __init__(
        self,
        settings: Settings,
        filing: Filing,
        topics: Topics,
        publisher: Publisher,
        own_problem: Callable[[], str | None],
    ) -> None:
        self.settings, self.database, self.roster = settings, filing.database, filing.roster
        self.report, self.clock = filing.report, time.time
        self._filing, self._topics, self._publisher = filing, topics, publisher
        self._own_problem, self._loop = own_problem, asyncio.get_running_loop()
        self._offsets: dict[int, int] = {}
        self._moved_at: dict[int, float] = {}
        self._began = time.time()

    @property
    def alert_commits(self) -> int:
        return self._filing.alert_commits

    def statuses(self, limit: int) -> Iterator[StationStatus]:
        return self._filing.board.statuses(time.time())

    def status_of(self, station: int) -> StationStatus:
        return self._filing.board.status_of(station, time.time())

    def switch(self, settings: Settings) -> None:
        self.settings = settings

    def problem(self) -> str | None:
        waits = "it is not yet known that workers are running"
        is_known = len(self._moved_at) == self._topics.partitions
        return self._stall() or (None if is_known else waits)

    def raises(self, rule: str) -> bool:
        return rule in (NOT_EVALUATING, FAILING, DISK_LOW)

    def submit(self, message: dict[str, object]) -> None:
        site = str(message["site"])
        home = self._topics.home_of(site)
        record = with_note(Operated(), home, site.encode(), to_json(message))
        sending = self._publisher.send("readings", home, [record])
        try:
            asyncio.run_coroutine_threadsafe(sending, self._loop).result(SUBMIT_S)
        except (KafkaError, TimeoutError):
            detail = "Kafka did not take the entry in time; look at /entries before making it again"
            raise HTTPException(503, detail) from None

    async def keep_watching_workers(self) -> None:
        """Even a quiet partition has a pulse, so its committed offset moves while it is served."""
        kafka, told = self.settings.kafka, None
        admin = AIOKafkaAdminClient(**client_options(kafka), request_timeout_ms=10_000)
        await admin.start()
        try:
            while True:
                await self._ask(admin)
                if bool(stall := self._stall()) != bool(told):
                    reason = (
                        f"Readings are not being evaluated: {stall}."
                        if stall
                        else "Evaluating again."
                    )
                    alert = daemon_alert(NOT_EVALUATING, reason, time.time(), active=bool(stall))
                    await asyncio.to_thread(self.report, [alert])
                    told = stall
                if not self.problem():
                    await asyncio.to_thread(self._follow_troubles)
                await asyncio.sleep(min(ASK_S, kafka.stalled_s / 4))
        finally:
            await admin.close()

    def _follow_troubles(self) -> None:
        with self.database.reading() as db:
            alerts = [*self._filing.troubles.corrections(db, self.raises, time.time())]
        if alerts:
            self.report(alerts)

    async def _ask(self, admin: AIOKafkaAdminClient) -> None:
        try:
            committed = await admin.list_consumer_group_offsets(self.settings.kafka.prefix)
        except KafkaError:
            return  # It shows as offsets that stand still.
        for place, each in committed.items():
            if self._offsets.setdefault(place.partition, each.offset) != each.offset:
                self._offsets[place.partition] = each.offset
                self._moved_at[place.partition] = time.time()

    def _stall(self) -> str | None:
        kafka, now = self.settings.kafka, time.time()
        idle = [
            str(number)
            for number in range(self._topics.partitions)
            if now - self._moved_at.get(number, self._began) > kafka.stalled_s + kafka.checkpoint_s
        ]
        unserved = f"no worker serves partition {', '.join(idle)}" if idle else None
        return self._own_problem() or unserved
