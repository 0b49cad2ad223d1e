"""The reproduction of Yang et al. 2024. Scoring never imports it."""
