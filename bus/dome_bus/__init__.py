"""The messages, the plain settings types, and the transports."""

VERSION = "0.3.0"
