"""What everything else stands on: errors, numbers, files, progress, threads and compiling."""
