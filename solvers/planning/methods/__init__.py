"""The methods that find the values of a process, one to a file."""
