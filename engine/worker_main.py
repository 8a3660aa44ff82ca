"""Where a worker's process starts. It gives the worker what the jobs package must not know: the tasks."""

import sys

from macau_explorer.engine.fitting.fit import warm_up
from macau_explorer.engine.jobs import worker
from macau_explorer.engine.tasks import parse_task

if __name__ == "__main__":
    worker.serve(sys.argv[1], parse=parse_task, warm_up=warm_up)
