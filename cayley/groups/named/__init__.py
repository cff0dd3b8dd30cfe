"""The groups of the textbooks, by name."""

from cayley.groups.named.catalogue import EXAMPLES
from cayley.groups.named.names import is_name, named_group, unknown_name

__all__ = ["EXAMPLES", "is_name", "named_group", "unknown_name"]
