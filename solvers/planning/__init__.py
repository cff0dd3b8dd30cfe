"""Planning: one pipeline (analyse, collapse, iterate, certify, lift) behind every planner."""
