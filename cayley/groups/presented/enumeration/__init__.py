"""Deciding a finite group by coset enumeration."""
