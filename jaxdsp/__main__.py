"""Runs the command line as `python -m jaxdsp`."""

from jaxdsp._cli.main import run

if __name__ == "__main__":
    run()
