"""The worker's commit order. Each step waits for the broker before the next begins.

1. Restore: after each assignment, load the furthest whole checkpoint of each partition.
2. Take a batch, skipping offsets that the state already covers.
3. Send its outputs, alerts first.
4. Send the changed snapshots, and then their seal.
5. Acknowledge the records.

Steps 4 and 5 run every `checkpoint_s`, beside later batches. A crash anywhere repeats the outputs
since the last seal, byte for byte.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext

from daemon.alerts import Alert
from daemon.kafka.group import Group
from daemon.kafka.holding import Holding, hold
from daemon.kafka.notes import with_note
from daemon.kafka.partition import Taken
from daemon.kafka.publisher import Publisher
from daemon.kafka.records import Message, Record
from daemon.kafka.state_topic import read_state
from daemon.kafka.terms import Terms
from daemon.kafka.topics import Topic, Topics
from daemon.kafka.troubles import OwnTroubles
from daemon.kafka.worker_counters import WorkerCounters
from daemon.service.ticks import TICK_S
from daemon.settings import Settings

log = logging.getLogger(__name__)

Lock = AbstractAsyncContextManager[None]


class Worker:
    def __init__(
        self,
        settings: Settings,
        topics: Topics,
        outputs: Publisher,
        state: Publisher,
        wanted_terms: Callable[[], Terms],
    ) -> None:
        """`state` has a connection of its own, so that no alert queues behind a snapshot."""
        self.settings, self.topics, self.outputs = settings, topics, outputs
        self.counters = WorkerCounters()
        self.group = Group(settings.kafka, topics, self)
        self.held: dict[int, Holding] = {}
        """Replaced whole, never changed, so that other threads may read it."""
        self.settled_at = time.time()
        """When the worker last knew which partitions were its own."""
        self._state, self._wanted_terms = state, wanted_terms
        self._taking, self._saving = asyncio.Lock(), asyncio.Lock()
        self._troubles = OwnTroubles()
        self._is_draining = False

    async def restore(self, partitions: set[int]) -> dict[int, int]:
        """Step 1."""
        async with self._saving, self._taking:
            terms, held = self._wanted_terms(), {}
            async for number, found in read_state(self.settings.kafka, self.topics, partitions):
                held[number] = hold(number, found, self.topics, self.settings, terms, time.time())
                self.settled_at = time.time()
            # The first terms are in no record, so they are sealed before they shape an output.
            await asyncio.gather(*(self._seal(h, nullcontext()) for h in held.values() if h.is_new))
            self.held = held
        log.info("Serving partitions %s", ", ".join(map(str, held)))
        return {number: each.partition.next_offset for number, each in held.items()}

    async def take(self, records: dict[int, list[Record]]) -> None:
        """Steps 2 and 3."""
        async with self._taking:
            if self._is_draining:
                return
            with self.counters.intake_seconds.time():
                held = {number: self.held[number] for number in records if number in self.held}
                taken = {n: each.partition.take(records[n]) for n, each in held.items()}
                await self._send_outputs(taken)
            for number, each in held.items():
                each.timekeeper.took(taken[number], records[number][-1].time, time.time())
                self.counters.count_taken(taken[number])

    async def checkpoint(self) -> None:
        """Steps 4 and 5."""
        async with self._saving:
            await self._save(self.held, self._taking)

    async def release(self) -> None:
        """Leave a checkpoint, so that the next owner repeats nothing."""
        async with self._saving, self._taking:
            held, self.held = self.held, {}
            await self._save(held, nullcontext())

    def stop_taking(self) -> None:
        self._is_draining = True

    async def raise_alerts(self, alerts: list[Alert]) -> None:
        self._troubles.note(alerts)
        await self.outputs.send_alerts(alerts)
        self.counters.count_alerts(alerts)

    async def keep_telling_troubles(self) -> None:
        while True:
            await asyncio.sleep(self.settings.kafka.stalled_s / 4)
            await self.outputs.send("journal", 0, self._troubles.messages(time.time()))

    async def keep_checkpointing(self) -> None:
        while True:
            await asyncio.sleep(self.settings.kafka.checkpoint_s)
            await self.checkpoint()

    async def keep_time(self) -> None:
        while True:
            await asyncio.sleep(TICK_S)
            if self.held or self.group.assigned == set():
                self.settled_at = time.time()
            async with self._taking:
                # Another partition's backlog may hold readings that are yet to be forwarded.
                may_tick = all(each.timekeeper.has_caught_up for each in self.held.values())
                await asyncio.gather(*(self._write_note(h, may_tick) for h in self.held.values()))

    async def _write_note(self, holding: Holding, may_tick: bool) -> None:
        number, timekeeper = holding.partition.number, holding.timekeeper
        if note := timekeeper.next_note(self._wanted_terms(), may_tick, time.time()):
            timekeeper.wrote(await self.outputs.send("readings", number, [with_note(note, number)]))

    async def _send_outputs(self, taken: dict[int, Taken]) -> None:
        await self.raise_alerts([alert for each in taken.values() for alert in each.alerts])
        messages: dict[tuple[Topic, int], list[Message]] = {}
        for number, each in taken.items():
            messages["cleaned", number], messages["rejected", number] = each.cleaned, each.rejected
            messages["journal", number] = each.journal
            for home, forwards in each.forwards.items():
                messages.setdefault(("readings", home), []).extend(forwards)
        await self.outputs.send_all(messages)

    async def _save(self, held: dict[int, Holding], taking: Lock) -> None:
        """One partition at a time, since a snapshot is a second copy of its state."""
        if held:
            with self.counters.checkpoint_seconds.time():
                reached = {number: await self._seal(each, taking) for number, each in held.items()}
            await self.group.acknowledge(reached)

    async def _seal(self, holding: Holding, taking: Lock) -> int:
        """Return the offset that the checkpoint reaches."""
        partition = holding.partition
        async with taking:
            snapshots, reached = holding.snapshots(time.time()), partition.next_offset
        for stage in await asyncio.to_thread(holding.checkpoints.next, snapshots, reached):
            await self._state.send_all({("state", partition.number): stage})
        return reached
