"""The messages, the plain settings types, and the transports."""

VERSION = "0.1.0"
