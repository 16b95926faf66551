"""The process that talks to MLflow. `process` starts it."""

import gc
import json
import os
import sys
from pathlib import Path

from islands.garbage import OBJECTS_BETWEEN_COLLECTIONS
from islands.tracking.driver import Driver
from islands.tracking.process import Job

_NICENESS = 5  # any lower a priority, and busy cores would leave no time for live curves


def main() -> None:
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)  # MLflow makes several objects for each point of a curve
    job = Job(**json.loads(sys.stdin.readline()))
    driver = Driver()
    if job.task == "follow":
        os.nice(_NICENESS)

    # These take seconds, during which the driver must be heard.
    try:
        from islands.tracking import server, tasks
        from islands.tracking.store import Store
    except ImportError as error:  # nobody reads this process's traceback
        driver.leave(f"its installation is broken: {error}")

    store = Store(Path(job.out), job.uri, driver.expecting, driver.say)
    task = {"follow": tasks.follow, "sync": tasks.sync, "report": tasks.report, "serve": server.serve}[job.task]
    try:
        driver.leave(task(job, store, driver))
    except Exception as error:
        driver.leave(store.explain(error))


if __name__ == "__main__":
    main()
