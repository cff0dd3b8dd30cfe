"""Settings of the Sphinx site."""

from importlib.metadata import version as installed_version

project = "cayley"
release = installed_version("cayley-mdp")

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
# Docstrings put code in single backquotes, as Markdown does.
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_default_options = {"members": True}
napoleon_google_docstring = False
napoleon_use_rtype = False
napoleon_use_param = False
napoleon_attr_annotations = False

html_theme = "furo"
html_title = "cayley"
html_show_copyright = False
