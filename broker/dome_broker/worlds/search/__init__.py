"""The world of a search: the targets, and what the robots' sensors make of them."""
