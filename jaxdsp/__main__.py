"""The command line's entry point, which also runs as `python -m jaxdsp`."""

import gc

from jaxdsp._core.interrupts import watch_for_interrupts


def run() -> None:
    """Runs the command in `sys.argv`."""
    watch_for_interrupts()
    from jaxdsp._cli.main import main

    # The collector would otherwise walk all of JAX's objects, on the way out too.
    gc.freeze()
    main(prog_name="jaxdsp")


if __name__ == "__main__":
    run()
