"""A script: verovio takes MEI on the standard input, and its reading comes out as JSON.

It runs in a process of its own, so that a file which crashes or hangs it costs only that file.
The arguments are its seconds, its bytes of memory, and verovio's options.
"""

import faulthandler
import json
import os
import sys
from contextlib import suppress


def main() -> None:
    seconds, memory = map(int, sys.argv[1:3])
    # Ends the process even inside verovio, and even if its parent has been killed.
    faulthandler.dump_traceback_later(10 * seconds, exit=True)
    if sys.platform != "win32":
        import resource

        most = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: seconds, resource.RLIMIT_DATA: memory}
        for kind, limit in most.items():
            with suppress(ValueError, OSError):
                resource.setrlimit(kind, (limit, limit))
    # What verovio prints must not get into the answer.
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    import verovio

    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions(json.loads(sys.argv[3]))
    reading = None
    if toolkit.loadData(sys.stdin.buffer.read().decode()):
        times = toolkit.renderToTimemap({"includeMeasures": True, "includeRests": True})
        reading = [toolkit.getMEI(), times]
    with answer:
        json.dump(reading, answer)


if __name__ == "__main__":
    main()
