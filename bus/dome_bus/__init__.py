"""The messages, the plain settings types, and the transports."""
