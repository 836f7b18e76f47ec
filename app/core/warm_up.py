"""Compiles every kernel, or loads it from the cache, by using a small machine."""

import numpy as np
from threadpoolctl import threadpool_limits

from app.core.config import Config
from app.core.machine import Machine
from app.core.samples import Sample


def warm_up() -> None:
    """Also holds BLAS to one thread a job: jobs run side by side, and beside the event loop."""
    threadpool_limits(1)
    machine, rng = Machine(Config(trees=4, memory_rows=128)), np.random.default_rng(0)
    for task, count in (("a", 32), ("b", 32), ("a", 128)):
        samples: list[Sample] = [
            {"task": task, "features": {"x": x, "id": i}, "label": x > 0}
            for i, x in enumerate(rng.normal(size=count).tolist())
        ]
        machine.observe(samples)
    machine.predict([{"task": "a", "features": {"x": 0.0}}])
    capture = machine.capture()
    Machine.restore((name, capture.take(name)) for name in capture.versions).forget("a")
