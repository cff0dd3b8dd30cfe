"""What a picture is to say: a graph, a solution and the user's choices, read as plain data."""
