"""What the processes of all three roles have in common: the event loop, the log and the client."""
