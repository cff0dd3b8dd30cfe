"""Deciding a group or monoid by a complete rewriting system."""
