"""What the missions score with: means, errors against the truth, and curves for a page."""
