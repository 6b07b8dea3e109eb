"""A partition run in this process, with no broker, no checkpoint and no fault."""

from functools import cache

from daemon.forecasting.models import Models
from daemon.kafka.partition import Partition
from daemon.kafka.terms import Terms, pack_settings
from daemon.roster import Roster

OUTPUT_TOPICS = ("alerts", "cleaned", "forecasts", "rejected", "journal")


@cache
def starter():
    return Models(None, "cpu")


def terms_of(settings):
    return Terms(pack_settings(settings), starter().live.bundle.version)


def new_partition(topics, number, settings):
    partition = Partition(topics, number, terms_of(settings), Roster(settings))
    partition.register_sites()
    return partition


def outputs_of(partition, records, forecast=True, models=None):
    """The bytes that would be sent, by topic."""
    taken, queue = partition.take(records), partition.forecasts
    alerts, forecasts = taken.alerts, []
    while forecast and queue.pending:
        job = queue.next_job()
        messages, outlooks = queue.forecast(job, models or starter())
        partition.changed_sites.update(queue.settle(job))
        alerts, forecasts = alerts + outlooks, forecasts + messages
    others = {"cleaned": taken.cleaned, "forecasts": forecasts, "rejected": taken.rejected}
    others["journal"] = taken.journal
    return {"alerts": [alert.model_dump_json().encode() for alert in alerts]} | {
        topic: [message.value for message in messages] for topic, messages in others.items()
    }
