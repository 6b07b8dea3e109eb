"""Real workers and consoles on a set of topics of their own, and a client's view of the topics."""

import asyncio
import json
import os
import re
import secrets
import subprocess
import sys
from pathlib import Path

import httpx
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.errors import CoordinatorLoadInProgressError, GroupCoordinatorNotAvailableError
from prometheus_client.parser import text_string_to_metric_families
from running import COMMAND, eventually

from daemon.kafka.publisher import Publisher
from daemon.kafka.records import Message, Record
from daemon.kafka.topics import Topics, ensure_topics
from daemon.settings_file import load_settings

FAULTY = [sys.executable, Path(__file__).with_name("faulty_worker.py")]
HTTP = httpx.Client(timeout=60, trust_env=False, headers={"Connection": "close"})


class Process:
    def __init__(self, command, log, environment):
        self.log, self._url = log, None
        with log.open("w") as file:
            env = os.environ | {"SLOPEWATCH_TOKEN": ""} | environment
            self.process = subprocess.Popen(command, stdout=file, stderr=file, env=env)

    @property
    def url(self):
        def listening():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"Listening on (\S+),", self.log.read_text())

        self._url = self._url or eventually(listening, 300)[1]
        return self._url

    def get(self, path, **params):
        url = self.url + path
        assert self.process.poll() is None, self.log.read_text()
        return HTTP.get(url, params=params)

    def samples(self, name):
        families = text_string_to_metric_families(self.get("/metrics").text)
        return [s for family in families for s in family.samples if s.name == f"slopewatch_{name}"]

    def total(self, name):
        return sum(sample.value for sample in self.samples(name))

    @property
    def partitions(self):
        return {int(sample.labels["partition"]) for sample in self.samples("partition_lag_seconds")}

    def ready(self):
        eventually(lambda: self.get("/readyz").status_code == 200)
        return self

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Cluster:
    def __init__(self, address, folder, partitions=3, kafka=None, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.address, self.folder, self.processes = address, folder, []
        self.topics = Topics(f"test-{secrets.token_hex(4)}", partitions)
        own = {"broker": address, "prefix": self.topics.prefix, "partitions": partitions}
        self.config = folder / "settings.yaml"
        base = {"device": "cpu", "listen": "127.0.0.1:0", "kafka": own | (kafka or {})}
        self.config.write_text(json.dumps(base | settings))
        self.settings = load_settings(self.config)

    def start(self, *arguments, command=COMMAND, **environment):
        log = self.folder / f"{len(self.processes)}.log"
        self.processes.append(
            Process([*command, *arguments, "--config", self.config], log, environment)
        )
        return self.processes[-1]

    def worker(self, *options, fault=None):
        if fault:
            return self.start("run", *options, command=[*FAULTY, fault])
        return self.start("run", *options)

    def console(self):
        return self.start("console", "--data-dir", self.folder / "archive")

    def ensure_topics(self):
        asyncio.run(ensure_topics(self.settings.kafka))

    def create_topic(self, topic, partitions=None, **config):
        config = {key.replace("_", "."): str(value) for key, value in config.items()}
        count = partitions or self.topics.partitions
        new = NewTopic(self.topics.name(topic), count, 1, topic_configs=config)
        self._admin(lambda admin: admin.create_topics([new]))
        eventually(lambda: new.name in self._admin(lambda admin: admin.list_topics()))

    def produce(self, readings):
        """One to a record, each keyed and on its site's partition."""
        messages = {}
        for reading in readings:
            place = messages.setdefault(("readings", self.topics.home_of(reading["site"])), [])
            place.append(Message(reading["site"].encode(), json.dumps(reading).encode()))
        self.send(messages)

    def send(self, messages):
        async def send():
            async with Publisher(self.settings.kafka, self.topics) as publisher:
                await publisher.send_all(messages)

        asyncio.run(send())

    def records(self, topic):
        """All that is on each partition now."""
        return asyncio.run(self._read(topic, True))

    def end_offsets(self, topic):
        return asyncio.run(self._read(topic, False))

    def messages(self, topic):
        """Each once, in the order of its first delivery."""
        values = (json.loads(r.value) for some in self.records(topic).values() for r in some)
        return [*{value["id"]: value for value in values}.values()]

    def committed(self):
        try:
            found = self._admin(lambda admin: admin.list_consumer_group_offsets(self.topics.prefix))
        except (GroupCoordinatorNotAvailableError, CoordinatorLoadInProgressError):
            return {}  # A new broker makes its offsets topic only when first asked.
        return {place.partition: each.offset for place, each in found.items()}

    def await_commit(self):
        """Until the group has committed all that is now on the readings topic."""
        ends = self.end_offsets("readings")
        eventually(lambda: all(self.committed().get(n, 0) >= end for n, end in ends.items()))

    async def _read(self, topic, wants_records):
        places = [TopicPartition(self.topics.name(topic), n) for n in range(self.topics.partitions)]
        found = {place.partition: [] for place in places}
        async with AIOKafkaConsumer(
            bootstrap_servers=self.address,
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            fetch_max_wait_ms=20,
        ) as consumer:
            consumer.assign(places)
            ends = await consumer.end_offsets(places)
            if not wants_records:
                return {place.partition: end for place, end in ends.items()}
            while any([await consumer.position(place) < ends[place] for place in places]):
                for place, some in (await consumer.getmany(timeout_ms=50)).items():
                    found[place.partition] += [
                        Record(r.offset, r.timestamp / 1000, r.key, r.value, r.headers)
                        for r in some
                    ]
        return found

    def _admin(self, ask):
        async def run():
            admin = AIOKafkaAdminClient(bootstrap_servers=self.address)
            try:
                await admin.start()
                return await ask(admin)
            finally:
                await admin.close()

        return asyncio.run(run())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
