"""Stopping cleanly on Ctrl-C or SIGTERM."""

import asyncio
import signal


def stop_on_signals() -> asyncio.Event:
    """Through `signal.signal`, since the event loop's own handlers do not exist on Windows."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stop.set))
    return stop
