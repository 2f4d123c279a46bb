"""The search mission: its checks, scores, words and charts, and running many quickly."""
