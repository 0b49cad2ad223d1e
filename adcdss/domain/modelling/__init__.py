"""What training takes and gives: cohorts, cards, comparisons, monitoring and protocols."""
