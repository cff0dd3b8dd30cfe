"""UMB, the binary format that the model checkers Storm and PRISM share."""
