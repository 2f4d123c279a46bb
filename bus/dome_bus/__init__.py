"""The messages, the plain settings types, and the transports."""

VERSION = "0.2.0"
