"""The methods that find the values of a process, one to a file.

Each takes the `Shape` of a process in which every state can finish and not finishing loses, some
values to improve in place, and a goal for their residual. It returns the residual that it reached,
or None on evidence that another method will do better. `choice` says which to try.
"""
