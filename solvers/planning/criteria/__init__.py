"""What is optimised: the total, a horizon's total, the average, or the value of a game."""
