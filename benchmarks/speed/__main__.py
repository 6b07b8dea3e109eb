import argparse
import importlib
import os
import secrets
import sys
import time
import traceback

from benchmarks import speed
from benchmarks.kafka_rig import scratch
from benchmarks.speed.rig import HEADER, Run

PARTS = {
    "start": "start_up",
    "replay": "replay",
    "http": "service",
    "mqtt": "mqtt",
    "folder": "folder",
    "kafka": "kafka_throughput",
    "kafka-latency": "kafka_latency",
    "page": "page",
    "report": "report",
    "train": "train",
    "tft": "tft",
    "evaluate": "evaluate",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.speed",
        description=speed.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="else a new one")
    parser.add_argument("--scale", type=float, default=1, help="of all sizes; 0.1 is a quick trial")
    parser.add_argument("--quix", metavar="PYTHON", help="with quixstreams, as one more Kafka peer")
    options, began, failed = parser.parse_args(), time.monotonic(), []
    if unknown := {*options.parts} - PARTS.keys():
        parser.error(f"there is no part {min(unknown)}; there are {', '.join(PARTS)}")
    print(HEADER, flush=True)
    with scratch() as folder:
        run = Run(folder, options.seed, options.scale, options.quix)
        run.warm_up()
        for part in options.parts or PARTS:
            try:
                for row in importlib.import_module(f"benchmarks.speed.{PARTS[part]}").rows(run):
                    print(row, flush=True)
            except Exception:
                traceback.print_exc()
                failed.append(part)
    print(
        f"\nSeed {options.seed}, {os.cpu_count()} cores, {time.monotonic() - began:.0f} s in all. "
        f"Load average {os.getloadavg()[1]:.1f}."
    )
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


main()
