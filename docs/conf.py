"""Sphinx's settings. `make docs` gathers the pages under their paths in the checkout."""

import re

from sphinx.application import Sphinx
from sphinx.util import logging

from jaxdsp._signal.scipy_names import SCIPY_NAMES
from tools.public import members

project = html_title = "jaxdsp"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
extensions += ["docs.gallery"]
html_theme = "furo"
html_static_path, html_css_files = ["docs/static"], ["site.css"]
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


def _open_on_the_gallery(app: Sphinx, page: str, source: list[str]) -> None:
    """The gallery is the site's index, so links to and from it move, and it has the sidebar."""
    if page != "index":
        source[0] = re.sub(r"\]\((docs/)?gallery\.md\)", "](/index.md)", source[0])
        return
    source[0] = re.sub(r"\]\((?=[\w./-]+\.md)", "](docs/", source[0])
    # The sidebar has the groups of the README's table of pages.
    table = (app.srcdir / "README.md").read_text().partition("\n## Manual")[2]
    groups = {"": ["Overview <README>"]}
    for caption, rows in re.findall(r"(?m)^\| \*\*(.*?)\*\*.*\n((?:\| \[.*\n)+)", table):
        pages = re.findall(r"(?m)^\| \[.*?\]\((.*?)\.md\)", rows)
        groups[caption] = [page for page in pages if page != "docs/gallery"]
    for caption, pages in (groups | {"Notebooks": ["notebooks/*"]}).items():
        options = [":hidden:", ":glob:", *[f":caption: {caption}"] * bool(caption)]
        source[0] += "\n".join(["", "```{toctree}", *options, *pages, "```", ""])


def _check_reference(app: Sphinx, _: Exception | None) -> None:
    """`host` repeats other functions, and scipy describes what is borrowed from it."""
    described = app.env.domains.python_domain.objects
    for name, member in members():
        if member and not name.startswith("host.") and f"jaxdsp.{name}" not in described:
            logging.getLogger(__name__).warning("%s is missing from the reference", name)


def setup(app: Sphinx) -> None:
    """Sphinx calls this."""
    app.connect("source-read", _open_on_the_gallery)
    app.connect("build-finished", _check_reference)
