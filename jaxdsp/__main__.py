"""Runs the command line as `python -m jaxdsp`."""

from jaxdsp._cli.main import main

if __name__ == "__main__":
    main(prog_name="jaxdsp")
