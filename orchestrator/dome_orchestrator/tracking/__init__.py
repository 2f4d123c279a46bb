"""The tracking mission: its checks, scores, words and charts."""
