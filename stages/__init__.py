"""One module per DVC stage, run as `python -m stages.NAME KEY...` from the workspace's root."""

import gc
import sys
from collections.abc import Callable

from fer.runtime.errors import end_quietly_on_interrupt, plain_errors

end_quietly_on_interrupt()
with plain_errors():  # OpenCV loads here first, and on a bare server it lacks libGL
    from fer.workspace.params import Params


def run_stage(stage: Callable[..., None]) -> None:
    gc.freeze()  # what has been imported is no garbage; searching torch for some takes a second
    with plain_errors():
        stage(Params.load(), *sys.argv[1:])
