"""Builds the manual: sphinx-build -W docs build/site"""

import click
from docutils import nodes
from sphinx.util.docutils import SphinxDirective

from gainwood import __version__
from gainwood.cli import app
from gainwood.errors import command_wording

project, release = "Gainwood", __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
html_theme = "furo"
default_role = "literal"
smartquotes = False  # quoted values must be fit to copy
myst_heading_anchors = 3
add_module_names = False
autodoc_typehints = "none"
napoleon_use_ivar = True  # an attribute may be a property too, and must not be listed twice
strip_signature_backslash = True  # or classes_ loses its underscore
templates_path = ["reference/templates"]
exclude_patterns = ["reference/templates"]


class CommandsHelp(SphinxDirective):
    """A section for each command, with what its --help prints."""

    def run(self):
        with command_wording():
            top = click.Context(
                app, info_name="gainwood", terminal_width=82, help_option_names=["--help", "-h"]
            )
            sections = [nodes.literal_block(text=top.get_help(), language="text")]
            for name in app.list_commands(top):
                text = click.Context(app.get_command(top, name), top, name).get_help()
                title, help = nodes.title(text=name), nodes.literal_block(text=text, language="text")
                sections.append(nodes.section("", title, help, ids=[name]))
        return sections


def setup(sphinx):
    sphinx.add_directive("commands-help", CommandsHelp)
