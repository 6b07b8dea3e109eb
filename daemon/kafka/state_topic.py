"""Reading what the state topic holds for some partitions."""

from collections.abc import AsyncIterator, Iterable
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, TopicPartition

from daemon.kafka.connection import client_options
from daemon.kafka.settings import KafkaSettings
from daemon.kafka.topics import Topics


class Found(NamedTuple):
    records: dict[bytes, bytes]
    """The last value of each key, as compaction would leave it."""
    first_input: int
    end_of_input: int


async def read_state(
    kafka: KafkaSettings, topics: Topics, numbers: Iterable[int]
) -> AsyncIterator[tuple[int, Found]]:
    """One partition at a time, so that only one's records are ever in memory."""
    inputs = [TopicPartition(topics.name("readings"), number) for number in sorted(numbers)]
    states = [TopicPartition(topics.name("state"), each.partition) for each in inputs]
    async with AIOKafkaConsumer(
        **client_options(kafka),
        auto_offset_reset="earliest",
        fetch_max_wait_ms=20,
        max_partition_fetch_bytes=8 * 2**20,
    ) as consumer:
        consumer.assign(states)
        consumer.pause(*states)
        ends = await consumer.end_offsets(states)
        firsts = await consumer.beginning_offsets(inputs)
        for state, readings in zip(states, inputs, strict=True):
            latest: dict[bytes, bytes] = {}
            consumer.resume(state)
            while await consumer.position(state) < ends[state]:
                for record in (await consumer.getmany(state, timeout_ms=100)).get(state, ()):
                    if record.value is None:
                        latest.pop(record.key, None)
                    else:
                        latest[record.key] = record.value
            consumer.pause(state)
            # Asked last, or a checkpoint sealed meanwhile could lie past it.
            end_of_input = (await consumer.end_offsets([readings]))[readings]
            yield state.partition, Found(latest, firsts[readings], end_of_input)
