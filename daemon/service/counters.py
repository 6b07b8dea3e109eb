"""Prometheus counters of the pipeline's work."""

import logging

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector

from daemon.alerts import Alert
from daemon.messages import Batch
from stream_ops.compiled import Array
from stream_ops.rows import is_displacement
from stream_ops.vocabulary import FLAGS

log = logging.getLogger(__name__)


class Counters:
    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        self.accepted = self.counter("messages", "Messages accepted.")
        self.rejected = self.counter("rejected", "Messages set aside, in whole or in part.")
        self.readings = self.counter("readings", "Displacement readings, by flag.", "flag")
        self.alerts = self.counter("alerts", "Alert events.", "kind", "historical")
        self.forecasts = self.counter("forecasts", "Forecast origins issued.")
        self.intake_seconds = Histogram(
            "slopewatch_intake_seconds",
            "From taking a request or batch to its outputs being stored.",
            registry=registry,
        )

    def counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, namespace="slopewatch", registry=self.registry)

    def count_alerts(self, alerts: list[Alert]) -> None:
        """Live ones are logged too."""
        for alert in alerts:
            self.alerts.labels(alert.kind, str(alert.historical).lower()).inc()
            if not alert.historical:
                place = "/".join(filter(None, (alert.site, alert.station))) or "daemon"
                log.info("%s %s, %s: %s", alert.kind, alert.level, place, " ".join(alert.reasons))

    def count_batch(self, batch: Batch, judged: Array) -> None:
        self.accepted.inc(batch.accepted)
        self.rejected.inc(len(batch.rejected))
        counts = np.bincount(judged["flag"][is_displacement(batch.rows)])
        for flag in np.flatnonzero(counts):
            self.readings.labels(FLAGS[flag]).inc(int(counts[flag]))
