"""The update rules, each to be read beside its box in Sutton and Barto's second edition.

They are compiled into the episode loop, so they allocate nothing.
"""
