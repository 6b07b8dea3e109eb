"""The topics: their names, which partition a site lives on, and creating or checking them."""

import asyncio
import logging
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, get_args

from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import NoError, TopicAlreadyExistsError, for_code
from aiokafka.partitioner import murmur2

from daemon.kafka.connection import client_options
from daemon.kafka.settings import KafkaSettings
from stream_ops.errors import UserError
from stream_ops.units import DAY, HOUR

log = logging.getLogger(__name__)

Topic = Literal["readings", "cleaned", "forecasts", "alerts", "rejected", "journal", "state"]
TOPICS: tuple[Topic, ...] = get_args(Topic)
USUAL_PARTITIONS = 6
USUAL_REPLICAS = 3


@dataclass(frozen=True)
class Topics:
    prefix: str
    partitions: int

    def name(self, topic: Topic) -> str:
        return f"{self.prefix}.{topic}"

    def home_of(self, site: str | None) -> int:
        """The partition that Java's partitioner would choose; with no site, the first."""
        return 0 if site is None else _hash(site) % self.partitions


@lru_cache(maxsize=2**18)
def _hash(site: str) -> int:
    return int(murmur2(site.encode())) & 0x7FFFFFFF


async def ensure_topics(kafka: KafkaSettings, needed: tuple[Topic, ...] = TOPICS) -> Topics:
    """Create those that are missing. Raises UserError for one that would lose or split state."""
    admin = AIOKafkaAdminClient(**client_options(kafka), request_timeout_ms=15_000)
    try:
        await admin.start()
        counts = await _partition_counts(admin)
        readings = f"{kafka.prefix}.readings"
        topics = Topics(kafka.prefix, kafka.partitions or counts.get(readings, USUAL_PARTITIONS))
        for topic in needed:
            if topics.name(topic) not in counts:
                counts = await _create(admin, kafka, topics, topic)
            name = topics.name(topic)
            if counts[name] != topics.partitions:
                raise UserError(
                    f"topic {name} has {counts[name]} partitions, but "
                    f"{'kafka.partitions is' if kafka.partitions else f'{readings} has'} "
                    f"{topics.partitions}; a site must be on the same partition of every topic"
                )
            _check(name, _config(topic, kafka), await _config_at_broker(admin, name))
    finally:
        await admin.close()
    return topics


def _config(topic: Topic, kafka: KafkaSettings) -> dict[str, str]:
    if topic == "state":
        # A takeover reads all that is not yet compacted, so segments are small and cleaned early.
        return {
            "cleanup.policy": "compact",
            "segment.bytes": str(16 * 2**20),
            "segment.ms": _ms(HOUR),
            "min.cleanable.dirty.ratio": "0.3",
            "delete.retention.ms": _ms(HOUR),
        }
    config = {"cleanup.policy": "delete", "retention.ms": _ms(kafka.retention_days * DAY)}
    return config | ({"message.timestamp.type": "LogAppendTime"} if topic == "readings" else {})


def _ms(seconds: float) -> str:
    return str(round(seconds * 1000))


def _check(name: str, wanted: dict[str, str], found: dict[str, str]) -> None:
    if found["cleanup.policy"] != wanted["cleanup.policy"]:
        lost = "state" if wanted["cleanup.policy"] == "compact" else "messages"
        raise UserError(
            f"topic {name} has cleanup.policy={found['cleanup.policy']}, under which the broker "
            f"would discard {lost}; set it to {wanted['cleanup.policy']}"
        )
    stamp = "message.timestamp.type"
    if stamp in wanted and found[stamp] != wanted[stamp]:
        log.warning(
            "Topic %s has %s=%s, so silence is timed by the producers' clocks. Set it to %s.",
            *(name, stamp, found[stamp], wanted[stamp]),
        )


async def _partition_counts(admin: AIOKafkaAdminClient) -> dict[str, int]:
    # Asking for a topic by name would create it, wrongly, on a broker that creates on demand.
    described = await admin.describe_topics()
    return {each["topic"]: len(each["partitions"]) for each in described if each["partitions"]}


async def _create(
    admin: AIOKafkaAdminClient, kafka: KafkaSettings, topics: Topics, topic: Topic
) -> dict[str, int]:
    name, brokers = topics.name(topic), (await admin.describe_cluster())["brokers"]
    replicas = kafka.replicas or min(USUAL_REPLICAS, len(brokers))
    config = _config(topic, kafka)
    if replicas >= USUAL_REPLICAS:
        # By default, "all replicas have it" may mean only the leader, whose loss would lose it.
        config["min.insync.replicas"] = "2"
    new = NewTopic(name, topics.partitions, replicas, topic_configs=config)
    _, code, *details = (await admin.create_topics([new])).topic_errors[0]
    if for_code(code) not in (NoError, TopicAlreadyExistsError):
        raise UserError(f"cannot create topic {name}: {for_code(code)(*details)}")
    for _ in range(150):
        if name in (counts := await _partition_counts(admin)):
            return counts
        await asyncio.sleep(0.1)
    raise UserError(f"topic {name} was created, but Kafka at {kafka.broker} does not list it")


async def _config_at_broker(admin: AIOKafkaAdminClient, name: str) -> dict[str, str]:
    (answer,) = await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
    code, detail, _, _, entries = answer.resources[0]
    if code:
        raise UserError(f"cannot read the settings of topic {name}: {for_code(code)(detail)}")
    return {entry[0]: entry[1] for entry in entries}
