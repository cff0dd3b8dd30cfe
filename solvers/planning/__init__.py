"""Planning: optimal values and policies, each with a proved bound on its error.

Each part imports only those below it.

planners       the public functions
job            their keywords, and the work that those ask for
textbook       the book's iterations, whose rounds `tracing` shows
turns          from a model to a solution, whoever moves
criteria/      what is optimised: the total, a horizon's total, the average, a game's value
solution       what comes back
certificate/   bounds on the error
methods/       ways to find the values, and the choice among them
process/       a model as planning sees it, and what can be done to one
"""
