"""The peers of kafka_throughput.py: `kafka_peers.py faust|quix BROKER PREFIX PARTITIONS DIR`.

Each does no more than keep a window of values for each station, as its own docs show, and write
one message for each that it reads.
"""

import sys

WINDOW = 200
peer, broker, prefix, partitions, folder = sys.argv[1:]


def summary(reading, window):
    return {"station": reading["station"], "time": reading["time"], "moved": window[-1] - window[0]}


def run_faust():
    import faust

    app = faust.App(
        prefix,
        broker=f"kafka://{broker}",
        topic_partitions=int(partitions),
        topic_replication_factor=1,
        datadir=folder,
        web_enabled=False,
    )
    windows = app.Table("windows", default=list)
    out = app.topic(f"{prefix}.forecasts")

    @app.agent(app.topic(f"{prefix}.readings"), name="keep")
    async def keep(readings):
        async for reading in readings:
            key = f"{reading['site']}/{reading['station']}"
            window = windows[key] = [*windows[key][1 - WINDOW :], reading["displacement_mm"]]
            await out.send(key=reading["site"], value=summary(reading, window))

    sys.argv[1:] = ["worker", "--without-web"]
    app.main()


def run_quix():
    from quixstreams import Application

    def keep(reading, state):
        window = [*state.get(reading["station"], [])[1 - WINDOW :], reading["displacement_mm"]]
        state.set(reading["station"], window)
        return summary(reading, window)

    app = Application(broker, consumer_group=prefix, auto_offset_reset="earliest", state_dir=folder)
    readings = app.dataframe(app.topic(f"{prefix}.readings"))
    readings.apply(keep, stateful=True).to_topic(app.topic(f"{prefix}.forecasts"))
    app.run()


{"faust": run_faust, "quix": run_quix}[peer]()
