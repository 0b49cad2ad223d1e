"""What a cell means: numbers, dates and words as people spell them."""
