"""Who can hear whom, and what becomes of each share."""
