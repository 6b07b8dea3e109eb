"""`slopewatch run`"""

from functools import partial

from daemon.commands.options import Config, Horizon, Registry, Sites, Step
from daemon.commands.serving import Broker, DataDir, Listen, log_to_stderr, settings_with_broker


def run(
    config: Config = None,
    sites: Sites = None,
    data_dir: DataDir = None,
    listen: Listen = None,
    broker: Broker = None,
    registry: Registry = None,
    step: Step = None,
    horizon: Horizon = None,
) -> None:
    """Run the daemon: readings in; alerts, forecasts and metrics out.

    It is embedded, and takes readings by HTTP, unless a broker is named. Then it is one worker of
    a Kafka consumer group.
    """
    load = partial(
        settings_with_broker,
        config,
        broker,
        sites_file=sites,
        data_dir=data_dir,
        listen=listen,
        registry=registry,
        step=step,
        horizon=horizon,
    )
    settings = load()
    log_to_stderr()
    if settings.kafka.broker is None:
        from daemon.service.server import serve

        serve(settings, load)
    else:
        from daemon.kafka.run_worker import run_worker

        run_worker(settings, load)
