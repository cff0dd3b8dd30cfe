"""Proved bounds on the error of values, for a process in which not finishing loses.

If no backup raises u, then u is above the optimal values; if none lowers it, it is below. Every
bound here comes from such a pair of vectors, with rounding allowed for.

tolerance    what error is allowed at each state
residual     where the rewards or the discount bound the steps, the pair has a closed form
inductive    elsewhere, the pair is found by iteration and checked
refinement   more digits, where the rounding of the values is in the way
"""
