"""What a task is: its states, actions, rewards and dynamics."""
