"""Sphinx's settings. `make docs` gathers the pages under their paths in the checkout."""

import re

from sphinx.application import Sphinx
from sphinx.util import logging

from jaxdsp._signal.scipy_names import SCIPY_NAMES
from tools.public import members

project = html_title = "jaxdsp"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
html_theme = "furo"
html_show_copyright = html_copy_source = False
templates_path = exclude_patterns = ["docs/templates"]

myst_heading_anchors = 3
myst_enable_extensions = ["dollarmath"]
nb_execution_mode = "off"  # The notebooks hold their outputs, and the tests run them.

default_role = "literal"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autosummary_ignore_module_all = False
autosummary_imported_members = True
autosummary_context = {"borrowed": {"jaxdsp.signal": SCIPY_NAMES}}
napoleon_use_ivar = True


def _add_contents(_: Sphinx, page: str, source: list[str]) -> None:
    """The sidebar has the pages of the README's table in order, and then the notebooks."""
    if page != "index":
        return
    manual = re.findall(r"^\| \[.*?\]\((.*?)\.md\)", source[0], re.MULTILINE)
    for caption, pages in (("Manual", manual), ("Notebooks", ["notebooks/*"])):
        lines = "```{toctree}", ":hidden:", ":glob:", f":caption: {caption}", *pages, "```"
        source[0] += "\n" + "\n".join(lines) + "\n"


def _check_reference(app: Sphinx, _: Exception | None) -> None:
    """`host` repeats other functions, and scipy describes what is borrowed from it."""
    described = app.env.domains.python_domain.objects
    for name, member in members():
        if member and not name.startswith("host.") and f"jaxdsp.{name}" not in described:
            logging.getLogger(__name__).warning("%s is missing from the reference", name)


def setup(app: Sphinx) -> None:
    """Sphinx calls this."""
    app.connect("source-read", _add_contents)
    app.connect("build-finished", _check_reference)
