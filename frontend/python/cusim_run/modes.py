"""What --device-coverage and --debugger change. Each Python imports it, so its own imports wait."""

import os


def has_coverage() -> bool:
    return "--device-coverage" in os.environ.get("CUSIM_OPTIONS", "")


def has_debugger() -> bool:
    return "--debugger" in os.environ.get("CUSIM_OPTIONS", "")


def cache_folder(stack: str) -> str:
    """For a stack's compiled kernels. Those with counters or variables are kept apart."""
    from cusim_run import library

    return library.cache_folder(stack + "-counted" * has_coverage() + "-debugged" * has_debugger())


def watch_sudden_exit() -> None:
    """A child of multiprocessing leaves by os._exit, which libcusim would not hear of."""
    from cusim_run import library

    leave = os._exit

    def finish_and_leave(status: int) -> None:
        if library.is_loaded():
            library.load().cusimFinishCoverage()
        leave(status)

    vars(os)["_exit"] = finish_and_leave
