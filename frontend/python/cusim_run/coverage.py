"""What --device-coverage needs of Python. Each Python imports it, so its own imports wait."""

import os


def is_on() -> bool:
    return "--device-coverage" in os.environ.get("CUSIM_OPTIONS", "")


def cache_folder(stack: str) -> str:
    """For a stack's compiled kernels. Those with counters are kept apart from those without."""
    from cusim_run import library

    return library.cache_folder(f"{stack}-counted" if is_on() else stack)


def watch_sudden_exit() -> None:
    """A child of multiprocessing leaves by os._exit, which libcusim would not hear of."""
    from cusim_run import library

    leave = os._exit

    def finish_and_leave(status: int) -> None:
        if library.is_loaded():
            library.load().cusimFinishCoverage()
        leave(status)

    vars(os)["_exit"] = finish_and_leave
