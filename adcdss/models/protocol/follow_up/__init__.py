"""Cochrane's meta-classifier, and the follow-up schedule that comes from it."""
