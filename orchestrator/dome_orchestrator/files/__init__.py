"""Files and text for users: safe writing, Ctrl-C, markup, numbers and tables."""
