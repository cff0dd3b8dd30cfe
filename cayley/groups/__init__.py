"""The kinds of group, behind the protocol in `base`."""
