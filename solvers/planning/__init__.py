"""Planning: one pipeline (analyse, collapse, iterate, certify, lift) behind every planner.

planners                        the public functions
turns, horizon, tracing         a model's turns, its horizon, and the textbook's rounds
solution                        what comes back
reading, process, rewrites      a model as a `Process`, and new processes made from one
pipeline                        analyse, collapse, iterate, certify and lift
endless                         collapse: episodes that never end
stopping, iterate, modified     iterate: which method, and the methods
sweeps, mixer, chains, krylov   their parts: sweeps, and solving for a policy's values
certify                         bounds on the error
choosing                        lift: breaking ties
backups, searches, running      kernels that the rest share, and how kernels are run
"""
