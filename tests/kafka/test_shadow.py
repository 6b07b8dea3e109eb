"""A shadow bundle on Kafka: it changes no output, and its trial outlasts a change of worker."""

import pytest
from kafka.cluster import Cluster
from kafka.test_partition import ONE, USUAL, live, log_of, restored
from kafka.undisturbed import new_partition, outputs_of
from rig import creep, messages
from running import eventually

from daemon.forecasting.models import Models
from daemon.times import iso
from model_registry.bundle import starter
from model_registry.manifest import DataSpan
from model_registry.store import Registry

ROWS = messages(creep(130))


def with_shadow(folder):
    registry, data = Registry(folder), DataSpan("readings", iso(0.0), iso(1.0), 1, 1)
    registry.begin_trial(registry.publish(starter().amended(data=data)))
    return registry


def test_a_shadow_changes_no_output_and_its_scores_are_in_the_checkpoint(tmp_path):
    models, log = Models(with_shadow(tmp_path).path, "cpu"), log_of(live(ROWS))
    models.follow_registry(0)
    partition = new_partition(ONE, 0, USUAL)
    first = outputs_of(partition, log[:50], models=models)
    partition = restored(partition)
    second = outputs_of(partition, log, models=models)
    alone = outputs_of(new_partition(ONE, 0, USUAL), log)
    assert first["forecasts"] + second["forecasts"] == alone["forecasts"]
    trial = partition.forecasts.state["outlook"]["record"]["trial"][0]
    assert (trial["contest"], trial["origins"]) == (models.contest, len(alone["forecasts"]) - 1)


@pytest.mark.services
def test_a_worker_leaves_its_tally_and_ends_the_trial(broker, tmp_path):
    registry = with_shadow(tmp_path / "registry")
    with Cluster(broker, tmp_path, registry=str(registry.path)) as cluster:
        first = cluster.worker().ready()
        cluster.produce(ROWS)
        eventually(lambda: len(cluster.messages("forecasts")) >= len(ROWS) - 1)
        first.stop()
        cluster.worker()
        eventually(lambda: any(a["rule"] == "trial_ended" for a in cluster.messages("alerts")))
    assert sum(tally.stations for tally in registry.tallies()) == 1
    assert (registry.live_version(), registry.shadow_version()) == (None, None)
